"""Encoded rows in plain arrays, which every side starts from."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Rows:
    x: np.ndarray  # (rows, F): each field's ids, from 0; or for requests, (rows, C, features)
    y: np.ndarray
    past: np.ndarray | None = None  # (rows, T): numbers of `Workload.items`, oldest first
    lengths: np.ndarray | None = None  # of the histories

    def __len__(self) -> int:
        return len(self.y)


@dataclass(frozen=True)
class Workload:
    sizes: tuple[int, ...]  # of the fields; or for requests, a state's and a candidate's widths
    train: Rows
    test: Rows
    item_fields: tuple[int, ...] = ()
    items: np.ndarray | None = None  # (items, item fields): each item's ids

    def padded(self, rows: Rows, negatives: bool = False) -> np.ndarray:
        """The histories' ids, with 0 after their ends.  -> (rows, T, item fields)"""
        drawn = np.random.default_rng(0).integers(len(self.items), size=rows.past.shape)
        filled = np.arange(rows.past.shape[1]) < rows.lengths[:, None]
        return self.items[drawn if negatives else rows.past] * filled[:, :, None]


class Side(Protocol):
    """One implementation of a model, built from a Case and its Workload."""

    def run_epoch(self) -> None: ...

    def predict(self) -> np.ndarray:
        """Scores for the test rows."""
