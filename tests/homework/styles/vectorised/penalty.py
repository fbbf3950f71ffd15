import numpy as np

from recsys_scratch.nn.penalty import L2Cache


def l2_penalty(w, *, strength):
    lengths = np.linalg.norm(w, axis=1, keepdims=True)
    return np.sum(strength * lengths**2) / 2, L2Cache(w, strength)


def l2_penalty_backward(dloss, cache):
    w, strength = cache
    strengths = np.broadcast_to(strength, w.shape).astype(w.dtype)
    return dloss * np.einsum("rk,rk->rk", strengths, w)
