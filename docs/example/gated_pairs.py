"""An FM in which each field has a learned gate between 0 and 1."""

import numpy as np


def gated_pairs(e, a):
    """Sum g_i g_j <e_i, e_j> over the pairs i < j, with g = σ(a).  (B, F, K), (F,) -> (B,)"""
    gated = e / (1 + np.exp(-a))[:, None]
    return np.triu(gated @ gated.transpose(0, 2, 1), k=1).sum(axis=(1, 2))


def gated_pairs_example(rng):
    return {"e": rng.normal(size=(5, 3, 4)), "a": rng.normal(size=3)}
