"""What a student does in their own folder: check progress, check in a notebook, train."""

import html
import inspect
import runpy
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..errors import InputError, warn
from ..gradcheck import GradientError, GradientReport
from ..resources import GRADIENT_TESTS
from .assignment import MANIFEST, Assignment
from .exercises import Exercise, course, find, twists
from .handout import TEMPLATES
from .problems import Problem
from .runner import Outcome, python_files, run_tests
from .swapping import package_function, standing_in, student_function
from .trial import explain, trial


def assignment_in(folder: Path) -> Assignment:
    """What the folder's homework.toml lists; without one, the exercises whose files are there."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {str(folder)!r}.")
    if (folder / MANIFEST).exists():
        return Assignment.read(folder / MANIFEST)
    files = python_files(folder)
    assignment = Assignment.of(e for e in (course() | twists()).values() if e.file in files)
    if not assignment.exercises:
        raise InputError(f"{folder} holds no homework. Begin with: homework start DIR MODEL")
    return assignment


def progress(folder: Path) -> list[Outcome]:
    return run_tests(assignment_in(folder), folder, seed=0)


@dataclass(frozen=True, repr=False)
class Verdict:
    passed: bool
    text: str
    report: GradientReport | None = None  # of a failed gradient check

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        if self.report is not None and self.report.failure and self.report.failure.culprit:
            return self.report._repr_html_()
        return f'<pre style="white-space: pre-wrap">{html.escape(self.text)}</pre>'


def check_exercise(exercise_id: str, folder: str | PathLike[str] = ".", seed: int = 0) -> Verdict:
    """Read the student's file afresh, and run one exercise's tests in this process."""
    folder = Path(folder)
    assigned = {exercise.id: exercise for exercise in assignment_in(folder).exercises}
    exercise = assigned.get(exercise_id) or find(exercise_id)
    try:
        problem = Problem(exercise.source) if exercise.kind == "problem" else None
        fixtures = {"seed": seed, "problem": problem}
        for test in _tests_of(exercise):
            with trial(exercise, folder, problem):
                test(**{name: fixtures[name] for name in inspect.signature(test).parameters})
    except Exception as error:
        report = error.report if isinstance(error, GradientError) else None
        return Verdict(False, explain(error, exercise), report)
    return Verdict(True, f"{exercise.id} passes.")


def _tests_of(exercise: Exercise) -> list[Callable[..., None]]:
    if exercise.kind == "problem":
        path, wanted = TEMPLATES / "problem_test.txt", "PROBLEM"
    else:
        path, wanted = GRADIENT_TESTS / f"test_{exercise.model}.py", exercise.id
    tests = (f for name, f in runpy.run_path(str(path)).items() if name.startswith("test_"))
    return [t for t in tests if any(m.args == (wanted,) for m in getattr(t, "pytestmark", []))]


@contextmanager
def using_homework(folder: str | PathLike[str]) -> Iterator[Counter[str]]:
    """Inside, the package runs on every function that the student has finished.

    Yields a count of the calls to each of them, by exercise.
    """
    folder, calls = Path(folder).resolve(), Counter[str]()
    outcomes = [o for o in progress(folder) if o.exercise.kind in ("forward", "backward")]
    if failing := [o.exercise.id for o in outcomes if not (o.passed or o.blank)]:
        warn(f"These fail their tests, so the package's run in their place: {', '.join(failing)}.")
    files = python_files(folder)

    def counted(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            calls[name] += 1
            return function(*args, **kwargs)

        calls[name] = 0
        return call

    with ExitStack() as stack:
        for exercise in (outcome.exercise for outcome in outcomes if outcome.passed):
            home = files[exercise.file][0].parent
            function = stack.enter_context(student_function(exercise, home, exercise.function))
            stand_in = counted(exercise.id, function)
            stack.enter_context(standing_in(package_function(exercise), stand_in))
        yield calls
