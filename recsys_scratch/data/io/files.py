"""Reading a table from a file, whole or in parts."""

import gzip
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ...errors import InputError, warn
from .delimited import Delimited
from .libfm import libfm_chunks, libfm_table

CHUNK_ROWS = 2**16


def read_table(
    path: str | PathLike[str],
    *,
    encoding: str = "utf-8",
    separator: str | None = None,
    columns: Sequence[str] = (),
) -> pd.DataFrame:
    """Every cell as text, so that ids stay as typed. Rows count from 1, below any header.

    Without a header, the columns are called "1", "2" and so on, or as `columns` names them.
    """
    return TableFile(Path(path), encoding, separator, columns).read()


@dataclass(frozen=True)
class TableFile:
    path: Path
    encoding: str = "utf-8"
    separator: str | None = None  # if None: "::" for a .dat file, and otherwise as DuckDB finds
    columns: Sequence[str] = ()

    def read(self) -> pd.DataFrame:
        """The whole table. Its columns are categorical, which stores each distinct text once."""
        if self._is(".libfm"):
            with self._lines() as lines:
                return libfm_table(lines, str(self.path))
        with self._delimited() as table:
            (frame,) = self._without_empty_rows([table.categoricals(*table.layout())])
        return frame

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The table a part at a time, in memory that doesn't grow with it."""
        if self._is(".libfm"):
            with self._lines() as lines:
                yield from libfm_chunks(lines, str(self.path), CHUNK_ROWS)
            return
        with self._delimited() as table:
            yield from self._without_empty_rows(table.chunks(*table.layout(), CHUNK_ROWS))

    def _is(self, suffix: str) -> bool:
        return suffix in map(str.lower, self.path.suffixes[-2:])

    @contextmanager
    def _lines(self) -> Iterator[Iterator[str]]:
        if self.path.is_dir() or not self.path.exists():
            raise InputError(f"There is no file {str(self.path)!r}.")
        if any(map(self._is, (".xlsx", ".xls", ".ods", ".parquet", ".json", ".zip"))):
            raise InputError(
                f"{self.path} isn't a text table. Save it as CSV, or read it with pandas."
            )
        opener: Any = gzip.open if self._is(".gz") else open
        try:
            with opener(self.path, "rt", encoding=self.encoding) as file:
                yield file
        except UnicodeError as error:
            raise InputError(
                f"{self.path} isn't {self.encoding} text ({getattr(error, 'reason', error)}). Save "
                "it as a UTF-8 CSV, or give --encoding, such as cp1252 or utf-16."
            ) from None
        except LookupError:
            raise InputError(f"There is no text encoding {self.encoding!r}.") from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.path} is cut off or damaged: {error}.") from None

    @contextmanager
    def _delimited(self) -> Iterator[Delimited]:
        import duckdb  # slow to import, and built-in data doesn't need it

        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder) / "table"
            with self._lines() as lines, copy.open("w", encoding="utf-8", newline="") as file:
                file.writelines(line.lstrip(" ") for line in lines)
            if not copy.stat().st_size:
                raise InputError(f"{self.path} is empty.")
            config: dict[str, Any] = {
                "autoinstall_known_extensions": False,
                "temp_directory": folder,
            }
            with duckdb.connect(config=config) as database:
                if database.sql("select current_setting('enable_progress_bar')").fetchall()[0][0]:
                    database.execute("set enable_progress_bar = false")  # Jupyter may not allow it
                separator = self.separator or ("::" if self._is(".dat") else None)
                table = Delimited(database, copy, self.path, separator, self.columns)
                try:
                    yield table
                except duckdb.Error:
                    table.refuse_ragged()

    def _without_empty_rows(self, parts: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        n_rows = n_empty = 0
        for part in parts:
            part.index += n_rows + 1
            empty = part.isna().all(axis=1)
            n_rows, n_empty = n_rows + len(part), n_empty + int(empty.sum())
            part.attrs["source"] = str(self.path)
            if not empty.all():
                yield part[~empty] if empty.any() else part
        if n_empty == n_rows:
            raise InputError(f"{self.path} has no rows below its header.")
        if n_empty:
            warn(f"Skipped {n_empty:,} empty rows of {self.path}.")
