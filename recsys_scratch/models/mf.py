"""Matrix factorisation (Koren et al. 2009) with biases, and BPR (Rendle et al. 2009). Chapter 04.

The task chooses the loss: squared error for ratings, log loss for clicks, and a sampled softmax,
BPR or log loss for implicit feedback.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..nn.batch import USER, Batch, Layout
from ..nn.embedding import Embedding
from ..nn.parameter import PREDICT, Mode
from ..nn.types import Array, Count, Example, Positive, Rng
from .base import RANKING, Model
from .lr import LR


class DotCache(NamedTuple):
    p: Array  # (B, K)
    q: Array  # (B, K)


def dot(p: Array, q: Array) -> tuple[Array, DotCache]:
    """How well each row's user vector p matches its item vector q.  (B, K), (B, K) -> (B,)"""
    # BEGIN SOLUTION
    y = np.vecdot(p, q)  # eq. 4.1
    return y, DotCache(p, q)
    # END SOLUTION


def dot_backward(dy: Array, cache: DotCache) -> tuple[Array, Array]:
    """Gradients of p and q.  (B,) -> (B, K), (B, K)"""
    p, q = cache
    # BEGIN SOLUTION
    dp = dy[:, None] * q  # eq. 4.3
    dq = dy[:, None] * p  # eq. 4.3
    return dp, dq
    # END SOLUTION


def dot_example(rng: Rng) -> Example:
    return {"p": rng.normal(size=(5, 3)), "q": rng.normal(size=(5, 3))}


class MF(Model):
    """z = b + b_user + b_item + <p_user, q_item>. Users and items share one table."""

    inputs = "ids"

    def __init__(
        self, layout: Layout, rng: Rng, embedding_dim: Count = 64, init_std: Positive = 0.01
    ) -> None:
        self.linear = LR(layout, rng)  # b + b_user + b_item
        self.bias = self.linear.bias
        self.factors = Embedding(layout, embedding_dim, rng, init_std)

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, Any]:
        """The scores, and the caches (linear, factors, dot)."""
        # BEGIN SOLUTION
        z_biases, linear_cache = self.linear.forward(batch)  # (B,)
        e, factors_cache = self.factors.forward(batch)  # (B, 2, K): the user, the item
        z_match, dot_cache = dot(e[:, 0], e[:, 1])  # eq. 4.1: (B,)
        return z_biases + z_match, (linear_cache, factors_cache, dot_cache)  # eq. 4.2
        # END SOLUTION

    def backward(self, dz: Array, cache: Any) -> None:
        linear_cache, factors_cache, dot_cache = cache
        # BEGIN SOLUTION
        dp, dq = dot_backward(dz, dot_cache)  # eq. 4.3
        self.factors.backward(np.stack([dp, dq], axis=1), factors_cache)
        self.linear.backward(dz, linear_cache)  # eq. 4.4
        # END SOLUTION

    shares_negatives = True

    def cross_forward(self, batch: Batch, items: Batch) -> tuple[Array, Any]:
        """Each row's user against each of C items.  -> (B, C)"""
        sides = Batch(np.append(batch.ids[:, USER], items.ids[:, 0])[:, None])  # (B + C, 1)
        b, biases_cache = self.linear.weights.forward(sides)
        v, factors_cache = self.factors.forward(sides)
        (b_user, b_item), (p, q) = (np.split(a[:, 0], [len(batch)]) for a in (b, v))
        z = p @ q.T + (b_user + self.bias.value) + b_item.T  # eq. 4.2
        return z, (biases_cache, factors_cache, p, q)

    def cross_backward(self, dz: Array, cache: Any) -> None:
        biases_cache, factors_cache, p, q = cache
        db_user, db_item = dz.sum(axis=1), dz.sum(axis=0)
        self.bias.add_grad(db_user.sum(keepdims=True))
        self.linear.weights.backward(np.append(db_user, db_item)[:, None, None], biases_cache)
        self.factors.backward(np.vstack([dz @ q, dz.T @ p])[:, None], factors_cache)

    def item_scorer(self, items: Batch) -> Callable[[Batch], Array]:
        b, v = self.linear.weights.table.value, self.factors.table.value
        q, item_bias = v[items.ids[:, 0]], b[items.ids[:, 0], 0] + self.bias.value
        return lambda batch: v[batch.ids[:, USER]] @ q.T + b[batch.ids[:, USER]] + item_bias

    tasks: ClassVar = {
        "rating": {"learning_rate": 0.001, "l2": 0.05, "with_prior": {"linear_start": True}},
        "click": {"learning_rate": 0.003, "l2": 0.02, "with_prior": {"linear_start": True}},
        "ranking": {
            **RANKING,
            "loss": "softmax",
            "learning_rate": 0.003,
            "l2": 0.01,
            "with_prior": {
                "embedding_dim": 128,
                "optimizer": "adagrad",
                "learning_rate": 0.1,
                "l2": 0,
                "batch_size": 2048,
                "patience": 2,
            },
        },
    }
    check_settings = ({"embedding_dim": 3},)
