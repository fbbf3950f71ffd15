"""What a model remembers of its training table, so that later tables are read alike."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError, Tally, tallying
from . import cells, dates, numbers
from .inference import ColumnKind
from .io.files import CHUNK_ROWS, TableFile
from .io.reading import Reading
from .schema import Schema
from .side_tables import SideTable, keyed
from .targets import labels

FrameOrFile: TypeAlias = pd.DataFrame | str | PathLike[str]


def parse(
    column: pd.Series, kind: ColumnKind, given: Reading, usual: str | None = None
) -> tuple[pd.Series, str | None]:
    """A column's parsed cells, and its spelling: a decimal mark, a date format or separators."""
    if kind == "time":
        return dates.parse(column, given.date_format, usual, given.decimal)
    if kind == "multi":
        return cells.with_bars(column, given.list_separator, usual)
    if kind in ("numeric", "whole"):
        values, mark = numbers.parse(column, given.decimal, usual)
        if not pd.api.types.is_numeric_dtype(column):
            with np.errstate(over="ignore"):  # half the memory, where that loses nothing
                exact = np.array_equal(small := values.astype(np.float32), values, equal_nan=True)
            column = pd.Series(small if exact else values, column.index, name=column.name)
        return column, mark or ""
    return column, None


def reading_of(frame: pd.DataFrame) -> Reading:
    return Reading.of(frame.attrs.get("reading", {}))


def counting_unmatched() -> AbstractContextManager[Tally]:
    return tallying("Some ids have no row to join, so their attributes are empty")


@dataclass(frozen=True)
class Conventions:
    reading: Reading = field(default_factory=Reading)
    spellings: dict[str, str] = field(default_factory=dict)  # by column
    sides: tuple[SideTable, ...] = ()
    positives: tuple[str, float | None] | None = None  # for ranking: the label, and any threshold

    def read(self, table: FrameOrFile, **reading: Any) -> pd.DataFrame:
        """The table whole, and not yet parsed."""
        if isinstance(table, str | PathLike):
            return TableFile(Path(table), Reading.of(reading), self.reading).read()
        if not isinstance(table, pd.DataFrame):
            kind = type(table).__name__
            raise InputError(f"Give a DataFrame, a Dataset or a file's path, not {kind}.")
        frame = _plain_columns(table)
        frame.attrs["reading"] = reading_of(table).given() | Reading.of(reading).given()
        return frame

    def parts(self, table: FrameOrFile, **reading: Any) -> Iterator[pd.DataFrame]:
        """The rows in order, a bounded number at a time."""
        if isinstance(table, str | PathLike):
            return TableFile(Path(table), Reading.of(reading), self.reading).chunks()
        frame = self.read(table, **reading)
        return (frame[n : n + CHUNK_ROWS] for n in range(0, max(1, len(frame)), CHUNK_ROWS))

    def prepared(
        self, frame: pd.DataFrame, schema: Schema, unmatched: Tally, timed: bool
    ) -> pd.DataFrame:
        """The rows with their attributes joined and their fields parsed; if `timed`, times too."""
        empty = frame.isna().all(axis=1) if timed else None
        for table in self.sides:
            frame = table.join(frame, unmatched)
        kinds = _kinds(schema)
        if empty is not None and schema.time:
            kinds.setdefault(schema.time, "time")
            times = cells.column_of(frame, schema.time)
            if empty.any():  # it has no history, so any time will do
                frame, times = frame.copy(deep=False), times.astype(object)
                frame[times.name] = times.where(~empty, times.ffill().bfill())
        return self._parsed(frame, kinds)

    def parsed(
        self, table: FrameOrFile, schema: Schema, timed: bool, **reading: Any
    ) -> pd.DataFrame:
        """A whole table with targets, made ready as the training table was."""
        with counting_unmatched() as unmatched:
            frame = self._with_targets(self.read(table, **reading), schema)
            return self.prepared(frame, schema, unmatched, timed)

    def for_schema(self, schema: Schema) -> "Conventions":
        """Without the attributes that a model of these fields doesn't read."""
        sides = (table.keeping(*_kinds(schema)) for table in self.sides)
        return replace(self, sides=tuple(sides))

    def _with_targets(self, frame: pd.DataFrame, schema: Schema) -> pd.DataFrame:
        """The rows with any ratings parsed. For ranking, the positive ones."""
        name, threshold = self.positives or (schema.target, schema.click_at)
        if name is None or cells.plain_name(name) not in map(cells.plain_name, frame.columns):
            return frame
        if schema.rating or threshold is not None:
            frame = self._parsed(frame, {name: "numeric"})
        if self.positives:
            return frame[labels(cells.column_of(frame, name), threshold) == 1]
        return frame

    def updated(
        self, schema: Schema, tables: Mapping[Any, FrameOrFile | None], **reading: Any
    ) -> "Conventions":
        """With further or newer rows for the side tables."""
        sides, kinds = {table.side: table for table in self.sides}, _kinds(schema)
        for side, table in tables.items():
            if table is None:
                continue
            if (old := sides.get(side)) is None:
                raise InputError(f"This model was trained without a table of {side}s.")
            taken = [n.removeprefix(f"{side} ") for n in old.columns if n.startswith(f"{side} ")]
            frame = keyed(self.read(table, **shared(reading)), side, old.key, taken)
            frame = self._parsed(frame, {n: kinds[n] for n in old.columns if n in kinds})
            columns = {name: cells.column_of(frame, name) for name in old.columns}
            sides[side] = old.updated(SideTable.of(pd.DataFrame(columns), side, old.key))
        return replace(self, sides=tuple(sides.values()))

    def _parsed(self, frame: pd.DataFrame, kinds: Mapping[str, ColumnKind]) -> pd.DataFrame:
        frame, given = frame.copy(deep=False), reading_of(frame)
        joined = {name for table in self.sides for name in table.columns}
        for name, kind in kinds.items():
            found = cells.find_column(frame, name)
            if kind != "categorical":
                options = replace(given, list_separator=None) if name in joined else given
                frame[found] = parse(frame[found], kind, options, self.spellings.get(name))[0]
        return frame


def _plain_columns(table: pd.DataFrame) -> pd.DataFrame:
    """A copy with one level of column names, Python's lists, and a column for each named index."""
    frame = table.copy(deep=False)
    if frame.columns.nlevels > 1:
        frame.columns = [" ".join(filter(None, map(str, levels))) for levels in frame.columns]
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.ArrowDtype) and dtype.type in (list, dict):
            frame[name] = frame[name].astype(object)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    for name in reversed(named):
        frame.insert(0, name, frame.index.get_level_values(name))
    frame.attrs["index"] = [*frame.attrs.get("index", ()), *map(str, named)]
    return frame


def shared(reading: Mapping[str, Any]) -> dict[str, Any]:
    """The options that hold for a side table too."""
    return {k: v for k, v in reading.items() if k not in ("columns", "header", "separator")}


def _kinds(schema: Schema) -> dict[str, ColumnKind]:
    fields = sorted(schema.fields, key=lambda field: field.size_of is not None)
    return {field.column: "categorical" if field.weighted else field.kind for field in fields}
