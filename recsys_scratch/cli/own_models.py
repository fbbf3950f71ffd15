"""A reader's own model on the command line, as `file.py:TheClass`.

Only what is typed in a command is ever imported. A saved model's file never is.
"""

import importlib.util
import sys
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Annotated

from typer import Option

from ..errors import InputError, unknown

OwnModel = Annotated[
    str | None,
    Option("--model", metavar="FILE.py:CLASS", help="Its class, if the model is your own."),
]


def model_named(text: str) -> str | type:
    """The class that `file.py:TheClass` names. Any other text is a name, and stays as it is."""
    file, _, name = text.rpartition(":")
    if text.lower().endswith(".py"):
        raise InputError(f"Name the class too, as in {text}:TheClass.")
    if not file:
        return text
    module = _imported(Path(file).expanduser().resolve())
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        own = [key for key, value in classes.items() if value.__module__ == module.__name__]
        raise unknown(f"class in {file} called", name, own)
    return classes[name]


def class_named(text: str | None) -> type | None:
    found = model_named(text) if text else None
    if isinstance(found, str):
        raise InputError(f"--model takes file.py:TheClass, not {text!r}.")
    return found


@cache
def _imported(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"own_model_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise InputError(f"There is no Python file {str(path)!r}.")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # for the modules beside it
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        where = "".join([f", at line {f.lineno}" for f in frames if f.filename == str(path)][-1:])
        raise InputError(
            f"{path.name} can't be run{where}: {type(error).__name__}: {error}"
        ) from None
    return module
