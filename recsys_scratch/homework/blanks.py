"""A student's files, generated from the working source."""

import ast
import importlib.util
import re
import textwrap
from collections.abc import Collection

from ..errors import InputError
from ..markers import SOLUTION, without_markers
from .exercises import Exercise, course
from .problems import Problem


def definition(text: str, function: str) -> ast.FunctionDef:
    """The definition of `name` or `Class.name` in a module's text."""
    node: ast.AST = ast.parse(text)
    for name in function.split("."):
        node = next(n for n in ast.iter_child_nodes(node) if getattr(n, "name", None) == name)
    assert isinstance(node, ast.FunctionDef)
    return node


def starter(exercise: Exercise, assigned: Collection[str]) -> str:
    """The text of the student's file. Every answer in it is blanked, assigned or not."""
    if exercise.kind == "problem":
        return Problem(exercise.source).starter()
    text = exercise.source.read_text("utf-8")
    if exercise.kind == "debug":
        working, broken = exercise.bug
        return _absolute_imports(text.replace(working, broken), exercise.module)
    neighbours = [e for e in course().values() if e.source == exercise.source]
    starts = {definition(text, e.function).lineno: e for e in neighbours}

    def blank(region: re.Match[str]) -> str:
        line = text.count("\n", 0, region.start())
        owner = starts[max(start for start in starts if start <= line)]
        spare = "" if owner.id in assigned else " (optional)"
        return (
            f"{region['indent']}# Exercise {owner.id}{spare}: replace the next line.\n"
            f'{region["indent"]}raise NotImplementedError("not written yet")\n'
        )

    blanked = SOLUTION.sub(blank, text)
    if "import numpy" not in blanked:  # our answers may do without it, but a student's may not
        blanked = blanked.replace("\nfrom .", "\nimport numpy as np\n\nfrom .", 1)
    return _absolute_imports(blanked, exercise.module)


def _absolute_imports(text: str, module: str) -> str:
    def absolute(match: re.Match[str]) -> str:
        return f"from {importlib.util.resolve_name(match[1], module.rpartition('.')[0])} import"

    return re.sub(r"^from (\.[\w.]*) import", absolute, text, flags=re.MULTILINE)


def solution(exercise: Exercise) -> str:
    if exercise.kind == "problem":
        raise InputError(f"{exercise.id} has no published answer. The checker is the judge.")
    text = exercise.source.read_text("utf-8")
    start = definition(text, exercise.function).lineno - 1
    lines = text.splitlines(keepends=True)[start:]
    margin = len(lines[0]) - len(lines[0].lstrip())
    end = definition(text, exercise.function).end_lineno or start
    length = end - start
    # A closing marker is a comment, so it lies beyond what the parser counts as the function.
    while length < len(lines) and lines[length].startswith(" " * (margin + 1)):
        length += 1
    return textwrap.dedent(without_markers("".join(lines[:length])))


def reading(exercise: Exercise) -> str:
    """Where the book derives this function: the equations that the answer's comments cite."""
    if exercise.chapter is None:
        return ""
    found = set(re.findall(r"\beq\. (\d+\.\d+)", solution(exercise)))
    cited = sorted(found, key=lambda number: [int(part) for part in number.split(".")])
    equations = f", equation{'s' * (len(cited) > 1)} {', '.join(cited)}" if cited else ""
    return f"Read chapter {exercise.chapter:02}{equations}."
