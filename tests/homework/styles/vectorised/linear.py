import numpy as np

from recsys_scratch.nn.linear import LinearCache


def linear(x, W, b):
    with_ones = np.hstack([x, np.ones_like(x[:, :1])])
    return with_ones @ np.vstack([W, b]), LinearCache(x, W)


def linear_backward(dy, cache):
    dx = np.einsum("bh,dh->bd", dy, cache.W)
    dW = np.tensordot(cache.x, dy, axes=(0, 0))
    return dx, dW, np.ones(len(dy), dy.dtype) @ dy
