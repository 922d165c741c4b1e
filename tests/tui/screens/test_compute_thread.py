import threading
from queue import Queue

from llmlab.tui.state.compute import ComputeThread


def test_requests_that_pile_up_collapse_into_the_last_and_an_endless_one_does_not_block_the_exit():
    posted, started, results, gate = Queue(), [], [], threading.Event()

    def work(name):
        started.append(name)
        gate.wait()
        yield 0
        return name

    def endless():
        while True:
            yield 0

    computer, running = ComputeThread(posted.put), threading.active_count()
    computer.submit("map", endless(), results.append, id, results.append)
    for name in range(10):
        computer.submit("answer", work(name), results.append, id, results.append)
    gate.set()
    while not results:
        posted.get(timeout=30)()
    computer.close()
    assert results == [9] and len(started) <= 2 and threading.active_count() < running
