"""Working with a few rows of a large table, at a cost that ignores the table's size."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .fast import sum_by_row, unique
from .types import Array, Ids


class Lookup:
    """The ids that a batch reads, and the distinct rows among them: `rows[positions] == ids`.

    Every table of a model is read with the same Lookup, so a step finds those rows once.
    """

    def __init__(self, ids: Ids) -> None:
        self.ids = np.asarray(ids, dtype=np.intp)

    @cached_property
    def _distinct(self) -> tuple[Ids, Ids]:
        rows, positions = unique(self.ids.ravel())
        return rows, positions.reshape(self.ids.shape)

    @property
    def rows(self) -> Ids:
        """The distinct ids, ascending."""
        return self._distinct[0]

    @property
    def positions(self) -> Ids:
        """Where each id stands in `rows`; shaped like `ids`."""
        return self._distinct[1]

    @cached_property
    def counts(self) -> Ids:
        """How often each of `rows` is read."""
        return np.bincount(self.positions.ravel())


class RowGrad(NamedTuple):
    """A table's gradient that is zero outside `rows`, which are distinct."""

    rows: Ids  # (R,)
    values: Array  # (R, K)

    def dense(self, n_rows: int) -> Array:
        full = np.zeros((n_rows, self.values.shape[1]), self.values.dtype)
        full[self.rows] = self.values
        return full

    def plus(self, other: "RowGrad") -> "RowGrad":
        if other.rows is self.rows or np.array_equal(other.rows, self.rows):
            return RowGrad(self.rows, self.values + other.values)
        both = Lookup(np.concatenate([self.rows, other.rows]))
        values = np.concatenate([self.values, other.values])
        return RowGrad(both.rows, sum_by_row(values, both.positions, len(both.rows)))


def concatenated_ranges(starts: Ids, lengths: Ids) -> tuple[Ids, Ids]:
    """For each entry of the ranges, one after another: which range it is in, and its index."""
    which = np.arange(len(starts)).repeat(lengths.astype(np.intp))
    return which, np.arange(len(which)) + (starts + lengths - lengths.cumsum())[which]
