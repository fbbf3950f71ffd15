"""How long checking and grading take, and whether they cry wolf: python -m benchmarks.homework"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.record import record
from recsys_scratch.gradcheck import check_everything
from recsys_scratch.homework.exercises import course, select
from tests.homework.folders import start, write

COMMAND = ("-m", "recsys_scratch")


def seconds(*arguments: object, cwd: Path | None = None, repeats: int = 1) -> float:
    """The median time of a whole Python process."""
    times = []
    for _ in range(repeats):
        begin = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        subprocess.run(command, cwd=cwd, check=True, capture_output=True)
        times.append(time.perf_counter() - begin)
    return round(median(times), 2)


def slowest_exercise(folder: Path) -> dict:
    """Each solved exercise alone, by plain pytest; then the slowest by `homework check`."""
    times = {}
    for name in course():
        start(folder / name, name)
        write(folder / name, name)
        times[name] = seconds("-m", "pytest", cwd=folder / name)
    name = max(times, key=times.get)
    return {
        "median_by_pytest": median(times.values()),
        "slowest": name,
        "slowest_by_pytest": seconds("-m", "pytest", cwd=folder / name, repeats=5),
        "slowest_by_check": seconds(*COMMAND, "homework", "check", folder / name, repeats=5),
    }


def grade_a_class(folder: Path, model: str) -> float:
    """100 submissions. Each exercise is solved by 85% of them, and two hold an endless loop."""
    rng = np.random.default_rng(0)
    for student in (folder / f"student{n}" for n in range(100)):
        start(student, model)
        for exercise in select(model):
            if rng.random() < 0.85:
                write(student, exercise.id)
    for n in (10, 60):
        write(folder / f"student{n}", f"{model}.backward", "def backward(*a):\n    while 1: pass")
    elapsed = seconds(*COMMAND, "homework", "grade", folder)
    shutil.rmtree(folder)
    return elapsed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        result = {
            "one_exercise_seconds": slowest_exercise(Path(temporary)),
            "check_all_seconds": seconds(*COMMAND, "check", repeats=3),
            "class_of_100_deepfm_seconds": grade_a_class(Path(temporary) / "class", "deepfm"),
            "false_alarms_in_100_seeds": sum(not check_everything(seed) for seed in range(100)),
        }
    print(result)
    record("homework", "python -m benchmarks.homework", result, "pytest")
