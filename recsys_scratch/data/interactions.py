"""Which user has interacted with which item, and sampling from their unseen items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..nn.rows import concatenated_ranges
from ..nn.types import Ids, Mask, Rng

NO_ITEM = -1


@dataclass(frozen=True)
class Interactions:
    """A set of (user, item) pairs, each stored as the one number user * n_items + item."""

    keys: Ids  # ascending, without repeats
    n_items: int

    @classmethod
    def empty(cls, n_items: int) -> "Interactions":
        return cls(np.empty(0, np.int64), n_items)

    @classmethod
    def of(cls, users: Ids, items: Ids, n_items: int) -> "Interactions":
        return cls.empty(n_items).plus(users, items)

    def plus(self, users: Ids, items: Ids) -> "Interactions":
        keys = np.sort(np.append(self.keys, (self._first_key(users) + items)[items != NO_ITEM]))
        return Interactions(keys[np.diff(keys, prepend=-1) > 0], self.n_items)

    def pairs(self) -> tuple[Ids, Ids]:
        users, items = np.divmod(self.keys, self.n_items)
        return users.astype(np.intp), items.astype(np.intp)

    def contains(self, users: Ids, items: Ids) -> Mask:
        return np.isin(self._first_key(users) + items, self.keys) & (items != NO_ITEM)

    def items_of(self, user: int) -> Ids:
        start, end = self._start(np.array([user, user + 1]))
        return self.keys[start:end] % self.n_items

    def of_users(self, users: Ids) -> tuple[Ids, Ids]:
        """The pairs of some users, as (place in `users`, item)."""
        starts = self._start(users)
        places, indices = concatenated_ranges(starts, self._start(users + 1) - starts)
        return places, self.keys[indices] % self.n_items

    def without(self, other: "Interactions") -> "Interactions":
        return Interactions(np.setdiff1d(self.keys, other.keys, assume_unique=True), self.n_items)

    def sample_unseen(self, users: Ids, n: int, rng: Rng) -> Ids:
        """n independent, uniform draws of an unseen item for each user.  (R,) -> (R, n)

        Nothing is rejected and drawn again. A user who has seen everything gets NO_ITEM.
        """
        n_unseen = self._n_unseen(users)[:, None]
        draws = rng.integers(np.maximum(n_unseen, 1), size=(len(users), n))
        return self._nth_unseen(users, np.where(n_unseen > 0, draws, NO_ITEM))

    def sample_distinct_unseen(self, users: Ids, n: int, rng: Rng) -> Ids:
        """n different unseen items for each user, filled up with NO_ITEM.  (R,) -> (R, n)"""
        draws = np.full((len(users), n), NO_ITEM)
        for row, n_unseen in zip(draws, self._n_unseen(users), strict=True):
            row[:n_unseen] = rng.choice(n_unseen, min(n, n_unseen), replace=False)
        return self._nth_unseen(users, draws)

    def _first_key(self, users: Ids) -> Ids:
        return users.astype(np.int64) * self.n_items

    def _start(self, users: Ids) -> Ids:
        return self.keys.searchsorted(self._first_key(users))

    def _n_unseen(self, users: Ids) -> Ids:
        return self.n_items - (self._start(users + 1) - self._start(users))

    @cached_property
    def _gaps_below(self) -> Ids:
        """How many smaller numbers are absent from the set, for each key."""
        return self.keys - np.arange(len(self.keys))

    def _nth_unseen(self, users: Ids, nth: Ids) -> Ids:
        # The g-th absent number is g, plus one for each key that has at most g gaps below it.
        first_key = self._first_key(users)[:, None]
        gap = first_key - self._start(users)[:, None] + nth
        items = gap + self._gaps_below.searchsorted(gap, side="right") - first_key
        return np.where(nth == NO_ITEM, NO_ITEM, items).astype(np.intp)
