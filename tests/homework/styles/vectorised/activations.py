import numpy as np

from recsys_scratch.nn.activations import ActivationCache


def relu(x):
    y = (x + np.abs(x)) / 2
    return y, ActivationCache(y)


def relu_backward(dy, cache):
    return np.where(cache.y == 0, 0, dy)


def sigmoid(x):
    y = 0.5 * (1 + np.tanh(x / 2))
    return y, ActivationCache(y)


def sigmoid_backward(dy, cache):
    return dy * (0.25 - (cache.y - 0.5) ** 2)


def tanh(x):
    shrunk = np.expm1(-2 * np.abs(x))
    y = -np.sign(x) * shrunk / (2 + shrunk)
    return y, ActivationCache(y)


def tanh_backward(dy, cache):
    return (1 - cache.y) * (1 + cache.y) * dy
