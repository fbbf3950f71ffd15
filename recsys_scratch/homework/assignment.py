"""Which exercises count, and for how many points: one small TOML file."""

import json
import keyword
import math
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError, unknown
from .changes import current_id
from .exercises import Exercise, course, problem_at, select, twists

MANIFEST = "homework.toml"  # the assignment's name inside a student's folder
KEYS = ("title", "seconds", "megabytes", "exercises")


@dataclass(frozen=True)
class Assignment:
    exercises: tuple[Exercise, ...]
    title: str = "Homework"
    seconds: float = 20  # for each test
    megabytes: float = 2000

    @classmethod
    def of(cls, exercises: Iterable[Exercise]) -> "Assignment":
        return cls(tuple({exercise.id: exercise for exercise in exercises}.values()))

    @classmethod
    def read(cls, path: Path) -> "Assignment":
        if not path.is_file():
            raise InputError(f"There is no file {str(path)!r}.")
        try:
            table = tomllib.loads(path.read_text("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} isn't valid TOML in UTF-8: {error}") from None
        for key in table.keys() - KEYS:
            raise unknown(f"key of {path.name} called", key, KEYS)
        if not (isinstance(table.get("exercises"), dict) and table["exercises"]):
            raise InputError(f"{path} needs an [exercises] table, with lines such as fm = 10.")
        exercises: dict[str, Exercise] = {}
        for name, points in _flattened(table["exercises"]):
            for exercise in _worth(name, _amount(points, name, zero=True), path.parent):
                if exercises.setdefault(exercise.id, exercise) is not exercise:
                    raise InputError(f"{path} names {exercise.id} twice.")
        limits = {key: _amount(table[key], key) for key in KEYS[1:3] if key in table}
        return cls(tuple(exercises.values()), str(table.get("title", cls.title)), **limits)

    def to_toml(self, problems_folder: str = "") -> str:
        """Own problems are named as files in `problems_folder`, relative to the TOML file."""
        lines = [
            f"title = {json.dumps(self.title, ensure_ascii=False)}",
            f"seconds = {self.seconds:g}",
            f"megabytes = {self.megabytes:g}",
            "\n[exercises]",
        ]
        for exercise in self.exercises:
            name = problems_folder + exercise.file if exercise in self.own_problems else exercise.id
            lines.append(f'"{name}" = {exercise.points:.10g}')
        return "\n".join(lines) + "\n"

    @property
    def own_problems(self) -> list[Exercise]:
        """The problems that an instructor wrote."""
        shipped = {twist.source for twist in twists().values()}
        return [e for e in self.exercises if e.kind == "problem" and e.source not in shipped]

    def plus(self, other: "Assignment") -> "Assignment":
        known = {exercise.id for exercise in self.exercises}
        added = (exercise for exercise in other.exercises if exercise.id not in known)
        return replace(self, exercises=(*self.exercises, *added))


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `fm.debug = 2` as a table inside a table."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _amount(value: Any, name: str, zero: bool = False) -> float:
    if type(value) not in (int, float) or not (0 < value < math.inf or (zero and value == 0)):
        raise InputError(f"{name} needs a positive number, not {value!r}.")
    return value


def _worth(name: str, points: float, folder: Path) -> list[Exercise]:
    """A model's points are shared among its exercises by their difficulty."""
    if name.endswith(".py"):
        problem = problem_at(folder / name)
        taken = {exercise.source.stem for exercise in course().values()}
        if not problem.id.isidentifier() or keyword.iskeyword(problem.id) or problem.id in taken:
            raise InputError(f"Rename {name}: it needs a Python name that no model or layer has.")
        return [replace(problem, points=points)]
    if name in KEYS:
        raise InputError(f"{name} belongs above the line [exercises].")
    try:
        chosen = select(current_id(name))
    except InputError as error:
        raise InputError(f'{error} A problem of your own is named as a file: "x.py".') from None
    total = sum(exercise.points for exercise in chosen)
    return [replace(exercise, points=points * exercise.points / total) for exercise in chosen]
