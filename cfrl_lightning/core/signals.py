"""Stopping at Ctrl-C or SIGTERM, but not in the middle of something."""

import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

_STOPPING = signal.SIGINT, signal.SIGTERM


class Stopped(SystemExit):
    """A signal ended the run. The exit status is a shell's for that signal.

    Attributes:
        checkpoint: What to resume from, if the run got as far as one.
    """

    def __init__(self, number: int, checkpoint: Path | None = None) -> None:
        super().__init__(128 + number)
        self.checkpoint = checkpoint


class Signals:
    """While this is entered, a signal raises `Stopped`, or is only noted if there is work to save.

    A second Ctrl-C never waits. A second SIGTERM does, because some schedulers send two at once.

    Attributes:
        noted: The signal that is waiting, or 0.
    """

    def __init__(self) -> None:
        self.noted = 0
        self.checkpoint: Path | None = None
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            found = {number: signal.getsignal(number) for number in _STOPPING}
            self._handlers = {number: own for number, own in found.items() if own not in (None, signal.SIG_IGN)}
        self.listen(unsaved=lambda: False)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def listen(self, unsaved: Callable[[], bool]) -> None:
        """Take the signals, from Lightning too. `unsaved` says whether to stop now would lose work."""

        def hear(number: int, _: object) -> None:
            if not unsaved() or (self.noted and number == signal.SIGINT):
                raise Stopped(number, self.checkpoint)
            self.noted = number

        for number in self._handlers:
            signal.signal(number, hear)
