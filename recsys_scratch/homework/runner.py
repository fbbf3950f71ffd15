"""Testing a submission in a process of its own, with our tests, and reading the JUnit report."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from ..errors import InputError
from ..resources import PACKAGE
from .assignment import MANIFEST, Assignment
from .changes import what_changed
from .exercises import Exercise
from .handout import template, test_files

MAX_MESSAGE = 2000
MAX_FILE_BYTES = 1_000_000
START_UP_SECONDS = 60


class Outcome(NamedTuple):
    exercise: Exercise
    problem: str | None  # None if it passed

    @property
    def passed(self) -> bool:
        return self.problem is None

    @property
    def blank(self) -> bool:
        return bool(self.problem and self.problem.endswith("is not written yet."))


def python_files(folder: Path) -> dict[str, list[Path]]:
    """The shallowest files of each name, in lower case. Submissions come zipped inside folders."""
    found: dict[str, list[Path]] = {}
    level = [folder]
    for _ in range(3):
        entries = [
            p for d in level for p in sorted(d.iterdir()) if not p.name.startswith((".", "__"))
        ]
        here = defaultdict(list)
        for path in entries:
            if path.suffix.lower() == ".py" and path.is_file():
                here[path.name.lower()].append(path)
        found = here | found
        level = [p for p in entries if p.is_dir() and not (p / "pyvenv.cfg").exists()]
    return found


def run_tests(assignment: Assignment, submission: Path, seed: int) -> list[Outcome]:
    """Every exercise gets an outcome, whatever the submission does."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        room = Path(temporary).resolve()
        problems = _prepare(room, assignment, submission)
        while remaining := [e for e in assignment.exercises if e.id not in problems]:
            problems |= _run_pytest(room, assignment, remaining, seed)
    return [Outcome(exercise, problems[exercise.id]) for exercise in assignment.exercises]


def _prepare(room: Path, assignment: Assignment, submission: Path) -> dict[str, str | None]:
    """Lay out our tests and a copy of their files. Returns the exercises that already fail."""
    for name in ("work", "problems"):
        (room / name).mkdir()
    files = {MANIFEST: assignment.to_toml("problems/"), "pytest.ini": template("pytest.ini")}
    for name, text in (files | test_files(assignment)).items():
        (room / name).write_text(text, "utf-8")
    expected = {exercise.file.lower(): exercise.file for exercise in assignment.exercises}
    trouble = {
        name: f"{file} is missing. It needs that very name, unzipped."
        for name, file in expected.items()
    }
    for name, (path, *others) in python_files(submission).items():
        if others:
            trouble[name] = f"There are {1 + len(others)} files called {name}. Hand in one."
        elif path.stat().st_size > MAX_FILE_BYTES:
            trouble[name] = f"{name} is larger than {MAX_FILE_BYTES:,} bytes."
        else:
            shutil.copyfile(path, room / "work" / expected.get(name, path.name))
            trouble.pop(name, None)
    for problem in assignment.own_problems:
        if problem.source.is_file():
            shutil.copyfile(problem.source, room / "problems" / problem.file)
    copied = {path.name.lower(): path for path in (room / "work").iterdir()}
    found = {
        e.id: what_changed(e.id, copied) or trouble.get(e.file.lower())
        for e in assignment.exercises
    }
    return {name: problem for name, problem in found.items() if problem}


def _run_pytest(
    room: Path, assignment: Assignment, exercises: list[Exercise], seed: int
) -> dict[str, str | None]:
    """Settle at least one exercise: all of them, unless one brings the process down."""
    for name in ("running", "overrun", "report.xml"):
        (room / name).unlink(missing_ok=True)
    command = [sys.executable, "-B", "-m", "pytest", "--capture=no", "--junitxml=report.xml"]
    command += ["-p", "no:cacheprovider", "--submission", str(room / "work")]
    command += [f"--input-seed={seed}", *(f"--exercise={e.id}" for e in exercises)]
    command += dict.fromkeys(f"test_{exercise.model}.py" for exercise in exercises)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment["PYTHONPATH"] = str(PACKAGE.parent)
    quiet = subprocess.DEVNULL
    backstop = START_UP_SECONDS + assignment.seconds * len(exercises)
    with subprocess.Popen(
        command, cwd=room, env=environment, stdin=quiet, stdout=quiet, stderr=quiet
    ) as process:
        try:
            process.wait(backstop)
        except subprocess.TimeoutExpired:
            process.kill()
    if (room / "running").exists():
        return _blame(room, assignment, exercises)
    if not (room / "report.xml").exists():
        raise InputError(
            f"pytest ended with status {process.returncode} and no report. "
            "Is it installed, and is the limit on megabytes high enough?"
        )
    results = _read_report(room / "report.xml")
    return {e.id: results.get(e.id, "Its tests didn't run.") for e in exercises}


def _blame(room: Path, assignment: Assignment, exercises: list[Exercise]) -> dict[str, str | None]:
    running = (room / "running").read_text("utf-8")
    culprit = next((e for e in exercises if e.id == running), exercises[0])
    stack = (room / "overrun").read_text("utf-8", errors="replace")
    if not stack:
        return {culprit.id: "It ended the Python process: an exit, a crash or too much memory."}
    place = re.search(rf'{re.escape(culprit.file)}", line (\d+)', stack)
    where = f" at {culprit.file}, line {place[1]}" if place else ""
    message = f"It was stopped{where} after {assignment.seconds:g} seconds. Is a loop endless?"
    while_loading = " in run_file" in stack  # then the whole file is lost
    lost = [e for e in exercises if e is culprit or (while_loading and e.file == culprit.file)]
    return {exercise.id: message for exercise in lost}


def _read_report(path: Path) -> dict[str, str | None]:
    """An exercise passes only if every one of its tests is there and passed."""
    problems, n_tests = defaultdict(list), {}
    for case in ElementTree.parse(path).iter("testcase"):
        properties = {p.get("name"): p.get("value", "") for p in case.iter("property")}
        if "exercise" in properties:
            n_tests[properties["exercise"]] = int(properties["tests"])
            bad = [part for part in case if part.tag in ("failure", "error", "skipped")]
            problems[properties["exercise"]].append(_message(bad[0]) if bad else None)
    return {
        name: next(filter(None, found), None if len(found) == n_tests[name] else "A test is lost.")
        for name, found in problems.items()
    }


def _message(part: ElementTree.Element) -> str:
    if part.tag == "skipped":
        return "Its test was skipped, which scores nothing."
    return (part.text or part.get("message") or "It failed.").strip()[:MAX_MESSAGE]
