import numpy as np

from recsys_scratch.nn.embedding import EmbeddingCache, WeighCache
from recsys_scratch.nn.rows import RowGrad


def embedding(table, lookup):
    n_rows, n_slots = lookup.ids.shape
    v = np.zeros((n_rows, n_slots, table.shape[1]), table.dtype)
    for b in range(n_rows):
        for s in range(n_slots):
            v[b, s] = table[lookup.ids[b, s]]
    return v, EmbeddingCache(lookup)


def embedding_backward(dv, cache):
    totals = {}
    for place, row in np.ndenumerate(cache.lookup.ids):
        if row in totals:
            totals[row] += dv[place]
        else:
            totals[row] = dv[place].copy()
    rows = sorted(totals)
    return RowGrad(np.array(rows), np.array([totals[row] for row in rows]))


def weigh(v, x):
    e = v.copy()
    for b, s in np.ndindex(x.shape):
        e[b, s] *= x[b, s]
    return e, WeighCache(v, x)


def weigh_backward(de, cache):
    v, x = cache
    dv, dx = np.zeros_like(v), np.zeros_like(x)
    for b, s, k in np.ndindex(v.shape):
        dv[b, s, k] = de[b, s, k] * x[b, s]
        dx[b, s] += de[b, s, k] * v[b, s, k]
    return dv, dx
