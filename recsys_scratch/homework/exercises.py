"""The list of exercises. `sheets/<module>.toml` describes those of one module."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from ..errors import InputError, unknown
from .changes import current_id

HERE = Path(__file__).parent
POINTS = {"easy": 1, "medium": 2, "hard": 3}


@dataclass(frozen=True)
class Exercise:
    """One function for a student to write or mend."""

    id: str
    model: str  # the model's name, or the layer's module's
    kind: Literal["forward", "backward", "debug", "problem"]
    level: str
    points: float
    source: Path  # the file with the working code; for a problem, with its forward pass
    task: str
    function: str = ""  # its qualified name; a problem's is found by loading its file
    chapter: int | None = None
    hints: tuple[str, ...] = ()
    bug: tuple[str, ...] = ()  # the working text, and what replaces it

    @property
    def file(self) -> str:
        """The name of the student's file."""
        return self.source.name

    @property
    def module(self) -> str:
        return ".".join(self.source.relative_to(HERE.parent.parent).with_suffix("").parts)


def problem_at(path: Path) -> Exercise:
    """An exercise that has a forward pass and no answer."""
    task = f"Derive and write the backward pass of the function in {path.name}."
    return Exercise(path.stem, path.stem, "problem", "hard", POINTS["hard"], path, task)


@cache
def course() -> dict[str, Exercise]:
    """Every exercise that has an answer, in the order of the book."""
    sheets = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in HERE.glob("sheets/*")}
    exercises = {}
    for model, sheet in sorted(sheets.items(), key=lambda pair: pair[1]["place"]):
        (source,) = (
            p for folder in ("models", "nn") for p in HERE.parent.glob(f"{folder}/{model}.py")
        )
        in_book = sheet.get("in_book", True)  # if not, each task states its own equation
        for entry in sheet["exercise"]:
            name = entry["name"]
            debug = "bug" in entry
            exercises[f"{model}.{name}"] = Exercise(
                id=f"{model}.{name}",
                model=model,
                kind="debug" if debug else "backward" if name.endswith("backward") else "forward",
                level=entry["level"],
                points=POINTS[entry["level"]],
                source=HERE / "debugging" / f"{model}_debug.py" if debug else source,
                task=entry["task"],
                function=entry.get("function", name),
                chapter=entry.get("chapter", int(sheet["place"]) if in_book else None),
                hints=tuple(entry["hints"]),
                bug=tuple(entry.get("bug", ())),
            )
    return exercises


def twists() -> dict[str, Exercise]:
    """The example problems, whose answers aren't in the package."""
    return {path.stem: problem_at(path) for path in sorted(HERE.glob("twists/*.py"))}


def select(name: str) -> list[Exercise]:
    """The exercise with this id, or all of this model's or layer's."""
    everything, wanted = (course() | twists()).values(), name.strip().lower()
    chosen = [exercise for exercise in everything if wanted in (exercise.id, exercise.model)]
    if current_id(wanted) != wanted:
        raise InputError(f"The exercise {wanted} is now called {current_id(wanted)}.")
    if not chosen:
        names = [*(e.model for e in everything), *(e.id for e in everything)]
        raise unknown("exercise or model", name, dict.fromkeys(names))
    return chosen


def find(exercise_id: str) -> Exercise:
    chosen = {exercise.id: exercise for exercise in select(exercise_id)}
    if exercise_id.strip().lower() not in chosen:
        raise unknown("exercise", exercise_id, chosen)
    return chosen[exercise_id.strip().lower()]
