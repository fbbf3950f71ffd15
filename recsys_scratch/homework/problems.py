"""An instructor's problem: a file with a function `f` and its inputs, `f_example(rng)`."""

import ast
import copy
import functools
import inspect
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..gradcheck import GradientReport, check_operation
from ..gradcheck.subject import Subject


class Problem:
    """The forward pass returns only its output. The backward is `f_backward(dy, *f's inputs)`."""

    def __init__(self, path: Path) -> None:
        try:
            self.text = path.read_text("utf-8-sig")
            namespace = runpy.run_path(str(path))
        except Exception as error:
            raise InputError(f"{path.name} can't be run: {error!r}") from error
        names = [name for name in namespace if f"{name}_example" in namespace]
        if len(names) != 1:
            raise InputError(f"{path.name} must define one function f, and f_example(rng).")
        self.name = names[0]
        self.forward, self.example = namespace[self.name], namespace[f"{self.name}_example"]

        def backward(*args: Any, **kwargs: Any) -> Any:
            raise NotImplementedError

        self.backward: Callable[..., Any] = backward

    def check(self, seed: int = 0) -> GradientReport:
        @functools.wraps(self.forward)
        def forward(*args: Any, **kwargs: Any) -> Any:
            return self.forward(*args, **kwargs), (args, kwargs)

        def backward(dy: Any, inputs: Any) -> Any:
            return self.backward(dy, *inputs[0], **inputs[1])

        backward.__name__ = f"{self.name}_backward"
        inputs = self.example(np.random.default_rng(seed))
        return check_operation(forward, backward, seed=seed, **inputs)

    def starter(self) -> str:
        """The file with a blank backward pass, in place of any that the instructor wrote."""
        try:
            failure = self.check().failure
        except Exception as error:
            raise InputError(f"{self.name}_example(rng) must return the inputs: {error}") from error
        if failure and failure.name == self.name:
            raise InputError(failure.explain())
        inputs = self.example(np.random.default_rng(0))
        if isinstance(self.forward(**copy.deepcopy(inputs)), tuple):
            raise InputError(f"{self.name} must return its output alone, with no cache.")
        lines = self.text.splitlines(keepends=True)
        for node in reversed(ast.parse(self.text).body):
            if isinstance(node, ast.FunctionDef) and node.name == f"{self.name}_backward":
                first = min([node.lineno, *(d.lineno for d in node.decorator_list)])
                del lines[first - 1 : node.end_lineno]
        parameters = inspect.signature(self.forward).parameters.values()
        bare = [p.replace(annotation=p.empty, default=p.empty) for p in parameters]
        gradients = ", ".join(
            f"d{n}" for n in Subject(self.forward, self.backward, (), inputs).inputs
        )
        return (
            "".join(lines).rstrip()
            + f"\n\n\ndef {self.name}_backward(dy, {str(inspect.Signature(bare))[1:-1]}):\n"
            + f'    """Given the output\'s gradient, return {gradients}."""\n'
            + '    raise NotImplementedError("not written yet")\n'
        )
