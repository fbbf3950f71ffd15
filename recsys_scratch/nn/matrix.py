"""A sparse matrix of ratings, from which a few rows at a time are made dense."""

from collections.abc import Iterator

import numpy as np

from .parameter import Buffer, Layer
from .rows import Lookup, concatenated_ranges
from .types import Array, Ids

BLOCK_CELLS, BLOCK_ROWS = 2**14, 256


class SparseMatrix(Layer):
    """Row r has `values[starts[r] : starts[r + 1]]`, in those places of `columns`."""

    def __init__(self, n_rows: int) -> None:
        self.starts = Buffer(np.zeros(n_rows + 1), np.int64)
        self.columns, self.values = Buffer([], np.int64), Buffer([])

    def fill(self, rows: Ids, columns: Ids, values: Array) -> None:
        """Set the observed cells. One that is given several times takes its mean."""
        width = int(columns.max()) + 1
        cells, which = np.unique(rows.astype(np.int64) * width + columns, return_inverse=True)
        row_starts = np.arange(len(self.starts.value), dtype=np.int64) * width
        self.starts.value[...] = cells.searchsorted(row_starts)
        self.columns.value = cells % width
        self.values.value = (np.bincount(which, values) / np.bincount(which)).astype(np.float32)

    def _places(self, rows: Ids) -> tuple[Ids, Ids]:
        starts = self.starts.value[rows]
        return concatenated_ranges(starts, self.starts.value[rows + 1] - starts)

    def cells(self, rows: Ids) -> tuple[Ids, Ids]:
        """For each observed cell of these rows: its row's place among them, and its column."""
        row_of_cell, cells = self._places(rows)
        return row_of_cell, self.columns.value[cells]

    def rows_by_length(self) -> Iterator[tuple[Ids, Ids]]:
        """Some B rows that have L cells each, and their columns.  -> (B,), (B, L), in turn"""
        lengths = np.diff(self.starts.value)
        order = np.argsort(lengths, kind="stable")
        for alike in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
            if length := int(lengths[alike[0]]):
                for rows in np.array_split(
                    alike, min(len(alike), 1 + len(alike) * length // BLOCK_CELLS)
                ):
                    yield rows, self.cells(rows)[1].reshape(len(rows), length)

    def gram(self, n_columns: int) -> Array:
        """XᵀX, from a few dense rows at a time."""
        total, rows = (
            np.zeros((n_columns, n_columns), np.float32),
            np.arange(len(self.starts.value) - 1),
        )
        for some in np.array_split(rows, 1 + len(rows) // BLOCK_ROWS):
            block, columns = self.dense(some)
            total[np.ix_(columns, columns)] += block.T @ block
        return total

    def dense(self, rows: Ids) -> tuple[Array, Ids]:
        """These rows, in the C columns where any has a value.  (G,) -> (G, C), (C,)"""
        row_of_cell, cells = self._places(rows)
        columns = Lookup(self.columns.value[cells])
        block = np.zeros((len(rows), len(columns.rows)), self.values.value.dtype)
        block[row_of_cell, columns.positions] = self.values.value[cells]
        return block, columns.rows
