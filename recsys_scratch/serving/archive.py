"""The model file's container: a zip of NumPy arrays and one JSON header."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..nn.types import Array
from ..output import require_writable_folder, whole_file
from .migrations import from_format_1, header_from_format_1

FORMAT = "recsys-scratch model"
VERSION = 2


def write(
    path: Path, header: Mapping[str, Any], weights: Mapping[str, Array], others: Mapping[str, Array]
) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, **header})
    arrays: dict[str, Any] = {f"model/{name}": array for name, array in weights.items()}
    arrays |= {"header": np.frombuffer(text.encode(), np.uint8), **others}
    check_writable(path)
    with whole_file(path) as temporary, temporary.open("wb") as file:
        np.savez(file, **arrays)


def check_writable(path: Path) -> None:
    """Refuse a path that can't be written, or that holds something other than a model."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    require_writable_folder(path.parent)
    if path.exists() and (not path.is_file() or path.stat().st_size) and not _is_model(path):
        raise InputError(f"{path} exists and isn't a saved model, so it won't be replaced.")


def _is_model(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return "header.npy" in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


@contextmanager
def opened(path: Path) -> Iterator[tuple[dict[str, Any], dict[str, Array], Mapping[str, Array]]]:
    """The header, the weights and all the arrays. Whatever is amiss in them gets one message."""
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            if arrays.zip and (damaged := arrays.zip.testzip()):
                raise ValueError(damaged)
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] > VERSION:
                raise InputError(f"{path} was saved by a newer recsys-scratch. Upgrade to open it.")
            names = (name for name in arrays if name.startswith("model/"))
            weights = {name.removeprefix("model/"): arrays[name] for name in names}
            if header["version"] == 1:
                weights = from_format_1(header["model"], weights)
                header = header_from_format_1(header)
            yield header, weights, arrays
    except (InputError, PermissionError):
        raise
    except Exception as error:  # zipfile and NumPy raise a dozen kinds on damaged bytes
        raise InputError(f"{path} isn't a saved model, or is damaged or cut off.") from error
