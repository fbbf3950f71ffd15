"""Reading a table from a file, whole or in parts."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa

from ...errors import InputError, warn
from .delimited import TEXT, delimited_parts
from .libfm import libfm_chunks, libfm_table
from .reading import Reading

CHUNK_ROWS = 2**16
INTEGERS = {kind: pd.Int64Dtype() for kind in (pa.int32(), pa.int64())}  # with gaps or without
TEXT_IN_PLACE = {TEXT: pd.ArrowDtype(TEXT)}  # which saves making a Categorical of each part


def read_table(path: str | PathLike[str], **reading: Any) -> pd.DataFrame:
    """A file's cells as typed, so that ids stay as they are. Rows count from 1, below any header.

    The keywords are `encoding`, `separator`, `quote`, `header` and `columns`; and `decimal`,
    `date_format` and `list_separator`, which go with the table to whatever parses its cells.
    """
    return TableFile(Path(path), Reading.of(reading)).read()


@dataclass(frozen=True)
class TableFile:
    path: Path
    given: Reading = Reading()  # noqa: RUF009 (it is frozen)
    usual: Reading = Reading()  # noqa: RUF009 (how a model's training file was read)

    def read(self) -> pd.DataFrame:
        """The whole table. Its text is categorical, which stores each distinct cell once."""
        if self._is(".libfm"):
            with self._text() as lines:
                return libfm_table(lines, str(self.path))
        frame = self._frame(pa.concat_tables(self._parts(), promote_options="default"), 0, INTEGERS)
        pa.default_memory_pool().release_unused()
        if (empty := frame.isna().all(axis=1)).all():
            raise InputError(f"{self.path} has no rows below its header.")
        if empty.any():
            warn(f"Skipped {empty.sum():,} empty rows of {self.path}.")
        return frame[~empty] if empty.any() else frame

    def chunks(self) -> Iterator[pd.DataFrame]:
        """Every row, the empty ones too, in memory that doesn't grow with the file."""
        if self._is(".libfm"):
            with self._text() as lines:
                yield from libfm_chunks(lines, str(self.path), CHUNK_ROWS)
            return
        n_rows = n_empty = 0
        for part in self._parts():
            frame = self._frame(part, n_rows, INTEGERS | TEXT_IN_PLACE)
            n_rows, n_empty = n_rows + len(frame), n_empty + frame.isna().all(axis=1).sum()
            yield frame
        if n_empty:
            warn(f"{self.path} has {n_empty:,} empty rows, which keep their places as unknowns.")

    def _is(self, *suffixes: str) -> bool:
        return any(suffix.lower() in suffixes for suffix in self.path.suffixes[-2:])

    def _parts(self) -> Iterator[pa.Table]:
        with self._text() as file:
            if self._is(".parquet", ".pq"):
                parts = _parquet_parts(self.path)
            elif self._is(".jsonl", ".ndjson", ".json"):
                parts = _json_parts(file, self.path)
            else:
                parts = delimited_parts(file, self.path, self.given, self.usual)
            if (first := next(parts, None)) is None:
                raise InputError(f"{self.path} has no rows below its header.")
            yield first
            yield from parts

    def _frame(self, table: pa.Table, rows_above: int, dtypes: dict[Any, Any]) -> pd.DataFrame:
        frame = table.to_pandas(ignore_metadata=True, types_mapper=dtypes.get, use_threads=False)
        frame.index += rows_above + 1
        found = (table.schema.metadata or {}).get(b"separator", b"").decode() or None
        frame.attrs = {"source": str(self.path), "reading": self.given.given(), "separator": found}
        return frame

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        if self.path.is_dir() or not self.path.exists():
            raise InputError(f"There is no file {str(self.path)!r}.")
        if self._is(".xlsx", ".xls", ".ods", ".zip"):
            raise InputError(f"{self.path} can't be read. Save it as CSV, or read it with pandas.")
        opener: Any = gzip.open if self._is(".gz") else open
        encoding = self.given.encoding or "utf-8"
        try:
            with opener(self.path, "rt", encoding=encoding) as file:
                yield file
        except UnicodeError as error:
            raise InputError(
                f"{self.path} isn't {encoding} text ({getattr(error, 'reason', error)}). Save "
                "it as a UTF-8 CSV, or give --encoding, such as cp1252 or utf-16."
            ) from None
        except LookupError:
            raise InputError(f"There is no text encoding {encoding!r}.") from None
        except (EOFError, gzip.BadGzipFile, zlib.error, pa.ArrowException) as error:
            raise InputError(f"{self.path} is cut off or damaged: {error}") from None


def _parquet_parts(path: Path) -> Iterator[pa.Table]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", ())
        ranges, n_rows = [i for i in indexes if isinstance(i, dict) and i["name"]], 0
        for part in map(pa.table, file.iter_batches(CHUNK_ROWS, columns=names)):
            for index in ranges:  # pandas stores consecutive ids as their first and their step
                ids = index["start"] + index["step"] * np.arange(n_rows, n_rows + len(part))
                part = part.add_column(0, str(index["name"]), pa.array(ids))
            n_rows += len(part)
            yield part


def _json_parts(file: TextIO, path: Path) -> Iterator[pa.Table]:
    """An object on each line. Numbers stay as typed, and one column may hold them and text."""

    def record(number: int, line: str) -> dict[str, Any]:
        try:
            return {**json.loads(line.lstrip("\ufeff"), parse_int=str, parse_float=str)}
        except (ValueError, TypeError, RecursionError):
            raise InputError(
                f"Line {number} of {path} holds {line.strip()[:60]!r}. In JSON Lines, each line is "
                "one whole object. If it's the last, is the file cut off?"
            ) from None

    def column(values: Iterator[Any]) -> pa.Array:
        cells = (v if v is None or isinstance(v, str) else json.dumps(v) for v in values)
        return pa.array(cells, "str").dictionary_encode()

    lines = (record(number, line) for number, line in enumerate(file, 1) if line.strip())
    names: dict[str, None] = {}
    while records := list(islice(lines, CHUNK_ROWS)):
        names |= dict.fromkeys(name for found in records for name in found)
        yield pa.table({name: column(found.get(name) for found in records) for name in names})
