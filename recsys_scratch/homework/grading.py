"""Grades: for one submission as Gradescope reads them, and for a class as a gradebook."""

import os
import textwrap
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, warn
from ..output import whole_file, write_csv, write_file
from ..resources import make_folder
from .assignment import MANIFEST, Assignment
from .exercises import course, twists
from .handout import test_files
from .practice import assignment_in
from .problems import Problem
from .runner import Outcome, python_files, run_tests


@dataclass(frozen=True)
class Grade:
    outcomes: list[Outcome]
    notes: list[str]
    seed: int

    @property
    def scores(self) -> list[float]:
        return [round(o.exercise.points * o.passed, 4) for o in self.outcomes]

    @property
    def score(self) -> float:
        return round(sum(o.exercise.points for o in self.outcomes if o.passed), 4)

    @property
    def max_score(self) -> float:
        return round(sum(o.exercise.points for o in self.outcomes), 4)

    def to_gradescope(self) -> dict[str, Any]:
        tests = [
            {
                "name": outcome.exercise.id,
                "score": score,
                "max_score": round(outcome.exercise.points, 4),
                "output": outcome.problem or "Passed.",
            }
            for outcome, score in zip(self.outcomes, self.scores, strict=True)
        ]
        extra = {"seed": self.seed, "max_score": self.max_score}
        output = "\n".join(self.notes)
        return {"score": self.score, "output": output, "tests": tests, "extra_data": extra}

    def feedback(self) -> str:
        lines = [
            f"Score: {self.score:g} of {self.max_score:g} (input seed {self.seed})",
            *self.notes,
        ]
        for outcome, score in zip(self.outcomes, self.scores, strict=True):
            lines.append(f"{outcome.exercise.id}: {score:.3g} of {outcome.exercise.points:.3g}")
            if outcome.problem:
                lines.append(textwrap.indent(outcome.problem, "    "))
        return "\n".join(lines)


def grade(assignment: Assignment, submission: Path, seed: int) -> Grade:
    try:
        files = python_files(submission)
        notes = [
            f"{name} was edited. That gains nothing: these grades come from the original tests."
            for name, text in test_files(assignment).items()
            if name in files and files[name][0].read_bytes().split() != text.encode().split()
        ]
        return Grade(run_tests(assignment, submission, seed), notes, seed)
    except (OSError, InputError, SyntaxError) as error:  # a broken report is a SyntaxError
        problem = f"The submission couldn't be tested: {error}"
        warn(f"{submission.name}: {problem}")
        return Grade([Outcome(exercise, problem) for exercise in assignment.exercises], [], seed)


def grade_class(
    assignment: Assignment, submissions: Mapping[str, Path], seed: int
) -> Iterator[tuple[str, Grade]]:
    """Each student's grade, in order, with as many graded at once as there are cores."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        grades = pool.map(lambda path: grade(assignment, path, seed), submissions.values())
        yield from zip(submissions, grades, strict=True)
    finally:
        pool.shutdown(cancel_futures=True)


def students_in(folder: Path, assignment: Assignment | None) -> dict[str, Path]:
    """A class's submissions by name, one subfolder each. Empty if the folder is one submission."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {str(folder)!r}.")
    exercises = assignment.exercises if assignment else (course() | twists()).values()
    entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "__"))]
    originals = {exercise.source.resolve() for exercise in exercises}  # may lie beside a class
    handed_in = {path.name.lower() for path in entries if path.resolve() not in originals}
    if handed_in & {exercise.file.lower() for exercise in exercises}:
        return {}
    if (folder / "pytest.ini").exists():  # a handout, with its modules gone
        return {}
    if packed := [path.name for path in entries if path.suffix.lower() == ".zip"]:
        warn(f"Zip files aren't graded. Unpack each into a folder: {', '.join(packed)}.")
    return {path.name: path for path in entries if path.is_dir()}


def trusted_assignment(file: Path | None, submissions: list[Path]) -> Assignment:
    """The instructor's file; without one, what the submissions were set, at the standard points."""
    if file:
        assignment = Assignment.read(file)
        for problem in assignment.own_problems:
            Problem(problem.source).starter()  # a broken problem must not be the students' loss
        return assignment
    standard, chosen = course() | twists(), set()
    for submission in submissions:
        try:
            theirs = assignment_in(submission)
        except InputError:
            if len(submissions) == 1:
                raise
            continue
        if theirs.own_problems:
            raise InputError(
                f"{submission / MANIFEST} names an instructor's problem, and a student's copy of "
                "it can't be trusted. Give the original file with --assignment."
            )
        if any(exercise != standard[exercise.id] for exercise in theirs.exercises):
            warn(f"{submission.name} has other points than the standard ones: give --assignment.")
        chosen |= {exercise.id for exercise in theirs.exercises}
    if not chosen:
        raise InputError("No submission holds homework. Name the exercises with --assignment.")
    return Assignment.of(exercise for exercise in standard.values() if exercise.id in chosen)


def write_grades(grades: Mapping[str, Grade], folder: Path) -> None:
    make_folder(folder / "feedback")
    for name, result in grades.items():
        write_file(folder / "feedback" / f"{name}.txt", result.feedback() + "\n")
    ids = [outcome.exercise.id for outcome in next(iter(grades.values())).outcomes]
    rows = ([name, g.score, g.max_score, *g.scores] for name, g in grades.items())
    with (
        whole_file(folder / "gradebook.csv") as path,
        path.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        write_csv(file, ["student", "score", "max_score", *ids], rows)
