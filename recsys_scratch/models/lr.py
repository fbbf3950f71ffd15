"""Logistic regression (McMahan et al. 2013): a weight for each feature, and no more. Chapter 03."""

from typing import Any, ClassVar, NamedTuple

from ..nn.batch import Batch, Layout
from ..nn.embedding import FeatureWeights
from ..nn.parameter import PREDICT, Mode, Parameter
from ..nn.types import Array, Example, Rng
from .base import RANKING, Model


class FirstOrderCache(NamedTuple):
    n_slots: int


def first_order(wx: Array, b: Array) -> tuple[Array, FirstOrderCache]:
    """Add the bias to each row's terms w_i x_i.  (B, S, 1), (1,) -> (B,)"""
    # BEGIN SOLUTION
    z = b + wx.sum(axis=(1, 2))  # eq. 3.1
    return z, FirstOrderCache(wx.shape[1])
    # END SOLUTION


def first_order_backward(dz: Array, cache: FirstOrderCache) -> tuple[Array, Array]:
    """Gradients of wx and b.  (B,) -> (B, S, 1), (1,)"""
    # BEGIN SOLUTION
    dwx = dz[:, None, None].repeat(cache.n_slots, axis=1)  # eq. 3.5
    db = dz.sum(keepdims=True)  # eq. 3.5
    return dwx, db
    # END SOLUTION


def first_order_example(rng: Rng) -> Example:
    return {"wx": rng.normal(size=(5, 3, 1)), "b": rng.normal(size=1)}


class LR(Model):
    """z = b + Σ w_i x_i. Other models hold an LR as their linear part."""

    def __init__(self, layout: Layout, rng: Rng) -> None:
        self.weights = FeatureWeights(layout, rng)
        self.bias = Parameter([0])

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, Any]:
        """The logits, and the caches (weights, first_order)."""
        # BEGIN SOLUTION
        wx, weights_cache = self.weights.forward(batch)  # (B, S, 1)
        z, sum_cache = first_order(wx, self.bias.value)  # eq. 3.1: (B,)
        return z, (weights_cache, sum_cache)
        # END SOLUTION

    def backward(self, dz: Array, cache: Any) -> None:
        weights_cache, sum_cache = cache
        # BEGIN SOLUTION
        dwx, db = first_order_backward(dz, sum_cache)  # eq. 3.5
        self.bias.add_grad(db)
        self.weights.backward(dwx, weights_cache)  # eq. 3.6
        # END SOLUTION

    tasks: ClassVar = {
        "click": {
            "learning_rate": 0.003,
            "with_prior": {"linear_start": True, "learning_rate": 0.001},
        },
        "rating": {
            "learning_rate": 0.003,
            "with_prior": {"linear_start": True, "learning_rate": 0.001},
        },
        "ranking": {**RANKING, "learning_rate": 0.01},
    }
