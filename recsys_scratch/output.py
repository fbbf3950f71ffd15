"""What leaves the program: files that are whole or absent, text that stays text, and progress."""

import csv
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from .errors import InputError

_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?\Z)[=+\-@\t]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # all but the tab and the line feed


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A place to write, which becomes `path` once it is complete, with any older file's mode."""
    target = path.resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        temporary.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_file(path: Path, content: str | bytes) -> None:
    with whole_file(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def require_writable_folder(folder: Path) -> None:
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"The folder {folder} doesn't exist or can't be written.")


def printable(text: str) -> str:
    """Control characters spelled out, so that a terminal or a spreadsheet doesn't obey them."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def write_csv(file: TextIO, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Text that would be read as a formula gets a leading apostrophe."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.8g}"
    if isinstance(value, str):
        return printable(f"'{value}" if _FORMULA.match(value) else value)
    return value


def note(message: str) -> None:
    """A line on standard error. The work goes on if nobody is listening any more."""
    with suppress(OSError):
        print(printable(message), file=sys.stderr)


def can_redraw() -> bool:
    """Whether standard error is a terminal or a notebook, where a progress bar stays one line."""
    return sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")


class Progress:
    """Counts finished jobs: with a bar where it can be redrawn, and otherwise with a line each."""

    def __init__(self, title: str, total: int, shown: bool = True) -> None:
        from tqdm import tqdm

        self.bar = tqdm(desc=title, total=total, leave=False, disable=not (shown and can_redraw()))
        self.title, self.total, self.done, self.lines = title, total, 0, shown and not can_redraw()

    def advance(self) -> None:
        self.done += 1
        self.bar.update()
        if self.lines:
            note(f"{self.title}: {self.done} of {self.total}")

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.close()
