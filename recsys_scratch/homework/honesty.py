"""Noticing an answer that wasn't derived: the package's own, autograd's or finite differences'.

This catches shortcuts, not a determined attacker. See docs/instructors.md.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import numpy as np

from ..gradcheck.subject import is_float_array
from ..nn.types import Array

BORROWED = "It uses the package's answer to this exercise, so it earns nothing."
NUMERICAL = "It differentiates numerically, so it earns nothing. Derive the gradient."
AUTOMATIC = "It relies on automatic differentiation, so it earns nothing. Derive the gradient."
AUTOGRAD_PACKAGES = ("autograd", "jax", "mygrad", "sympy", "tensorflow", "torch")
DIFFERENCING_MODULES = (
    "recsys_scratch.gradcheck.differences",
    "scipy.optimize._numdiff",
    "scipy.differentiate",
    "numdifftools",
)
MANY_FORWARD_CALLS = 12
SMALL = 0.1  # no larger constant is taken for the step of a finite difference


class Watch:
    """Follows one call of a student's function, line by line, and keeps any objection."""

    def __init__(self, folder: Path, answer: CodeType | None, name: str, is_backward: bool) -> None:
        self.folder, self.answer, self.is_backward = str(folder), answer, is_backward
        self.forward_name = name.rpartition(".")[2].replace("backward", "forward")
        self.forward_name = self.forward_name.removesuffix("_forward")
        self.objection: str | None = None
        self.inputs: list[Array] = []
        self.forward_calls = 0
        self.nudged: dict[int, set[int]] = defaultdict(set)  # the entries moved, for each input
        self.functions: set[CodeType] = set()

    def run(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: Any) -> Any:
        after_upstream = args[2:] if self.forward_name == "forward" else args[1:]
        self.inputs = [a.copy() for a in _float_arrays([after_upstream, list(kwargs.values())])]
        tracer = sys.gettrace()
        sys.settrace(self._on_call)
        try:
            return function(*args, **kwargs)
        finally:
            sys.settrace(tracer)
            if self.is_backward and any(map(_has_difference_quotient, self.functions)):
                self.objection = NUMERICAL

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        code, module = frame.f_code, frame.f_globals.get("__name__", "")
        if self.answer and _same_origin(code, self.answer):
            self.objection = BORROWED
        if not self.is_backward:
            return None
        self.forward_calls += code.co_name == self.forward_name
        if module.partition(".")[0] in AUTOGRAD_PACKAGES:
            self.objection = AUTOMATIC
        if module.startswith(DIFFERENCING_MODULES) or self.forward_calls >= MANY_FORWARD_CALLS:
            self.objection = NUMERICAL
        if not code.co_filename.startswith(self.folder):
            return None
        self.functions.add(code)
        return self._on_line

    def _on_line(self, frame: FrameType, event: str, _: Any) -> Any:
        """Finite differences hold copies of an input with one entry moved, one after another."""
        for local in frame.f_locals.values():
            for number, original in enumerate(self.inputs):
                if isinstance(local, np.ndarray) and local.shape == original.shape:
                    moved = np.flatnonzero(local != original)
                    if len(moved) == 1 and np.count_nonzero(original) > 3:
                        self.nudged[number].add(int(moved[0]))
                    complex_step = local.dtype.kind == "c" and (local.real == original).all()
                    if complex_step or len(self.nudged[number]) > 3:
                        self.objection = NUMERICAL
        return None if self.objection else self._on_line


def _same_origin(code: CodeType, answer: CodeType) -> bool:
    """Whether this is the answer itself, however it was loaded."""
    from_text = code.co_filename.startswith("<") and code.co_code == answer.co_code
    return code.co_name == answer.co_name and (
        from_text
        or (code.co_filename, code.co_qualname) == (answer.co_filename, answer.co_qualname)
    )


def _float_arrays(value: Any) -> Iterator[Array]:
    if isinstance(value, tuple | list):
        for part in value:
            yield from _float_arrays(part)
    elif is_float_array(value):
        yield value


def _has_difference_quotient(code: CodeType) -> bool:
    """Whether the function both adds a small constant to something and divides by it."""
    tree = ast.parse(Path(code.co_filename).read_bytes())
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef | ast.Lambda) and _starts(function, code):
            names = _small_constants(tree.body) | _small_constants(ast.walk(function))
            added, divisors = set(), set()
            for node in ast.walk(function):
                if isinstance(node, ast.BinOp | ast.AugAssign):
                    right = node.right if isinstance(node, ast.BinOp) else node.value
                    if isinstance(node.op, ast.Div):
                        divisors |= _steps_in(right, names, alone=True)
                    elif isinstance(node.op, ast.Add | ast.Sub):
                        added |= _steps_in(right, names, alone=False)
            if divisors & (added | {2 * step for step in added}):
                return True
    return False


def _starts(function: ast.FunctionDef | ast.Lambda, code: CodeType) -> bool:
    decorators = getattr(function, "decorator_list", [])
    return min(node.lineno for node in [function, *decorators]) == code.co_firstlineno


def _small(node: ast.AST | None) -> float | None:
    value = node.value if isinstance(node, ast.Constant) else None
    return value if isinstance(value, float) and 0 < value <= SMALL else None


def _small_constants(nodes: Any) -> dict[str, float]:
    bindings: list[tuple[Any, Any]] = []
    for node in nodes:
        if isinstance(node, ast.Assign):
            targets, values = (getattr(n, "elts", [n]) for n in (node.targets[0], node.value))
            bindings += zip([getattr(t, "id", "") for t in targets], values, strict=False)
        elif isinstance(node, ast.AnnAssign):
            bindings.append((getattr(node.target, "id", ""), node.value))
        elif isinstance(node, ast.arguments):
            bindings += zip([a.arg for a in node.args][::-1], node.defaults[::-1], strict=False)
            bindings += zip([a.arg for a in node.kwonlyargs], node.kw_defaults, strict=True)
    return {name: step for name, value in bindings if (step := _small(value))}


def _steps_in(node: ast.AST, names: dict[str, float], alone: bool) -> set[float]:
    """The small constants among a product's factors. If `alone`, the rest must be literals."""
    factors, steps = [node], set()
    for factor in factors:
        if isinstance(factor, ast.BinOp) and isinstance(factor.op, ast.Mult):
            factors += [factor.left, factor.right]
        elif step := _small(factor) or names.get(getattr(factor, "id", "")):
            steps.add(step)
        elif alone and not isinstance(factor, ast.Constant):
            return set()
    return steps
