"""MovieLens-100K and 1M. Their terms forbid passing them on, so they are fetched from GroupLens."""

import io
import os
import zipfile
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from ...errors import InputError

ADDRESS = "https://files.grouplens.org/datasets/movielens/"
FOLDER_VARIABLE = "RECSYS_SCRATCH_DATA"
RATING_COLUMNS = {"user": int, "item": int, "rating": int, "time": int}

Folder: TypeAlias = Path | zipfile.Path


def _read(file: Folder, separator: str, columns: dict[str, Any]) -> pd.DataFrame:
    text = file.read_text(encoding="latin-1").replace(separator, "\t")
    options: dict[str, Any] = {"quoting": 3, "index_col": False, "keep_default_na": False}
    return pd.read_csv(io.StringIO(text), sep="\t", names=[*columns], dtype=columns, **options)


def _joined(ratings: pd.DataFrame, users: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    items["year"] = pd.to_numeric(items["year"], errors="coerce").astype("Int64")
    items = items[["item", "title", "year", "genres"]]
    return ratings.merge(users, how="left", on="user").merge(items, how="left", on="item")


def _ml_100k(folder: Folder) -> pd.DataFrame:
    about = {"user": int, "age": int, "gender": str, "occupation": str, "zip": str}
    genres = _read(folder / "u.genre", "|", {"name": str, "number": int})["name"].tolist()
    described = {"item": int, "title": str, "date": str, "video": str, "url": str}
    items = _read(folder / "u.item", "|", described | dict.fromkeys(genres, bool))
    items["genres"] = ["|".join(items[genres].columns[has]) for has in items[genres].to_numpy()]
    items["year"] = items["date"].str[-4:]
    ratings = _read(folder / "u.data", "\t", RATING_COLUMNS)
    return _joined(ratings, _read(folder / "u.user", "|", about), items)


def _ml_1m(folder: Folder) -> pd.DataFrame:
    about = {"user": int, "gender": str, "age": int, "occupation": int, "zip": str}
    items = _read(folder / "movies.dat", "::", {"item": int, "title": str, "genres": str})
    items["year"] = items["title"].str[-5:-1]
    ratings = _read(folder / "ratings.dat", "::", RATING_COLUMNS)
    return _joined(ratings, _read(folder / "users.dat", "::", about), items)


class Release(NamedTuple):
    ratings_file: str
    read: Callable[[Folder], pd.DataFrame]
    sha256: str  # of the zip


RELEASES = {
    "ml-100k": Release(
        "u.data", _ml_100k, "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229"
    ),
    "ml-1m": Release(
        "ratings.dat", _ml_1m, "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20"
    ),
}


def release_in(folder: Path) -> str | None:
    """The release that is unpacked in a folder."""
    return next((n for n, r in RELEASES.items() if (folder / r.ratings_file).is_file()), None)


def read_release(name: str, folder: str | PathLike[str] | None) -> pd.DataFrame:
    """Every rating, with what is known of its user and its film."""
    import pooch  # slow to import

    home = Path(folder or os.environ.get(FOLDER_VARIABLE) or pooch.os_cache("recsys-scratch"))
    home, release = home.expanduser(), RELEASES[name]
    for place in (home, home / name):
        if (place / release.ratings_file).is_file():
            return _checked(release, place)
    if folder and not (home / f"{name}.zip").is_file():
        raise InputError(f"{home} holds neither {name}'s {release.ratings_file} nor {name}.zip.")
    address = f"{ADDRESS}{name}.zip"
    if (there := home / f"{name}.zip").exists() and pooch.file_hash(there) != release.sha256:
        raise InputError(
            f"{there} isn't the file that GroupLens published: its checksum differs. To use it "
            "anyway, unpack it there. To download the original, move it away."
        )
    try:
        file = pooch.retrieve(address, f"sha256:{release.sha256}", f"{name}.zip", home)
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
        raise InputError(
            f"{name} couldn't be downloaded ({cause}). Get {address} and put it in {home}, or set "
            f"{FOLDER_VARIABLE} to a folder that holds it, zipped or unpacked."
        ) from None
    with zipfile.ZipFile(file) as archive:
        return _checked(release, zipfile.Path(archive) / name)


def _checked(release: Release, folder: Folder) -> pd.DataFrame:
    try:
        return release.read(folder)
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} isn't as GroupLens published it: {error}") from None
