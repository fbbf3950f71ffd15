"""Finding out which operations and layers a forward pass goes through."""

import copy
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from .. import models, nn
from .checks import sibling


class Call(NamedTuple):
    layer: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def source_modules() -> list[ModuleType]:
    return [
        importlib.import_module(f"{package.__name__}.{info.name}")
        for package in (nn, models)
        for info in pkgutil.iter_modules(package.__path__)
    ]


def is_operation(function: Any) -> bool:
    return bool(sibling(function, "backward") and sibling(function, "example"))


def all_operations() -> list[Callable[..., Any]]:
    functions = (value for module in source_modules() for value in vars(module).values())
    return list(dict.fromkeys(filter(is_operation, functions)))


def operations_beside(cls: type) -> list[Callable[..., Any]]:
    """Those defined in the modules of a class and its parents. A notebook is no such module."""
    modules = [sys.modules.get(c.__module__) for c in cls.__mro__]
    defined = (
        (m, value) for m in modules if m and hasattr(m, "__file__") for value in vars(m).values()
    )
    return [
        f
        for m, f in defined
        if inspect.isfunction(f) and f.__module__ == m.__name__ and is_operation(f)
    ]


def trace(
    run: Callable[[], object], layers: Iterable[Any]
) -> tuple[list[Callable[..., Any]], list[Call]]:
    """The operations that `run` calls, in order, and its calls to `layers`, innermost first."""
    operations: list[Callable[..., Any]] = []
    calls: list[Call] = []

    def note_operation(frame: FrameType, event: str, _: object) -> None:
        function: Any = frame.f_globals.get(frame.f_code.co_name) if event == "call" else None
        imported = frame.f_globals.get("__name__") in sys.modules  # a student's file isn't
        if (
            imported
            and getattr(function, "__code__", None) is frame.f_code
            and is_operation(function)
        ):
            operations.append(function)

    def recording(layer: Any) -> Callable[..., Any]:
        def forward(*args: Any, **kwargs: Any) -> Any:
            call = Call(layer, *copy.deepcopy((args, kwargs)))
            try:
                return type(layer).forward(layer, *args, **kwargs)
            finally:
                calls.append(call)

        return forward

    layers, profiler = set(layers), sys.getprofile()
    for layer in layers:
        layer.forward = recording(layer)
    sys.setprofile(note_operation)
    try:
        run()
    except Exception:  # the check of the last call noted will say what broke
        if not calls and not operations:
            raise
    finally:
        sys.setprofile(profiler if callable(profiler) else None)  # cProfile's can't be put back
        for layer in layers:
            del layer.forward
    return list(dict.fromkeys(operations)), calls
