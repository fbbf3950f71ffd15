import numpy as np

from recsys_scratch.nn.linear import LinearCache


def matmul(left, right):
    product = np.zeros((left.shape[0], right.shape[1]), left.dtype)
    for i in range(left.shape[0]):
        for j in range(right.shape[1]):
            for k in range(left.shape[1]):
                product[i, j] += left[i, k] * right[k, j]
    return product


def linear(x, W, b):
    y = matmul(x, W)
    for row in y:
        row += b
    return y, LinearCache(x, W)


def linear_backward(dy, cache):
    x, W = cache
    db = np.zeros(W.shape[1], dy.dtype)
    for row in dy:
        db += row
    return matmul(dy, W.T), matmul(x.T, dy), db
