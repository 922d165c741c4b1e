"""Not sending frames faster than the link carries them.

sshd buffers megabytes, so writing never blocks, and a held key would build a backlog of stale frames.
Instead the terminal is asked where its cursor is: the reply proves that all before it has arrived. With no
reply, the link is taken to carry `ASSUMED_RATE`.
"""

from collections import deque

ASSUMED_RATE = 24_000  # bytes a second
ALLOWANCE = 6_000  # bytes that may be on their way before a frame has to wait
ASK_EVERY = 2_000
QUESTION = "\x1b[6n"


class Pacer:
    def __init__(self) -> None:
        self._sent = 0
        self._arrived = 0.0
        self._clock = 0.0
        self._asked_at = 0
        self._questions: deque[int] = deque(maxlen=256)  # the bytes sent before each
        self._answers = False

    @property
    def awaits_reply(self) -> bool:
        return self._answers and bool(self._questions)

    def wait(self, now: float) -> float:
        """Seconds until the next frame may go."""
        self._arrived = min(self._arrived + (now - self._clock) * ASSUMED_RATE, self._sent)
        self._clock = now
        return max(self._sent - self._arrived - ALLOWANCE, 0) / ASSUMED_RATE

    def sending(self, data: str) -> str:
        """The data, with a question after it if one is due."""
        self._sent += len(data.encode())
        if self._sent - self._asked_at < ASK_EVERY:
            return data
        self._asked_at = self._sent
        self._questions.append(self._sent)
        return data + QUESTION

    def replied(self) -> None:
        if self._questions:
            self._arrived = max(self._arrived, self._questions.popleft())
            self._answers = True
