"""Encoded rows, stored compactly, and their conversion to a model's batch."""

from dataclasses import dataclass

import numpy as np

from ..nn.batch import PADDING, Batch
from ..nn.types import Array, Ids


@dataclass(frozen=True)
class Bags:
    """A multi-valued column: row r holds `values[starts[r] : starts[r] + lengths[r]]`."""

    values: Ids
    starts: Ids
    lengths: Ids

    def take(self, rows: Ids) -> "Bags":
        return Bags(self.values, self.starts.take(rows), self.lengths.take(rows))

    def padded(self) -> tuple[Ids, Array]:
        """Ids and their weights, 1/length each, padded to the longest row.  -> (B, L), (B, L)"""
        lengths = self.lengths[:, None]
        steps = np.arange(lengths.max(initial=1))
        filled = steps < lengths
        ids = np.full(filled.shape, PADDING)
        ids[filled] = self.values[(self.starts[:, None] + steps)[filled]]
        return ids, filled / np.maximum(lengths, 1).astype(np.float32)


@dataclass(frozen=True)
class Features:
    """The single-valued fields side by side, then the multi-valued ones."""

    ids: Ids  # (rows, single-valued fields)
    x: Array | None  # like ids; None when no field is numeric
    bags: tuple[Bags, ...]

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Ids) -> "Features":
        x = None if self.x is None else self.x.take(rows, axis=0)
        return Features(self.ids.take(rows, axis=0), x, tuple(bag.take(rows) for bag in self.bags))

    def replacing(self, fields: Ids, other: "Features") -> "Features":
        """These rows with the given fields taken from `other`, row for row."""
        taken = np.zeros(self.ids.shape[1] + len(self.bags), dtype=bool)
        taken[fields] = True
        singles, multis = taken[: self.ids.shape[1]], taken[self.ids.shape[1] :]
        x = None if self.x is None or other.x is None else np.where(singles, other.x, self.x)
        bags = tuple((other if take else self).bags[i] for i, take in enumerate(multis))
        return Features(np.where(singles, other.ids, self.ids), x, bags)

    def batch(self) -> Batch:
        if not self.bags:
            return Batch(self.ids, self.x)
        x = np.ones(self.ids.shape, np.float32) if self.x is None else self.x
        bag_ids, bag_x = zip(*(bag.padded() for bag in self.bags), strict=True)
        widths = [1] * self.ids.shape[1] + [ids.shape[1] for ids in bag_ids]
        field_of_slot = np.arange(len(widths)).repeat(widths)
        return Batch(np.hstack([self.ids, *bag_ids]), np.hstack([x, *bag_x]), field_of_slot)
