"""A program in a real pseudo-terminal, with an emulator at the other end."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time

import pyte


class Terminal:
    def __init__(self, *command, size=(80, 24), env=None, answers=False, ignore_hangup=False):
        """`answers`: reply when asked where the cursor is, as real terminals do."""

        def take_terminal():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            signal.signal(signal.SIGHUP, signal.SIG_IGN if ignore_hangup else signal.SIG_DFL)

        self.fd, own = os.openpty()
        self.screen, self.received = pyte.Screen(*size), b""
        self._stream = pyte.ByteStream(self.screen)
        if answers:
            self.screen.write_process_input = self.send
        self.resize(*size)
        environment = {k: v for k, v in os.environ.items() if not k.startswith("LC_")}
        environment |= {"TERM": "xterm-256color", "LANG": "C.UTF-8", **(env or {})}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=own,
            stdout=own,
            stderr=own,
            env=environment,
            start_new_session=True,
            preexec_fn=take_terminal,
        )
        os.close(own)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def send(self, data):
        os.write(self.fd, data if isinstance(data, bytes) else data.encode())

    def hang_up(self):
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None

    def read(self, seconds, most=65536):
        """What arrives first within the time; nothing if nothing does. It is not shown yet."""
        try:
            return os.read(self.fd, most) if select.select([self.fd], [], [], seconds)[0] else b""
        except OSError:  # the program has ended
            return b""

    def show(self, data):
        self.received += data
        self._stream.feed(data)
        return data

    def rest(self, quiet=0.3):
        """Read until it has been quiet. Returns the count of bytes."""
        start = len(self.received)
        while self.show(self.read(quiet)):
            pass
        return len(self.received) - start

    def expect(self, *texts, seconds=30):
        deadline = time.monotonic() + seconds
        while not all(text in self.text for text in texts):
            alive = self.show(self.read(0.1)) or self.process.poll() is None
            assert alive and time.monotonic() < deadline, f"no {texts} in:\n{self.text}"

    def status(self):
        deadline = time.monotonic() + 30
        while self.fd is not None and self.process.poll() is None and time.monotonic() < deadline:
            self.show(self.read(0.05))
        if self.fd is not None:
            self.rest(0.05)
        return self.process.wait(30)
