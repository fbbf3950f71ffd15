"""Encoded rows, stored compactly, and their conversion to a model's batch."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..nn.batch import PADDING, Batch, UserHistory
from ..nn.rows import Lookup
from ..nn.sequences import PackedSequence
from ..nn.types import Array, Ids, Rng


@dataclass(frozen=True)
class RaggedArray:
    """A multi-valued column: row r holds `values[starts[r] : starts[r] + lengths[r]]`."""

    values: Ids
    starts: Ids
    lengths: Ids
    x: Array | None = None  # like values; None gives each the weight 1/length

    def take(self, rows: Ids) -> "RaggedArray":
        return RaggedArray(self.values, self.starts.take(rows), self.lengths.take(rows), self.x)

    def padded(self) -> tuple[Ids, Array]:
        """Ids and their weights, padded to the longest row.  -> (B, L), (B, L)"""
        lengths = self.lengths[:, None]
        steps = np.arange(lengths.max(initial=1))
        filled = steps < lengths
        ids = np.full(filled.shape, PADDING)
        places = (self.starts[:, None] + steps)[filled]
        ids[filled], x = self.values[places], filled / np.maximum(lengths, 1).astype(np.float32)
        if self.x is not None:
            x[filled] = self.x[places]
        return ids, x


@dataclass(frozen=True)
class Histories:
    """Each row's earlier items, oldest first."""

    spans: RaggedArray  # of items, numbered by the catalogue
    items: "Features"  # each item's own fields

    def batch(self, rng: Rng | None) -> UserHistory:
        packed = PackedSequence(self.spans.lengths)
        events = self.spans.values[self.spans.starts[packed.rows] + packed.times]
        if rng:
            events = np.append(events, _negatives(events, len(self.items), packed.n_rows, rng))
        distinct, n = Lookup(events), len(packed.rows)
        items, places = self.items.take(distinct.rows).batch(), distinct.positions
        return UserHistory(items, places[:n], packed, places[n:] if rng else None)


def _negatives(events: Ids, n_items: int, n_drawn: int, rng: Rng) -> Ids:
    """Another item for each event. They come from one uniform draw, so few need embedding."""
    drawn = rng.integers(n_items, size=n_drawn)[rng.integers(n_drawn, size=len(events))]
    (same,) = np.nonzero(drawn == events)
    drawn[same] = (events[same] + rng.integers(1, max(2, n_items), size=len(same))) % n_items
    return drawn


class Moments(NamedTuple):
    """Whose rows they are and when, so that their counts can be made again for another item."""

    users: Ids
    times: Array
    part: int  # the latest part of the split whose events they may see


@dataclass(frozen=True)
class Features:
    """The single-valued fields side by side, then the multi-valued ones."""

    ids: Ids  # (rows, single-valued fields)
    x: Array | None  # like ids; None when no field is numeric
    bags: tuple[RaggedArray, ...]
    histories: Histories | None = None
    moments: Moments | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def longest_row(self) -> int:
        """The one with the most values in its lists and its history."""
        ragged = [*self.bags, *([self.histories.spans] if self.histories else [])]
        return int(np.argmax(sum(column.lengths for column in ragged)))

    def take(self, rows: Ids) -> "Features":
        x = None if self.x is None else self.x.take(rows, axis=0)
        bags, past = tuple(bag.take(rows) for bag in self.bags), self.histories
        past = past and Histories(past.spans.take(rows), past.items)
        when = self.moments and Moments(
            self.moments.users[rows], self.moments.times[rows], self.moments.part
        )
        return Features(self.ids.take(rows, axis=0), x, bags, past, when)

    def only(self, fields: Ids) -> "Features":
        n_single = self.ids.shape[1]
        singles = fields[fields < n_single]
        bags = tuple(self.bags[field - n_single] for field in fields[fields >= n_single])
        return Features(self.ids[:, singles], None if self.x is None else self.x[:, singles], bags)

    def replacing(self, fields: Ids, other: "Features") -> "Features":
        """These rows with the given fields taken from `other`, row for row."""
        taken = np.zeros(self.ids.shape[1] + len(self.bags), dtype=bool)
        taken[fields] = True
        singles, multis = taken[: self.ids.shape[1]], taken[self.ids.shape[1] :]
        x = None if self.x is None or other.x is None else np.where(singles, other.x, self.x)
        bags = tuple((other if take else self).bags[i] for i, take in enumerate(multis))
        return replace(self, ids=np.where(singles, other.ids, self.ids), x=x, bags=bags)

    def batch(self, labels: Array | None = None, rng: Rng | None = None) -> Batch:
        """With `rng`, each event of a history gets a negative sample."""
        history = self.histories.batch(rng) if self.histories else None
        if not self.bags:
            return Batch(self.ids, self.x, None, labels, history)
        x = np.ones(self.ids.shape, np.float32) if self.x is None else self.x
        bag_ids, bag_x = zip(*(bag.padded() for bag in self.bags), strict=True)
        widths = [1] * self.ids.shape[1] + [ids.shape[1] for ids in bag_ids]
        field_of_slot = np.arange(len(widths)).repeat(widths)
        ids = np.hstack([self.ids, *bag_ids])
        return Batch(ids, np.hstack([x, *bag_x]), field_of_slot, labels, history)
