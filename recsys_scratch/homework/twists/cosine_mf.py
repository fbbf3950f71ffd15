"""Matrix factorisation by angle, so that a long vector can't win every user."""

import numpy as np

from recsys_scratch.nn.types import Array, Example, Rng


def cosine_mf(p: Array, q: Array, scale: Array) -> Array:
    """A learned scale times the cosine of each row's p and q.  (B, K), (B, K), (1,) -> (B,)"""
    lengths = np.linalg.norm(p, axis=1) * np.linalg.norm(q, axis=1)
    return scale * (p * q).sum(axis=1) / lengths


def cosine_mf_example(rng: Rng) -> Example:
    p, q = rng.normal(size=(2, 5, 3))
    return {"p": p, "q": q, "scale": rng.uniform(2, 4, size=1)}
