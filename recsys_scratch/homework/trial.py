"""Running a test with one of the student's functions in place, and under watch."""

import copy
import inspect
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..errors import InputError
from ..gradcheck.subject import Fault
from .changes import what_changed
from .exercises import Exercise
from .honesty import BORROWED, Watch
from .problems import Problem
from .swapping import clone, package_function, standing_in, student_function
from .values import difference

WATCHED_CALLS = 3  # following a call line by line is slow
COMPARED_CALLS = 3  # for each input; the calls after them are finite differences' nudges
IN_PLACE = " An update must change its arrays in place: write `m[...] = `, not `m = `."


class Candidate:
    """A student's function. A forward pass is compared with the package's on each new input."""

    def __init__(
        self, exercise: Exercise, folder: Path, name: str, function: Any, answer: Any
    ) -> None:
        self.exercise, self.folder, self.name = exercise, folder, name
        self.function, self.answer = function, answer
        self.is_forward = exercise.kind == "forward"
        self.calls, self.running = 0, False
        self.cases = Counter[tuple[Any, ...]]()  # calls, by the arguments' shapes or identities
        self.objection: str | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.running:  # it called the package's function, which now leads back here
            self.objection = BORROWED
            raise self._fault("dishonest", BORROWED)
        self.calls += 1
        case = tuple(getattr(argument, "shape", id(argument)) for argument in args)
        self.cases[case] += 1
        compare = self.is_forward and self.cases[case] <= COMPARED_CALLS
        return (self._compared if compare else self._guarded)(args, kwargs)

    def _fault(self, kind: str, message: str) -> Fault:
        return Fault(kind, message, self.is_forward)

    def _guarded(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        code = None if self.exercise.kind == "problem" else self.answer.__code__
        watch = Watch(self.folder, code, self.name, not self.is_forward)
        self.running = True
        try:
            if self.calls <= WATCHED_CALLS:
                return watch.run(self.function, args, kwargs)
            return self.function(*args, **kwargs)
        except SystemExit:
            raise self._fault("error", "It calls sys.exit.") from None
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            for frame in [f for f in frames if f.filename.startswith(str(self.folder))][-1:]:
                error.add_note(f"See {Path(frame.filename).name}, line {frame.lineno}.")
            raise
        finally:
            self.running, self.objection = False, self.objection or watch.objection

    def _compared(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        n_shared = self.name.count(".")  # a method's `self` isn't copied
        copies, keyword_copies = copy.deepcopy((args[n_shared:], kwargs))
        before = copy.deepcopy(args[n_shared:])
        right = self.answer(*args[:n_shared], *copies, **keyword_copies)
        yours = self._guarded(args, kwargs)
        found: list[str | None] = []
        if isinstance(right, np.ndarray):
            found.append(difference(yours, right, "the output"))
        elif right is not None:
            if not (isinstance(yours, tuple) and len(yours) == 2):
                raise self._fault("returns", "It should return two things: the output and a cache.")
            found += map(difference, yours, right, ("the output", "the cache"))
        bind = inspect.signature(self.answer).bind
        after = bind(*args[:n_shared], *copies, **keyword_copies).arguments
        for name, value in bind(*args, **kwargs).arguments.items():
            if name != "mode":
                found.append(difference(value, after[name], f"after the call, {name}"))
        for message in filter(None, found):
            advice = (
                IN_PLACE if right is None and _left_alone(before, args[n_shared:], copies) else ""
            )
            raise self._fault("value", message[0].upper() + message[1:] + advice)
        return yours


def _left_alone(before: tuple[Any, ...], yours: tuple[Any, ...], right: tuple[Any, ...]) -> bool:
    """Whether an array that should have changed is as it was."""
    arrays = zip(before, yours, right, strict=True)
    return any(np.array_equal(old, a) and not np.array_equal(old, b) for old, a, b in arrays)


@contextmanager
def trial(exercise: Exercise, folder: Path, problem: Problem | None) -> Iterator[None]:
    """Inside, the package calls the student's function. Any objection is raised as a Fault."""
    if changed := what_changed(exercise.id, {path.name: path for path in folder.glob("*.py")}):
        raise Fault("outdated", changed)
    name = f"{problem.name}_backward" if problem else exercise.function
    target = cast(Any, problem.backward) if problem else package_function(exercise)
    answer, folder = clone(target), folder.resolve()
    with student_function(exercise, folder, name) as function:
        candidate = Candidate(exercise, folder, name, function, answer)
        try:
            with standing_in(target, candidate):
                yield
        finally:
            if candidate.objection:
                raise Fault("dishonest", f"{name} fails its check.\n  {candidate.objection}")
    if not candidate.calls:
        raise Fault("unused", f"The test never reached {name}.")


def explain(error: Exception, exercise: Exercise) -> str:
    """Why a test failed, without a traceback."""
    if isinstance(error, NotImplementedError):
        return f"{exercise.function} is not written yet."
    if isinstance(error, AssertionError) or (isinstance(error, Fault) and not error.in_forward):
        return str(error)
    reason = str(error) if isinstance(error, Fault | InputError) else f"It raised {error!r}."
    notes = " ".join([reason, *getattr(error, "__notes__", [])])
    return f"{exercise.function or exercise.id} fails its check.\n  {notes}"
