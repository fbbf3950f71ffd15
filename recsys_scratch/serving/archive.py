"""The model file's container: a zip of NumPy arrays and one JSON header."""

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..nn.types import Array
from .migrations import from_format_1

FORMAT = "recsys-scratch model"
VERSION = 2


def write(
    path: Path, header: Mapping[str, Any], weights: Mapping[str, Array], others: Mapping[str, Array]
) -> None:
    """Write beside the target and then rename, so that a failure leaves an older file whole."""
    text = json.dumps({"format": FORMAT, "version": VERSION, **header})
    arrays: dict[str, Any] = {f"model/{name}": array for name, array in weights.items()}
    arrays |= {"header": np.frombuffer(text.encode(), np.uint8), **others}
    check_writable(path)
    path = path.resolve()
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise InputError(f"The model can't be saved to {path}: {error.strerror}.") from error
    finally:
        temporary.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Refuse a path that can't be written, or that holds something other than a model."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"The folder {path.parent} doesn't exist or can't be written.")
    if path.exists() and (not path.is_file() or path.stat().st_size) and not _is_model(path):
        raise InputError(f"{path} exists and isn't a saved model, so it won't be replaced.")


def _is_model(path: Path) -> bool:
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    with zipfile.ZipFile(path) as archive:
        return "header.npy" in archive.namelist()


@contextmanager
def opened(path: Path) -> Iterator[tuple[dict[str, Any], dict[str, Array], Mapping[str, Array]]]:
    """The header, the weights and all the arrays. Whatever is amiss in them gets one message."""
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] > VERSION:
                raise InputError(f"{path} was saved by a newer recsys-scratch. Upgrade to open it.")
            names = (name for name in arrays if name.startswith("model/"))
            weights = {name.removeprefix("model/"): arrays[name] for name in names}
            if header["version"] == 1:
                weights = from_format_1(header["model"], weights)
            yield header, weights, arrays
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError, EOFError) as error:
        raise InputError(f"{path} isn't a saved model, or is damaged or cut off.") from error
