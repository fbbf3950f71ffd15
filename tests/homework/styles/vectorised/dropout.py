import numpy as np

from recsys_scratch.nn.dropout import DropoutCache


def dropout(x, *, keep, rate):
    return np.where(keep, x / (1 - rate), 0), DropoutCache(keep, rate)


def dropout_backward(dy, cache):
    return np.divide(dy, 1 - cache.rate, out=np.zeros_like(dy), where=cache.keep)
