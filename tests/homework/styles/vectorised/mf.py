import numpy as np

from recsys_scratch.models.mf import DotCache


def dot(p, q):
    return (p[:, None, :] @ q[:, :, None]).ravel(), DotCache(p, q)


def dot_backward(dy, cache):
    dp, dq = np.einsum("b,nbk->nbk", dy, np.stack([cache.q, cache.p]))
    return dp, dq
