"""The deep interest network (Zhou et al. 2018): the candidate weighs the history. Chapter 16.

A user has many interests, and only some bear on the candidate. So a small network gives each event
of the history a weight, given the candidate, and the weighted sum stands for the user. This is
called target attention.

Histories are packed: `e` holds the batch's N events, and `packed.rows` says whose each one is. With
no padding there is nothing to mask, in the sums or in Dice's statistics.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ..nn.batch import Batch, Layout
from ..nn.dice import DiceOrOther, dice_or_other
from ..nn.examples import normal_arrays
from ..nn.history import HistoryEmbedding, history_of
from ..nn.initializers import glorot
from ..nn.mlp import ActivationLike, Head, activation_layer
from ..nn.parameter import PREDICT, Layer, Mode, Parameter, add_grads
from ..nn.pooling import FieldEmbedding
from ..nn.segments import (
    EXAMPLE_PACKING,
    segment_softmax,
    segment_softmax_backward,
    weighted_segment_sum,
    weighted_segment_sum_backward,
)
from ..nn.sequences import PackedSequence
from ..nn.types import Array, Count, Example, Fraction, NonNegative, Positive, Rng, Widths
from .base import RANKING, WITH_PRIOR, Model


class PairLinearCache(NamedTuple):
    e: Array  # (N, D)
    q: Array  # (B, D)
    q_of_event: Array  # (N, D): q[packed.rows]
    product: Array  # (N, D): e ⊙ q
    W: Array  # (4, D, H)
    packed: PackedSequence


def pair_linear(
    e: Array, q: Array, W: Array, b: Array, *, packed: PackedSequence
) -> tuple[Array, PairLinearCache]:
    """A dense layer on [e, q, e - q, e ⊙ q] for each event and its row's candidate.

    W holds a block for each of the four parts.  (N, D), (B, D), (4, D, H), (H,) -> (N, H)
    """
    # BEGIN SOLUTION
    q_of_event = q[packed.rows]
    product = e * q_of_event
    s = e @ (W[0] + W[2]) + product @ W[3] + (q @ (W[1] - W[2]) + b)[packed.rows]  # eq. 16.5
    return s, PairLinearCache(e, q, q_of_event, product, W, packed)
    # END SOLUTION


def pair_linear_backward(ds: Array, cache: PairLinearCache) -> tuple[Array, Array, Array, Array]:
    """Gradients of e, q, W and b.  (N, H) -> (N, D), (B, D), (4, D, H), (H,)"""
    e, q, q_of_event, product, W, packed = cache
    # BEGIN SOLUTION
    G = packed.sum(ds)  # (B, H)
    dproduct = ds @ W[3].T
    de = ds @ (W[0] + W[2]).T + dproduct * q_of_event  # eq. 16.12
    dq = G @ (W[1] - W[2]).T + packed.sum(dproduct * e)  # eq. 16.12
    dW0, dW1, dW3 = e.T @ ds, q.T @ G, product.T @ ds  # eq. 16.13
    dW = np.stack([dW0, dW1, dW0 - dW1, dW3])  # eq. 16.13
    return de, dq, dW, G.sum(axis=0)  # eq. 16.13
    # END SOLUTION


def pair_linear_example(rng: Rng) -> Example:
    return normal_arrays(rng, e=(7, 3), q=(4, 3), W=(4, 3, 5), b=5) | {"packed": EXAMPLE_PACKING}


class UnitCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    pair_linear: Any
    activation: Any
    head: Any


class ActivationUnit(Layer):
    """The small network that gives each event its weight.  (N, D), (B, D) -> (N,)"""

    def __init__(
        self, width: int, hidden: Widths, rng: Rng, activation: ActivationLike, bias: bool = True
    ) -> None:
        self.W = Parameter(glorot(4 * width, hidden[0], rng).reshape(4, width, -1))
        self.b = Parameter(np.zeros(hidden[0]))
        self.activation = activation_layer(activation, hidden[0])
        self.head = Head(hidden[0], hidden[1:], rng, bias, activation=activation)
        if bias:
            self.head.output.bias.value[...] = 0.1  # start near the mean of a usual history

    def forward(
        self, e: Array, q: Array, packed: PackedSequence, mode: Mode
    ) -> tuple[Array, UnitCache]:
        # BEGIN SOLUTION
        s, first = pair_linear(e, q, self.W.value, self.b.value, packed=packed)  # eq. 16.5: (N, H)
        h, activation = self.activation.forward(s, mode)
        a, head = self.head.forward(h, mode)  # eq. 16.4: (N,)
        return a, UnitCache(first, activation, head)
        # END SOLUTION

    def backward(self, da: Array, cache: UnitCache) -> tuple[Array, Array]:
        """Collects the network's gradients, and returns those of e and q."""
        # BEGIN SOLUTION
        dh = self.head.backward(da, cache.head)
        ds = self.activation.backward(dh, cache.activation)
        de, dq, dW, db = pair_linear_backward(ds, cache.pair_linear)  # eq. 16.12, eq. 16.13
        add_grads([self.W, self.b], [dW, db])
        return de, dq
        # END SOLUTION


class DINCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    embedding: Any
    attention: Any
    weighted_sum: Any
    head: Any


class DIN(Model):
    """z = w_out · MLP([x; Σ_t a(e_t, q) e_t]) + b, where x is the row's own fields."""

    inputs = "history"

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        pooling: Literal["attention", "softmax", "sum", "mean"] = "attention",
        embedding_dim: Count = 16,
        hidden: Widths = (200, 80),
        attention_hidden: Widths = (36,),
        activation: DiceOrOther = "dice",
        dropout: Fraction = 0.0,
        l2_aware: NonNegative = 0.0,
        init_std: Positive = 0.01,
    ) -> None:
        self.factors = FieldEmbedding(layout, embedding_dim, rng, init_std)
        self.embedding = HistoryEmbedding(self.factors, layout, l2_aware)
        D, f = self.embedding.item_width, dice_or_other(activation)
        self.head = Head(self.embedding.row_width + D, hidden, rng, activation=f, dropout=dropout)
        self.bias = self.head.output.bias
        if pooling in ("attention", "softmax"):
            unit = ActivationUnit if pooling == "attention" else SoftmaxUnit
            self.attention: ActivationUnit | EqualWeights = unit(D, attention_hidden, rng, f)
        else:
            self.attention = EqualWeights(mean=pooling == "mean")

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, DINCache]:
        """`self.attention` is an ActivationUnit, or is called like one."""
        packed = history_of(batch).packed
        # BEGIN SOLUTION
        (x, q, e), embedding = self.embedding.forward(batch)  # (B, F·K), (B, D), (N, D)
        a, attention = self.attention.forward(e, q, packed, mode)  # eq. 16.4: (N,)
        v, weighted_sum = weighted_segment_sum(a, e, packed=packed)  # eq. 16.2: (B, D)
        z, head = self.head.forward(np.hstack([x, v]), mode)  # eq. 16.3
        return z, DINCache(embedding, attention, weighted_sum, head)
        # END SOLUTION

    def backward(self, dz: Array, cache: DINCache) -> None:
        """x is `self.embedding.row_width` wide."""
        # BEGIN SOLUTION
        dx, dv = np.hsplit(self.head.backward(dz, cache.head), [self.embedding.row_width])
        da, de_sum = weighted_segment_sum_backward(dv, cache.weighted_sum)  # eq. 16.10
        de_unit, dq = self.attention.backward(da, cache.attention)
        de = de_sum + de_unit  # eq. 16.17: an event is weighed, and it also sets its weight
        self.embedding.backward((dx, dq, de), cache.embedding)  # eq. 16.18
        # END SOLUTION

    def event_weights(self, batch: Batch) -> Array:
        return self.forward(batch)[1].weighted_sum.a

    @classmethod
    def unused_settings(cls, chosen: Mapping[str, Any]) -> dict[str, str]:
        plain = chosen["pooling"] in ("sum", "mean")
        return {"attention_hidden": "plain pooling has no attention"} if plain else {}

    tasks: ClassVar = {
        "ranking": {**RANKING, "history": 20, "learning_rate": 0.002, "l2": 0.01},
        "click": {
            "history": 20,
            "learning_rate": 0.001,
            "l2": 0.01,
            "with_prior": WITH_PRIOR | {"learning_rate": 0.002},
        },
    }
    check_settings = (
        {"embedding_dim": 2, "hidden": (5,), "attention_hidden": (4, 3), "l2_aware": 0.4},
        {"pooling": "softmax", "activation": "tanh", "attention_hidden": (3,), "embedding_dim": 1},
        {"pooling": "mean", "activation": "tanh", "embedding_dim": 1},
    )


# The other ways to weigh the events, which the chapter compares with the paper's.


class SoftmaxUnit(ActivationUnit):
    """The same network, with each row's weights normalised to sum to 1."""

    def __init__(self, width: int, hidden: Widths, rng: Rng, activation: ActivationLike) -> None:
        super().__init__(width, hidden, rng, activation, bias=False)  # a softmax would cancel it

    def forward(self, e: Array, q: Array, packed: PackedSequence, mode: Mode) -> tuple[Array, Any]:
        score, unit_cache = super().forward(e, q, packed, mode)
        a, softmax_cache = segment_softmax(score, packed=packed)
        return a, (unit_cache, softmax_cache)

    def backward(self, da: Array, cache: Any) -> tuple[Array, Array]:
        unit_cache, softmax_cache = cache
        dscore = segment_softmax_backward(da, softmax_cache)  # eq. 16.11
        return super().backward(dscore, unit_cache)


class EqualWeights(Layer):
    """The base model: the sum or the mean of the history, whatever the candidate."""

    def __init__(self, mean: bool) -> None:
        self.mean = mean

    def forward(self, e: Array, q: Array, packed: PackedSequence, mode: Mode) -> tuple[Array, Any]:
        a = 1 / packed.lengths[packed.rows] if self.mean else np.ones(len(e))  # eq. 16.1
        return a.astype(e.dtype), (e, q)

    def backward(self, da: Array, cache: Any) -> tuple[Array, Array]:
        e, q = cache
        return np.zeros_like(e), np.zeros_like(q)
