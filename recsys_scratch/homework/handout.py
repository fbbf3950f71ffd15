"""Writing a folder for a student to work in."""

import json
from pathlib import Path
from typing import Any

from ..output import write_file
from ..resources import GRADIENT_TESTS, make_folder
from .assignment import MANIFEST, Assignment
from .blanks import reading, starter
from .exercises import HERE, Exercise

TEMPLATES = HERE / "templates"


def test_files(assignment: Assignment) -> dict[str, str]:
    """The tests' text, by file name."""
    files = {}
    for exercise in assignment.exercises:
        name = f"test_{exercise.model}.py"
        if exercise.kind == "problem":
            files[name] = template("problem_test.txt").replace("PROBLEM", exercise.id)
        else:
            files[name] = (GRADIENT_TESTS / name).read_text("utf-8")
    return files


def template(name: str) -> str:
    return (TEMPLATES / name).read_text("utf-8")


def write_handout(assignment: Assignment, folder: Path) -> dict[str, bool]:
    """Write the files that aren't there yet. Returns, for each, whether it was written."""
    manifest = folder / MANIFEST
    so_far = Assignment.read(manifest) if manifest.exists() else None
    combined = so_far.plus(assignment) if so_far else assignment
    assigned = {exercise.id for exercise in combined.exercises}
    files = {"README.md": template("README.md"), "pytest.ini": template("pytest.ini")}
    for exercise in assignment.exercises:
        if exercise.file not in files:
            files[exercise.file] = starter(exercise, assigned)
    for model in dict.fromkeys(exercise.model for exercise in assignment.exercises):
        sheet = [exercise for exercise in combined.exercises if exercise.model == model]
        files[f"{model}.ipynb"] = notebook(model, sheet)
    files |= test_files(assignment)

    make_folder(folder)
    written = {name: not (folder / name).exists() for name in files}
    for name in filter(written.get, files):
        write_file(folder / name, files[name])
    if combined != so_far:
        write_file(manifest, combined.to_toml())
    return written


def notebook(model: str, exercises: list[Exercise]) -> str:
    cells = [
        ("markdown", template("notebook_intro.md").replace("MODEL", model).strip()),
        ("code", "from recsys_scratch.homework import check_exercise"),
    ]
    for e in exercises:
        where = f"`{e.function}` in `{e.file}`" if e.function else f"`{e.file}`"
        hint = f" For a hint: `recsys-scratch homework hint {e.id}`." if e.hints else ""
        heading = f"## `{e.id}` ({e.level}; points: {e.points:.3g})"
        cells.append(("markdown", f"{heading}\n\n{e.task}\n\nEdit {where}. {reading(e)}{hint}"))
        cells.append(("code", f'check_exercise("{e.id}")'))

    def cell(number: int, kind: str, source: str) -> dict[str, Any]:
        outputs: dict[str, Any] = {"execution_count": None, "outputs": []} if kind == "code" else {}
        return {"cell_type": kind, "id": f"c{number}", "metadata": {}, "source": source, **outputs}

    document = {
        "cells": [cell(number, *pair) for number, pair in enumerate(cells)],
        "metadata": {"kernelspec": {"display_name": "Python 3", "name": "python3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(document, indent=1) + "\n"
