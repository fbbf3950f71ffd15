"""Pooling a multi-valued field by a smooth maximum, in place of the mean."""

import numpy as np

from recsys_scratch.nn.types import Array, Example, Mask, Rng


def smooth_max(e: Array, *, filled: Mask) -> Array:
    """log Σ exp(e) over each row's filled slots.  (B, L, K), (B, L) -> (B, K)"""
    return np.log((np.exp(e) * filled[:, :, None]).sum(axis=1))


def smooth_max_example(rng: Rng) -> Example:
    lengths = rng.permutation([1, 2, 2, 3, 4])
    return {"e": rng.normal(size=(5, 4, 3)), "filled": np.arange(4) < lengths[:, None]}
