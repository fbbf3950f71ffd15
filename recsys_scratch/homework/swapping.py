"""Taking one function from a student's file, and standing it in for the package's."""

import importlib
import inspect
import sys
import types
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from ..gradcheck.subject import Fault
from .exercises import Exercise, course


def package_function(exercise: Exercise) -> types.FunctionType:
    module: Any = importlib.import_module(exercise.module)
    return reduce(getattr, exercise.function.split("."), module)


def run_file(path: Path, package: str = "") -> dict[str, Any]:
    """A fresh namespace with the student's file run in it."""
    if not path.is_file():
        raise Fault("missing", f"{path.name} is missing.")
    namespace: dict[str, Any] = {"__name__": f"homework_{path.stem}", "__file__": str(path)}
    namespace["__package__"] = package
    module = types.ModuleType(namespace["__name__"])
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), namespace)
    except SyntaxError as error:
        where = f"on line {error.lineno}" if error.lineno else "(is it saved as UTF-8?)"
        message = f"{path.name} has a syntax error {where}: {error.msg}."
        raise Fault("error", message) from None
    except (Exception, SystemExit) as error:
        raise Fault("error", f"{path.name} raised {error!r} while it was loaded.") from error
    finally:
        del sys.modules[module.__name__]
    return namespace


@contextmanager
def student_function(exercise: Exercise, folder: Path, name: str) -> Iterator[Callable[..., Any]]:
    """The student's function `name`. To it, the file's other exercises are the package's."""
    with ExitStack() as stack:
        sys.path.append(str(folder))  # for helper modules of their own
        stack.callback(sys.path.remove, str(folder))
        real = {} if exercise.kind == "problem" else vars(importlib.import_module(exercise.module))
        namespace = run_file(folder / exercise.file, real.get("__package__", ""))
        function, owner = _defined(namespace, name, exercise), name.rpartition(".")[0]
        if owner:  # a method runs on the package's class, which borrows the student's helpers
            for key, helper in vars(namespace[owner]).items():
                if not key.startswith("__") and not hasattr(real[owner], key):
                    setattr(real[owner], key, helper)
                    stack.callback(delattr, real[owner], key)
        others = {e.function for e in course().values() if e.source == exercise.source} - {name}
        namespace.update({k: v for k, v in real.items() if k in others or inspect.isclass(v)})
        yield function


def _defined(namespace: dict[str, Any], name: str, exercise: Exercise) -> Callable[..., Any]:
    first, _, method = name.partition(".")
    function = getattr(namespace.get(first), method, None) if method else namespace.get(first)
    if not callable(function):
        raise Fault("missing", f"{exercise.file} doesn't define {name}.")
    return function


def _trampoline(*args: Any, _stand_in: Any, **kwargs: Any) -> Any:
    return _stand_in(*args, **kwargs)


def clone(function: types.FunctionType) -> types.FunctionType:
    copy = types.FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


@contextmanager
def standing_in(function: types.FunctionType, stand_in: Callable[..., Any]) -> Iterator[None]:
    """Make every call of `function` go to `stand_in`, under whatever name it was imported."""
    code, keyword_defaults = function.__code__, function.__kwdefaults__
    vars(function)["__signature__"] = inspect.signature(function)
    function.__code__ = _trampoline.__code__.replace(co_name=code.co_name)
    function.__kwdefaults__ = {"_stand_in": stand_in}
    try:
        yield
    finally:
        function.__code__, function.__kwdefaults__ = code, keyword_defaults
        del vars(function)["__signature__"]
