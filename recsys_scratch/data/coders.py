"""How the cells of one field become table rows and values."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from ..nn.fields import Field
from ..nn.types import Array, Ids, Mask
from . import cells
from .features import RaggedArray
from .numbers import numbers
from .spelling import TextIndex, look_like_ids, plain

UNKNOWN = "(unknown)"
FEWEST_IN_BIN = 20  # training rows


@dataclass(frozen=True)
class Vocabulary:
    """The values that have a row of their own. Row 0 is shared by the rare, new and missing."""

    values: tuple[str, ...]
    cased: bool = False

    @classmethod
    def fit(cls, column: pd.Series, field: Field, min_count: int, is_id: bool) -> "Vocabulary":
        """A value that has several spellings goes by the commonest."""
        if field.kind == "multi":
            codes, distinct_cells = cells.lists(column)
            in_cells = Counter[str]()
            for cell, n in zip(distinct_cells, np.bincount(codes).tolist(), strict=True):
                names = (cells.split_weight(v)[0] for v in cell) if field.weighted else cell
                in_cells.update(dict.fromkeys(names, n))
            distinct, counts = list(in_cells), np.array(list(in_cells.values()), dtype=np.intp)
        else:
            codes, distinct = cells.texts(column)
            counts = np.bincount(codes)
        cased = is_id or field.cased or look_like_ids(distinct)
        if (keys := plain(distinct, cased)) is distinct:
            common = sorted(distinct[code] for code in np.flatnonzero(counts >= min_count))
        else:
            table = pd.DataFrame({"text": distinct, "key": keys, "n": counts}, dtype=object)
            spellings = table.sort_values(["n", "text"], ascending=[False, True]).groupby("key")
            common = spellings["text"].first()[spellings["n"].sum() >= min_count].tolist()
        return cls(tuple(filter(None, common)), cased)

    @cached_property
    def index(self) -> TextIndex:
        return TextIndex(self.values, self.cased)

    @property
    def row_names(self) -> tuple[str, ...]:
        return (UNKNOWN, *self.values)

    def encode(self, column: pd.Series) -> tuple[Ids, Mask]:
        """Each cell's row, and the filled cells that have no row of their own."""
        codes, distinct = cells.texts(column)
        rows = self.index.find(distinct) + 1
        is_unknown = rows == 0
        if "" in distinct:
            is_unknown[distinct.index("")] = False
        return rows[codes], is_unknown[codes]

    def encode_lists(
        self, column: pd.Series, offset: int, weighted: bool
    ) -> tuple[RaggedArray, Mask]:
        codes, distinct_cells = cells.lists(column)
        values, x = [value for cell in distinct_cells for value in cell], None
        if weighted:
            pairs = list(map(cells.split_weight, values))
            values, x = [name for name, _ in pairs], np.array([x for _, x in pairs], np.float32)
        rows = self.index.find(values) + 1
        lengths = np.array([len(cell) for cell in distinct_cells], dtype=np.intp)
        cell_of_value = np.arange(len(lengths)).repeat(lengths)
        is_unknown = np.bincount(cell_of_value[rows == 0], minlength=len(lengths)) > 0
        bags = RaggedArray(rows + offset, lengths.cumsum() - lengths, lengths, x)
        return bags.take(codes), is_unknown[codes]


class Number(ABC):
    """A numeric field has two rows: one for a missing number, and one that the number scales."""

    row_names: ClassVar = (UNKNOWN, "(number)")

    @abstractmethod
    def scaled(self, values: Array) -> Array: ...

    def encode(self, column: pd.Series) -> tuple[Ids, Array]:
        """Row 1 with the scaled number; for a missing one, row 0 with x = 1."""
        values = numbers(column)
        present = ~np.isnan(values)
        return present.astype(np.intp), np.where(present, self.scaled(values), 1)


@dataclass(frozen=True)
class Scale(Number):
    """Standardises asinh((number - median) / spread): linear in the bulk, a log in the tails."""

    median: float
    spread: float
    mean: float
    std: float

    @classmethod
    def fit(cls, column: pd.Series) -> "Scale":
        values = numbers(column)
        values = values[~np.isnan(values)]
        if not len(values) or not np.ptp(values):
            return cls(0.0, 1.0, 0.0, 0.0)
        median = float(np.median(values))
        spread = 4 * float(np.median(np.abs(values - median)[values != median]))
        squashed = np.arcsinh((values - median) / spread)
        return cls(median, spread, float(squashed.mean()), float(squashed.std()))

    def scaled(self, values: Array) -> Array:
        squashed = np.arcsinh((values - self.median) / self.spread)
        return (squashed - self.mean) / self.std if self.std else np.zeros_like(values)


@dataclass(frozen=True)
class Quantiles(Number):
    """A number in the i-th of n quantiles becomes (i - 1) / (n - 1). Tied ones count as one."""

    edges: tuple[float, ...]  # the top of each quantile but the last

    @classmethod
    def fit(cls, column: pd.Series, n: int) -> "Quantiles":
        values = numbers(column)
        values = values[~np.isnan(values)]
        if not len(values):
            return cls(())
        edges = np.unique(np.quantile(values, np.arange(1, n) / n, method="inverted_cdf"))
        return cls(tuple(edges[edges < values.max()].tolist()))

    def scaled(self, values: Array) -> Array:
        return _quantile_of(values, self.edges) / max(len(self.edges), 1)


@dataclass(frozen=True)
class Bins:
    """A number as a category: the quantile that it falls in, which has an embedding of its own."""

    tops: tuple[float, ...]  # of each bin but the last

    @classmethod
    def fit(cls, column: pd.Series, n: int) -> "Bins":
        """Bins of about equal counts. A value that fills many leaves the rest to the others."""
        values = numbers(column)
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        share = counts.sum() / n
        for _ in range(n):
            share = np.minimum(counts, share).sum() / n
        size = max(share, FEWEST_IN_BIN)
        ends = np.minimum(counts, size).cumsum() // size
        is_top = (np.diff(ends, prepend=0) > 0) | np.append(counts[1:] >= size, False)
        return cls(tuple(distinct[:-1][is_top[:-1]].tolist()))

    @property
    def row_names(self) -> tuple[str, ...]:
        last = f"above {self.tops[-1]:.6g}" if self.tops else "(number)"
        return (UNKNOWN, *(f"up to {top:.6g}" for top in self.tops), last)

    def encode(self, column: pd.Series) -> tuple[Ids, Mask]:
        """Each cell's row, which is 0 for a missing number. No cell is unknown."""
        values = numbers(column)
        rows = np.where(np.isnan(values), 0, 1 + _quantile_of(values, self.tops))
        return rows, np.zeros(len(rows), dtype=bool)


def _quantile_of(values: Array, tops: tuple[float, ...]) -> Ids:
    # The tops are training values, and reading one from text may change its last digit.
    return np.searchsorted(tops + 1e-14 * np.abs(tops), values)
