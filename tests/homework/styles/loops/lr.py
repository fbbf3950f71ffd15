import numpy as np

from recsys_scratch.models.lr import FirstOrderCache


def first_order(wx, b):
    n_rows, n_slots, _ = wx.shape
    z = np.zeros(n_rows, wx.dtype)
    for row in range(n_rows):
        z[row] = b[0]
        for slot in range(n_slots):
            z[row] += wx[row, slot, 0]
    return z, FirstOrderCache(n_slots)


def first_order_backward(dz, cache):
    dwx, db = np.zeros((len(dz), cache.n_slots, 1), dz.dtype), np.zeros(1, dz.dtype)
    for row in range(len(dz)):
        db[0] += dz[row]
        for slot in range(cache.n_slots):
            dwx[row, slot, 0] = dz[row]
    return dwx, db
