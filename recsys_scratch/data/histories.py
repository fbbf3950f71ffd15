"""Each row's history: its user's positive events at strictly earlier times."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..nn.types import Array, Ids, Mask
from .encoder import Encoder
from .features import Features, Histories, RaggedArray

TRAIN, VALID, TEST = range(3)
CALENDAR = 10_000  # smaller times may count steps, and then any later one makes sense


@dataclass(frozen=True)
class Events:
    """Sorted by user, time and item, so that any history is one stretch of these arrays."""

    users: Ids
    times: Array
    items: Ids
    parts: Ids  # TRAIN, VALID or TEST

    @classmethod
    def of(cls, users: Ids, times: Array, items: Ids, parts: Ids) -> "Events":
        order = np.lexsort((items, times, users))
        return cls(users[order], times[order], items[order], parts[order])

    def up_to(self, part: int) -> "Events":
        """What a row of this part may see. Training sees nothing that is held out."""
        if part not in self._visible:
            kept = self.parts <= part
            fewer = Events(self.users[kept], self.times[kept], self.items[kept], self.parts[kept])
            self._visible[part] = None if kept.all() else fewer
        return self._visible[part] or self

    @cached_property
    def _visible(self) -> dict[int, "Events | None"]:
        return {}

    def in_another_unit(self, times: Array) -> Mask:
        """Times that can't be on this calendar, such as milliseconds where these are seconds."""
        if not len(self._clock) or not CALENDAR < self._clock[0] > self._clock[-1] / 10:
            return np.zeros(len(times), dtype=bool)
        return (times < self._clock[0] / 10) | (times > self._clock[-1] * 10)

    @cached_property
    def _clock(self) -> Array:
        return np.unique(self.times)

    def _keys(self, users: Ids, times: Array) -> Ids:
        """One integer that sorts as (user, time) does."""
        return users.astype(np.int64) * (len(self._clock) + 1) + self._clock.searchsorted(times)

    @cached_property
    def _own_keys(self) -> Ids:
        return self._keys(self.users, self.times)

    def before(self, users: Ids, times: Array, limit: int) -> RaggedArray:
        """The items of each user's latest `limit` events before each time, oldest first."""
        ends = self._own_keys.searchsorted(self._keys(users, times))
        starts = np.maximum(self.users.searchsorted(users), ends - limit)
        return RaggedArray(self.items, starts, ends - starts)


def with_histories(
    rows: Features, spans: RaggedArray, encoder: Encoder, item_rows: Features
) -> Features:
    """Give each row its span of items: in order, or pooled as further multi-valued fields."""
    if encoder.ordered_history:
        return replace(rows, histories=Histories(spans, item_rows.only(encoder.layout.item_fields)))
    offsets, bags = encoder.layout.offsets, list(rows.bags)
    for field in encoder.echoed_fields:
        shift = offsets[rows.ids.shape[1] + len(bags)] - offsets[field]
        bags.append(replace(spans, values=item_rows.ids[spans.values, field] + shift))
    return replace(rows, bags=tuple(bags))
