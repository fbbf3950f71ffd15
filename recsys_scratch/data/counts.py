"""Count features: how often and how lately a row's user has met its item and its categories.

They come from the same events as histories do, so a row never counts itself or its future.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..nn.types import Array, Ids
from .features import Features, RaggedArray

if TYPE_CHECKING:
    from .encoder import Encoder
    from .histories import Events

FEWEST = np.array([0, 1, 2, 3, 4, 6, 9, 14, 22, 35, 60, 100, 200])  # in each band of counts
HALVINGS = 14  # bands of recency, each half as long ago as the one before


@dataclass(frozen=True)
class Bands:
    """Names the rows of a count feature's field."""

    row_names: tuple[str, ...]


OFTEN = Bands(("(unknown)", *(f"from {n}" for n in FEWEST)))
LATELY = Bands(("(unknown)", "never", *(f"1/{2**n} of the span ago" for n in range(HALVINGS))))


class EventCounts:
    """The events, sorted once for each counted field by user and that field's value."""

    def __init__(self, events: "Events", item_rows: Features, encoder: "Encoder") -> None:
        self.fields, self.n_rows = encoder.counted_fields, encoder.layout.n_rows
        self.offsets = encoder.layout.offsets[-2 * len(self.fields) :].reshape(-1, 2)
        trained = events.up_to(0).times
        self.span = np.ptp(trained) if len(trained) else 0
        self.latest, self.pairs, self.events = events.times.max(initial=0), [], []
        for field in self.fields:
            keys = self._keys(events.users, item_rows.ids[events.items, field])
            pairs, numbered = np.unique(keys, return_inverse=True)
            self.pairs.append(np.append(pairs, np.iinfo(np.int64).max))
            self.events.append(events.of(numbered, events.times, events.items, events.parts))

    def _keys(self, users: Ids, values: Ids) -> Ids:
        return users.astype(np.int64) * self.n_rows + values

    def with_counts(self, rows: Features, kept_bags: int) -> Features:
        """The rows with their first `kept_bags` lists, and then a list of one for each feature."""
        assert rows.moments
        (users, times, part), bags = rows.moments, list(rows.bags[:kept_bags])
        now, places = np.where(np.isinf(times), self.latest, times), np.arange(len(rows))
        for field, pairs, events, offsets in zip(
            self.fields, self.pairs, self.events, self.offsets, strict=True
        ):
            keys, events = self._keys(users, rows.ids[:, field]), events.up_to(part)
            found = pairs.searchsorted(keys)
            earlier = events.before(found, times, len(events.times))
            n = np.where(pairs[found] == keys, earlier.lengths, 0)
            last = np.zeros(len(rows))
            last[n > 0] = events.times[(earlier.starts + n - 1)[n > 0]]
            bands = FEWEST.searchsorted(n, side="right"), np.where(n, 2 + self._band(now - last), 1)
            for band, offset in zip(bands, offsets, strict=True):
                bags.append(RaggedArray(band + offset, places, np.ones_like(places)))
        return replace(rows, bags=tuple(bags))

    def _band(self, ago: Array) -> Ids:
        fraction = (ago / (self.span or 1)).clip(2.0 ** (1 - HALVINGS), 1)
        return (-np.log2(fraction)).astype(np.intp)
