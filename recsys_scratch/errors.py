"""What the package raises and warns about when the cause is in the user's hands."""

import difflib
import inspect
import traceback
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import takewhile
from typing import Any


class InputError(ValueError):
    """A mistake in the data, a setting or a file. The message says what to do."""


class Diverged(InputError):
    """Training gave numbers that aren't finite."""


class DataWarning(UserWarning):
    """The work went on, but something about the data deserves a look."""


def warn(message: str) -> None:
    """Warn at the line of the user's own code that led here."""
    frames = traceback.walk_stack(inspect.currentframe())
    modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    inside = takewhile(lambda module: module.startswith((__package__, "contextlib")), modules)
    warnings.warn(message, DataWarning, stacklevel=1 + len(list(inside)))


class Tally:
    """How many cells in each place have some fault, and a few of them."""

    def __init__(self) -> None:
        self.counts, self.examples = Counter[str](), defaultdict[str, dict[str, None]](dict)

    def add(self, place: str, cells: Any) -> None:
        """`cells` is a pandas Series."""
        self.counts[place] += len(cells)
        self.examples[place] |= dict.fromkeys(str(cell)[:30] for cell in cells.head(50))

    def __str__(self) -> str:
        return "; ".join(
            f"{n:,} in {place}, such as {', '.join(map(repr, list(self.examples[place])[:3]))}"
            for place, n in self.counts.items()
            if n
        )


@contextmanager
def tallying(fault: str) -> Iterator[Tally]:
    """A tally that ends in one warning, if it isn't empty."""
    yield (tally := Tally())
    if counted := str(tally):
        warn(f"{fault}: {counted}.")


def counting_unknowns() -> AbstractContextManager[Tally]:
    return tallying("Values that were unseen or rare in training are scored as unknown")


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that isn't among `known`, with the nearest one that is."""
    names = list(known)
    spelled = {known_name.lower(): known_name for known_name in names}
    nearest = difflib.get_close_matches(name.lower(), spelled, n=1)
    hint = f" Did you mean {spelled[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return InputError(f"There is no {what} {name!r}.{hint} The choices are: {listed}.")
