"""Tables with a row for each user or each item, and joining them to the events."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError, Tally
from . import cells
from .spelling import TextIndex

Side: TypeAlias = Literal["user", "item"]


def keyed(table: pd.DataFrame, side: Side, key: str, taken: Iterable[str]) -> pd.DataFrame:
    """The table with its ids in the column `key`. A name that is taken gets the side's in front.

    The ids are in the column of that name, or else in the first.
    """
    table, taken = table.rename(columns=str), set(map(cells.plain_name, taken))
    own = next((n for n in table if cells.plain_name(n) == cells.plain_name(key)), table.columns[0])
    if own in cells.SAVED_INDEX:
        raise InputError(
            f"The first column of {cells.source_of(table)} has no name, so it may only number the "
            f"rows. Call the column of ids {key!r}."
        )
    clashing = (n for n in table if cells.plain_name(n) in taken or n.isdigit())
    table = table.rename(columns={name: f"{side} {name}" for name in clashing} | {own: key})
    table = table[cells.filled(table[key])]
    table = table[
        ~pd.DataFrame({n: cells.codes(table[n], True) for n in table}).duplicated().values
    ]
    again = pd.Series(cells.codes(table[key], cased=True)).duplicated().to_numpy()
    advice = f"An earlier row says something else about that {side}. Keep one of them."
    cells.refuse_cells(table[key].rename(own), again, advice)
    return table


@dataclass(frozen=True)
class SideTable:
    """Parsed attributes. A model keeps them, so that later events need only the ids."""

    side: Side
    key: str
    columns: dict[str, list[str | int | float | None]]  # the ids too

    @classmethod
    def of(cls, table: pd.DataFrame, side: Side, key: str) -> "SideTable":
        def listed(column: pd.Series) -> list[str | int | float | None]:
            if column.name != key and column.dtype.kind in "if":
                return column.astype(object).where(column.notna(), None).tolist()
            codes, distinct = cells.texts(column)
            return [distinct[code] or None for code in codes]

        return cls(side, key, {name: listed(column) for name, column in table.items()})

    @cached_property
    def frame(self) -> pd.DataFrame:
        typed = pd.DataFrame({name: pd.array(values) for name, values in self.columns.items()})
        return typed.astype({n: "category" for n in typed if typed[n].dtype.kind not in "if"})

    @cached_property
    def index(self) -> TextIndex:
        return TextIndex(list(map(str, self.columns[self.key])), cased=True)

    def keeping(self, *names: str) -> "SideTable":
        columns = {n: values for n, values in self.columns.items() if n in (self.key, *names)}
        return SideTable(self.side, self.key, columns)

    def updated(self, newer: "SideTable") -> "SideTable":
        (kept,) = np.nonzero(newer.index.find(list(map(str, self.columns[self.key]))) < 0)
        both = {n: newer.columns[n] + [old[k] for k in kept] for n, old in self.columns.items()}
        return SideTable(self.side, self.key, both)

    def join(self, events: pd.DataFrame, unmatched: Tally) -> pd.DataFrame:
        """Add the columns that the events lack. Where an id has no row, they are empty."""
        present = set(map(cells.plain_name, events.columns))
        lacking = [n for n in self.columns if n != self.key and cells.plain_name(n) not in present]
        if not lacking:
            return events
        codes, ids = cells.texts(column := cells.column_of(events, self.key))
        rows = self.index.find(ids)[codes]
        unmatched.add(f"the {self.side}s' table", column[(rows < 0) & cells.filled(column)])
        return events.assign(
            **{n: self.frame[n].array.take(rows, allow_fill=True) for n in lacking}
        )

    def require_a_match(self, events: pd.DataFrame) -> None:
        _, ids = cells.texts(events[self.key])
        if (self.index.find(ids) < 0).all():
            raise InputError(
                f"No {self.side} of {cells.source_of(events)}, such as {ids[:3]}, is in the "
                f"{self.side}s' table, whose ids are like {self.columns[self.key][:3]}. They "
                f"should be in its first column, or in one called {self.key!r}."
            )
