"""Reading a table from a file."""

import glob
from os import PathLike
from pathlib import Path

import pandas as pd

from ..errors import InputError, warn


def read_table(path: str | PathLike[str]) -> pd.DataFrame:
    """A UTF-8 CSV or TSV with a header, as text, so that ids stay as typed. Rows count from 1."""
    import duckdb  # slow to import, and built-in data doesn't need it

    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            frame = connection.read_csv(
                glob.escape(str(path.resolve())),
                header=True,
                all_varchar=True,
                quotechar='"',
                comment="",
                hive_partitioning=False,
            ).df()
    except duckdb.Error as error:
        cause = " ".join(str(error).split("Possible")[0].split("The search space")[0].split())
        needs = "It needs UTF-8, one kind of line end, and as many cells in each row as the header"
        raise InputError(f"{path} can't be read. {needs}. {cause[:300]}") from None
    if frame.shape[1] == 1 and set(frame.columns[0]) & set(",;\t"):  # no separator fits every row
        raise InputError(f"Some row of {path} has more or fewer cells than the header.")
    frame.index += 1
    empty = frame.isna().all(axis=1)
    if empty.all():
        raise InputError(f"{path} has no rows below its header.")
    if empty.any():
        warn(f"Skipped {empty.sum():,} empty rows of {path}.")
        frame = frame[~empty]
    frame.attrs["source"] = str(path)
    return frame
