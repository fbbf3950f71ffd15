"""Ending a command early without losing its work."""

import os
import signal
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..output import note

# Ctrl-C, a plain `kill`, and a closed terminal. Windows has no SIGHUP.
SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


class Stop:
    """While it is entered, the first signal raises KeyboardInterrupt, unless it is `holding`."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self.holding = False

    @property
    def status(self) -> int:
        """As a shell reports a program that a signal ended."""
        return 128 + (self.received or [signal.SIGINT])[0]

    def __enter__(self) -> "Stop":
        heeded = (s for s in SIGNALS if signal.getsignal(s) is not signal.SIG_IGN)  # as by nohup
        self.earlier = {number: signal.signal(number, self._receive) for number in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self.earlier.items():
            signal.signal(number, handler)

    def _receive(self, number: int, _: Any) -> None:
        self.received.append(number)
        if signal.Signals(number).name == "SIGHUP":
            for stream in (sys.stdout, sys.stderr):
                if not Path(f"/dev/fd/{stream.fileno()}").is_file():  # nobody reads it now
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if len(self.received) == 1 and not self.holding:
            raise KeyboardInterrupt


def beside(path: Path) -> Path:
    """A new name for what an interrupted run keeps: `path` holds only finished ones."""
    names = (f"{path.stem}.interrupted{f'-{n}' * (n > 1)}{path.suffix}" for n in count(1))
    return next(other for other in map(path.with_name, names) if not other.exists())


def saved(save: Callable[[Path], None], path: Path) -> bool:
    """Whether the work could be saved there. If not, it goes to a temporary folder."""
    try:
        save(path)
    except InputError as error:
        note(f"Error: {error}")
        try:
            save(spare := Path(tempfile.mkdtemp(prefix="recsys-scratch-")) / path.name)
        except (InputError, OSError):
            return False
        note(f"Saved {spare} instead.")
        return False
    note(f"Saved {path}.")
    return True
