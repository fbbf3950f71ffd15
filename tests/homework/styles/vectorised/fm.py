import numpy as np

from recsys_scratch.models.fm import SecondOrderCache


def second_order(e):
    pairs = e @ e.transpose(0, 2, 1)  # (B, S, S)
    return np.triu(pairs, k=1).sum(axis=(1, 2)), SecondOrderCache(e, e.sum(axis=1))


def second_order_backward(dy, cache):
    others = 1 - np.eye(cache.e.shape[1], dtype=cache.e.dtype)
    return np.einsum("b,ij,bjk->bik", dy, others, cache.e)
