"""Dice (Zhou et al. 2018): a leaky activation whose kink follows the data's mean. Chapter 16."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .fast import expit
from .mlp import ActivationLike
from .normalization import RunningStatistics
from .parameter import Mode, Parameter
from .types import Array, Example, Rng

EPSILON = 1e-8
DiceOrOther: TypeAlias = Literal["dice", "relu", "sigmoid", "tanh"]


class DiceCache(NamedTuple):
    s: Array  # (N, H)
    s_hat: Array  # (N, H), s standardised
    pi: Array  # (N, H), σ(s_hat)
    alpha: Array  # (H,)
    mean: Array  # (H,)
    variance: Array  # (H,), without EPSILON


def dice(s: Array, alpha: Array) -> tuple[Array, DiceCache]:
    """s well above its column's mean over the batch, and α s well below.  (N, H), (H,) -> (N, H)"""
    # BEGIN SOLUTION
    mean, variance = s.mean(axis=0), s.var(axis=0)
    s_hat = (s - mean) / np.sqrt(variance + EPSILON)  # eq. 16.6
    pi = expit(s_hat)  # eq. 16.6
    y = (alpha + (1 - alpha) * pi) * s  # eq. 16.7
    return y, DiceCache(s, s_hat, pi, alpha, mean, variance)
    # END SOLUTION


def dice_backward(dy: Array, cache: DiceCache) -> tuple[Array, Array]:
    """Gradients of s and alpha.  (N, H) -> (N, H), (H,)"""
    s, s_hat, pi, alpha, _, variance = cache
    # BEGIN SOLUTION
    dalpha = (dy * (1 - pi) * s).sum(axis=0)  # eq. 16.14
    u = dy * (1 - alpha) * s * pi * (1 - pi)  # eq. 16.15
    tau = np.sqrt(variance + EPSILON)
    ds_direct = dy * (alpha + (1 - alpha) * pi)
    ds_through_pi = (u - u.mean(axis=0) - s_hat * (u * s_hat).mean(axis=0)) / tau
    return ds_direct + ds_through_pi, dalpha  # eq. 16.16
    # END SOLUTION


def dice_example(rng: Rng) -> Example:
    s = rng.normal(1, [2, 1, 0.005], size=(5, 3))  # in the last column EPSILON matters
    return {"s": s, "alpha": rng.normal(size=3)}


class Dice(RunningStatistics):
    """Trains on the batch's statistics, and predicts with their running averages."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.alpha = Parameter(np.zeros(width))

    def forward(self, s: Array, mode: Mode) -> tuple[Array, DiceCache | None]:
        alpha = self.alpha.value
        if not (mode.training and len(s)):  # a batch of empty histories has no events
            pi = expit((s - self.mean.value) / np.sqrt(self.variance.value + EPSILON))
            return (alpha + (1 - alpha) * pi) * s, None
        y, cache = dice(s, alpha)
        if len(s) > 1:
            self.track(cache.mean, cache.variance, len(s))
        return y, cache

    def backward(self, dy: Array, cache: DiceCache) -> Array:
        if not len(dy):
            return dy
        ds, dalpha = dice_backward(dy, cache)
        self.alpha.add_grad(dalpha)
        return ds


def dice_or_other(name: DiceOrOther) -> ActivationLike:
    return Dice if name == "dice" else name
