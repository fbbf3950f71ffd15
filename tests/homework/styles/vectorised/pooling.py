import numpy as np

from recsys_scratch.nn.pooling import PoolCache


def pool(e, *, field_of_slot):
    y = np.zeros((field_of_slot.max() + 1, e.shape[0], e.shape[2]), e.dtype)
    np.add.at(y, field_of_slot, e.swapaxes(0, 1))
    return y.swapaxes(0, 1), PoolCache(field_of_slot)


def pool_backward(dy, cache):
    one_hot = np.eye(dy.shape[1], dtype=dy.dtype)[cache.field_of_slot]
    return np.einsum("sf,bfk->bsk", one_hot, dy)
