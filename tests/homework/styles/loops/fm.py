from itertools import combinations

import numpy as np

from recsys_scratch.models.fm import SecondOrderCache


def second_order(e):
    n_rows, n_slots, size = e.shape
    y, s = np.zeros(n_rows, e.dtype), np.zeros((n_rows, size), e.dtype)
    for b in range(n_rows):
        for i in range(n_slots):
            s[b] += e[b, i]
            for j in range(i + 1, n_slots):
                y[b] += e[b, i] @ e[b, j]
    return y, SecondOrderCache(e, s)


def second_order_backward(dy, cache):
    e = cache.e
    de = np.zeros_like(e)
    for b in range(len(e)):
        for i, j in combinations(range(e.shape[1]), 2):
            de[b, i] += dy[b] * e[b, j]
            de[b, j] += dy[b] * e[b, i]
    return de
