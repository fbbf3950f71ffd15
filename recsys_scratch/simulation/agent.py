"""What an agent is, and what the learning ones share."""

from abc import ABC, abstractmethod

import numpy as np

from ..nn.types import Array, Ids, Rng
from .news_site import LIST_LENGTH, Visits


class Agent(ABC):
    """Built as `Agent(rng, **settings)`. It observes a log, studies it, and then goes online."""

    def __init__(self, rng: Rng) -> None:
        self.rng = rng

    @abstractmethod
    def choose(self, visits: Visits) -> Ids:
        """Which candidates to show for each request.  -> (S, L)"""

    def observe(self, visits: Visits, shown: Ids, clicks: Array) -> None:  # noqa: B027
        """Take note of one tick, of the log or of its own."""

    def study(self) -> None:  # noqa: B027
        """Train offline, on what has been observed."""

    def update(self, tick: int) -> None:  # noqa: B027
        """Learn online, at the end of a tick."""


def best_first(scores: Array) -> Ids:
    return np.argsort(-scores, axis=1)


def epsilon_greedy(scores: Array, epsilon: float, rng: Rng) -> Ids:
    """The best candidates; but each slot has the chance ε of a random other one.  -> (S, L)"""
    order = best_first(scores)
    shown, rest = order[:, :LIST_LENGTH], order[:, LIST_LENGTH:]
    if not epsilon:
        return shown
    others = rng.permuted(rest, axis=1)[:, :LIST_LENGTH]
    return np.where(rng.random(shown.shape) < epsilon, others, shown)


class Replay:
    """The latest `capacity` records, each a row of several named arrays."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.written, self.arrays = capacity, 0, dict[str, Array]()

    def __len__(self) -> int:
        return min(self.written, self.capacity)

    def add(self, **records: Array) -> None:
        (n,) = set(map(len, records.values()))
        places = (self.written + np.arange(n)) % self.capacity
        for name, rows in records.items():
            if name not in self.arrays:
                self.arrays[name] = np.empty((self.capacity, *rows.shape[1:]), rows.dtype)
            self.arrays[name][places] = rows
        self.written += n

    def sample(self, n: int, rng: Rng) -> dict[str, Array]:
        places = rng.integers(len(self), size=n)
        return {name: array.take(places, axis=0) for name, array in self.arrays.items()}
