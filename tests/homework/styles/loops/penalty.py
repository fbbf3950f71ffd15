import numpy as np

from recsys_scratch.nn.penalty import L2Cache


def strength_of(row, strength):
    return strength if np.ndim(strength) == 0 else strength[row, 0]


def l2_penalty(w, *, strength):
    total = 0.0
    for row, k in np.ndindex(w.shape):
        total += strength_of(row, strength) * w[row, k] ** 2 / 2
    return total, L2Cache(w, strength)


def l2_penalty_backward(dloss, cache):
    dw = cache.w.copy()
    for row in range(len(dw)):
        dw[row] *= dloss * strength_of(row, cache.strength)
    return dw
