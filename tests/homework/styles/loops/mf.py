import numpy as np

from recsys_scratch.models.mf import DotCache


def dot(p, q):
    y = np.zeros(len(p), p.dtype)
    for b, k in np.ndindex(p.shape):
        y[b] += p[b, k] * q[b, k]
    return y, DotCache(p, q)


def dot_backward(dy, cache):
    dp, dq = cache.q.copy(), cache.p.copy()
    for b in range(len(dy)):
        dp[b] *= dy[b]
        dq[b] *= dy[b]
    return dp, dq
