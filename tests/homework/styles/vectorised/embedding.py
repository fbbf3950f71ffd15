import numpy as np

from recsys_scratch.nn.embedding import EmbeddingCache, WeighCache
from recsys_scratch.nn.rows import RowGrad


def embedding(table, lookup):
    one_hot = np.eye(len(lookup.rows), dtype=table.dtype)[lookup.positions]
    return one_hot @ table[lookup.rows], EmbeddingCache(lookup)


def embedding_backward(dv, cache):
    rows, inverse = np.unique(cache.lookup.ids.ravel(), return_inverse=True)
    values = np.zeros((len(rows), dv.shape[-1]), dv.dtype)
    np.add.at(values, inverse, dv.reshape(len(inverse), -1))
    return RowGrad(rows, values)


def weigh(v, x):
    return np.einsum("bsk,bs->bsk", v, x), WeighCache(v, x)


def weigh_backward(de, cache):
    v, x = cache
    return (de.T * x.T).T, (de[:, :, None, :] @ v[:, :, :, None])[:, :, 0, 0]
