"""Batch normalisation."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .parameter import Buffer, Layer, Mode, Parameter
from .types import Array, Example, Rng

EPSILON = 1e-5
MOMENTUM = 0.1  # the weight of each new batch in the running statistics


class BatchNormCache(NamedTuple):
    x_hat: Array  # (B, H), x standardised
    gamma: Array  # (H,)
    mean: Array  # (H,)
    variance: Array  # (H,), without EPSILON


def batch_norm(x: Array, gamma: Array, beta: Array) -> tuple[Array, BatchNormCache]:
    """Standardise each column over the batch, then scale and shift it.  (B, H) -> (B, H)"""
    # BEGIN SOLUTION
    mean, variance = x.mean(axis=0), x.var(axis=0)  # eq. 2.20
    x_hat = (x - mean) / np.sqrt(variance + EPSILON)  # eq. 2.21
    y = gamma * x_hat + beta  # eq. 2.21
    return y, BatchNormCache(x_hat, gamma, mean, variance)
    # END SOLUTION


def batch_norm_backward(dy: Array, cache: BatchNormCache) -> tuple[Array, Array, Array]:
    """Gradients of x, gamma and beta.  (B, H) -> (B, H), (H,), (H,)"""
    x_hat, gamma, _, variance = cache
    # BEGIN SOLUTION
    dbeta = dy.sum(axis=0)  # eq. 2.22
    dgamma = (dy * x_hat).sum(axis=0)  # eq. 2.22
    B, r = len(dy), np.sqrt(variance + EPSILON)
    dx = gamma / r * (dy - dbeta / B - x_hat * dgamma / B)  # eq. 2.26
    return dx, dgamma, dbeta
    # END SOLUTION


def batch_norm_example(rng: Rng) -> Example:
    x = rng.normal(1, [2, 1, 0.5, 0.01], size=(5, 4))  # in the last column EPSILON matters
    return {"x": x, "gamma": rng.normal(size=4), "beta": rng.normal(size=4)}


class RunningStatistics(Layer):
    """A layer that keeps running averages of its batches' statistics."""

    def __init__(self, width: int) -> None:
        self.mean = Buffer(np.zeros(width))
        self.variance = Buffer(np.ones(width))
        self.batches_seen = Buffer([0])

    def track(self, mean: Array, variance: Array, n: int) -> None:
        # The first batches are averaged evenly, so the arbitrary start leaves no trace.
        self.batches_seen.value += 1
        weight = np.maximum(MOMENTUM, 1 / self.batches_seen.value)
        unbiased = variance * (n / (n - 1))
        self.mean.value += weight * (mean - self.mean.value)  # eq. 2.27
        self.variance.value += weight * (unbiased - self.variance.value)  # eq. 2.27


class BatchNorm(RunningStatistics):
    """Trains on the batch's statistics, and predicts with their running averages."""

    def __init__(self, width: int) -> None:
        self.gamma = Parameter(np.ones(width))
        self.beta = Parameter(np.zeros(width))
        super().__init__(width)

    def forward(self, x: Array, mode: Mode) -> tuple[Array, BatchNormCache | None]:
        gamma, beta = self.gamma.value, self.beta.value
        if not mode.training:
            scale = gamma / np.sqrt(self.variance.value + EPSILON)
            return (x - self.mean.value) * scale + beta, None
        if len(x) < 2:
            raise InputError("Batch norm needs two rows or more in a batch: raise batch_size.")
        y, cache = batch_norm(x, gamma, beta)
        self.track(cache.mean, cache.variance, len(x))
        return y, cache

    def backward(self, dy: Array, cache: BatchNormCache | None) -> Array:
        assert cache is not None, "backward needs a forward pass in training mode"
        dx, dgamma, dbeta = batch_norm_backward(dy, cache)
        self.gamma.add_grad(dgamma)
        self.beta.add_grad(dbeta)
        return dx
