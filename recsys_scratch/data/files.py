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
    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            pattern = glob.escape(str(path.resolve()))
            frame = connection.read_csv(
                pattern, header=True, all_varchar=True, comment="", hive_partitioning=False
            ).df()
    except duckdb.Error as error:
        cause = " ".join(str(error).split("Possible")[0].split("The search space")[0].split())
        raise InputError(f"{path} can't be read as a UTF-8 table. {cause[:400]}") from None
    frame.index += 1
    empty = frame.isna().all(axis=1)
    if empty.all():
        raise InputError(f"{path} has no rows below its header.")
    if empty.any():
        warn(f"Skipped {empty.sum():,} empty rows of {path}.")
        frame = frame[~empty]
    frame.attrs["source"] = str(path)
    return frame
