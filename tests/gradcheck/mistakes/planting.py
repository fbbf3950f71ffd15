"""How a planted mistake is declared and put before the checker."""

from collections.abc import Callable
from dataclasses import dataclass

from recsys_scratch.gradcheck import check_everything, check_operation
from recsys_scratch.homework.swapping import standing_in


@dataclass(frozen=True)
class Mistake:
    wrong: Callable
    kind: str
    replaces: Callable | None
    forward: Callable | None

    @property
    def culprit(self):
        """The name that the checker should give."""
        return self.replaces.__qualname__ if self.replaces else self.wrong.__name__

    def report(self, seed=0):
        if self.forward:
            return check_operation(self.forward, self.wrong, seed=seed)
        with standing_in(self.replaces, self.wrong):
            return check_everything(seed)


def mistake(kind, *, replaces=None, forward=None):
    """Mark a wrong backward pass.

    It either `replaces` a function or method of the package, or belongs to a `forward` that is
    defined beside it, with its inputs in `<forward>_example(rng)`.
    """
    return lambda wrong: Mistake(wrong, kind, replaces, forward)


def mistakes_in(module):
    return [value for value in vars(module).values() if isinstance(value, Mistake)]
