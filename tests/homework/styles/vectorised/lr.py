import numpy as np

from recsys_scratch.models.lr import FirstOrderCache


def first_order(wx, b):
    n_slots = wx.shape[1]
    return wx.squeeze(axis=2) @ np.ones(n_slots, wx.dtype) + b, FirstOrderCache(n_slots)


def first_order_backward(dz, cache):
    dwx = np.broadcast_to(dz.reshape(-1, 1, 1), (len(dz), cache.n_slots, 1))
    return dwx, np.atleast_1d(np.sum(dz))
