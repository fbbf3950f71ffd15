"""A sparse matrix of ratings, from which a few rows at a time are made dense."""

import numpy as np

from .parameter import Buffer, Layer
from .rows import Lookup, concatenated_ranges
from .types import Array, Ids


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

    def dense(self, rows: Ids) -> tuple[Array, Ids]:
        """These rows, in the C columns where any has a value.  (G,) -> (G, C), (C,)"""
        starts = self.starts.value[rows]
        row_of_cell, cells = concatenated_ranges(starts, self.starts.value[rows + 1] - starts)
        columns = Lookup(self.columns.value[cells])
        block = np.zeros((len(rows), len(columns.rows)), self.values.value.dtype)
        block[row_of_cell, columns.positions] = self.values.value[cells]
        return block, columns.rows
