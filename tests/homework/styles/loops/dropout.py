import numpy as np

from recsys_scratch.nn.dropout import DropoutCache


def thin_out(values, keep, rate):
    result = values.copy()
    for index in np.ndindex(values.shape):
        if keep[index]:
            result[index] /= 1 - rate
        else:
            result[index] = 0
    return result


def dropout(x, *, keep, rate):
    return thin_out(x, keep, rate), DropoutCache(keep, rate)


def dropout_backward(dy, cache):
    return thin_out(dy, cache.keep, cache.rate)
