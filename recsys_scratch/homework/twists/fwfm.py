"""A field-weighted FM: some pairs of fields matter more than others."""

import numpy as np

from recsys_scratch.nn.types import Array, Example, Rng


def fwfm(e: Array, R: Array) -> Array:
    """Sum R[i, j] <e_i, e_j> over the pairs of fields i < j.  (B, F, K), (F, F) -> (B,)"""
    products = e @ e.transpose(0, 2, 1)  # (B, F, F)
    return (np.triu(R, k=1) * products).sum(axis=(1, 2))


def fwfm_example(rng: Rng) -> Example:
    return {"e": rng.normal(size=(5, 3, 4)), "R": rng.normal(size=(3, 3))}
