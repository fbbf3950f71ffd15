"""Cutting row numbers into batches."""

import numpy as np

from ..nn.types import Ids, Rng


def ordered_parts(n: int, size: int) -> list[Ids]:
    return [np.arange(start, min(start + size, n)) for start in range(0, n, size)]


def shuffled_parts(n: int, size: int, rng: Rng) -> list[Ids]:
    """In a random order, and of nearly equal size."""
    n_parts = -(-n // size)
    if size > 1:  # never leave one row alone, which batch norm can't standardise
        n_parts = min(n_parts, n // 2)
    return np.array_split(rng.permutation(n), max(1, n_parts))


def grouped_parts(groups: Ids, size: int, rng: Rng | None = None) -> list[Ids]:
    """Each part holds all the rows of up to `size` groups: at random, or without `rng` in order."""
    present = np.flatnonzero(np.bincount(groups))
    if not len(present):
        return []
    n_parts = -(-len(present) // size)
    key_type = np.min_scalar_type(n_parts) if n_parts < 2**16 else np.intp  # small keys sort faster
    part_of_group = np.zeros(present[-1] + 1, key_type)
    dealt = np.arange(len(present), dtype=np.int64) * n_parts // len(present)
    part_of_group[rng.permutation(present) if rng else present] = dealt
    parts = part_of_group[groups]
    return np.split(np.argsort(parts, kind="stable"), np.bincount(parts).cumsum()[:-1])
