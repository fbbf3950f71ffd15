import numpy as np

from recsys_scratch.nn.pooling import PoolCache


def pool(e, *, field_of_slot):
    y = np.zeros((e.shape[0], max(field_of_slot) + 1, e.shape[2]), e.dtype)
    for slot, field in enumerate(field_of_slot):
        y[:, field] += e[:, slot]
    return y, PoolCache(field_of_slot)


def pool_backward(dy, cache):
    de = np.zeros((dy.shape[0], len(cache.field_of_slot), dy.shape[2]), dy.dtype)
    for b in range(len(dy)):
        for slot, field in enumerate(cache.field_of_slot):
            de[b, slot] = dy[b, field]
    return de
