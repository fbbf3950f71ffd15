"""Histories of different lengths, packed so that no padding is stored or computed.

The N events of a batch stand in one array: every history's first event, then every second event,
and so on. Within a step, longer histories come first, so those still running are always a prefix.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from .types import Array, Ids, Mask


class PackedSequence:
    """Where each of the N packed events belongs, given the B histories' lengths."""

    def __init__(self, lengths: Ids) -> None:
        self.lengths = np.asarray(lengths)
        self.longest_first = np.argsort(-self.lengths, kind="stable")  # (B,)
        running = np.arange(self.lengths.max(initial=0))[:, None] < self.lengths[self.longest_first]
        self.times, places = np.nonzero(running)  # (N,): each event's step, from 0
        self.rows = self.longest_first[places]  # (N,): the row whose history it is in
        self.sizes = running.sum(axis=1)  # (T,): how many histories have each step

    @property
    def n_rows(self) -> int:
        return len(self.lengths)

    @cached_property
    def slices(self) -> list[slice]:
        """The events of each step."""
        return [slice(*ends) for ends in pairwise([0, *self.sizes.cumsum().tolist()])]

    def sum(self, values: Array) -> Array:
        """The sum over each row's events.  (N, ...) -> (B, ...)"""
        total = np.zeros((self.n_rows, *values.shape[1:]), values.dtype)
        for step in self.slices:
            total[: step.stop - step.start] += values[step]
        return total.take(self.longest_first.argsort(), axis=0)

    @cached_property
    def transitions(self) -> tuple[Ids, Ids]:
        """The events that have a next one in their history, and those next ones."""
        (later,) = np.nonzero(self.times)
        return later - self.sizes[self.times[later] - 1], later

    @cached_property
    def is_last(self) -> Mask:
        """Whether each event ends its history."""
        return self.times == self.lengths[self.rows] - 1
