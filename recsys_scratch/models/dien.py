"""The deep interest evolution network (Zhou et al. 2019): two GRUs over the history. Chapter 17.

The first extracts an interest after each event, and an auxiliary loss asks it to predict the next.
The second follows the interests that bear on the candidate: attention scales its update gate.

Histories are packed, as in DIN, and H = D. As in the paper, and unlike in its authors' code,
attention of 0 keeps the hidden state.
"""

from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ..nn.batch import Batch, Layout, UserHistory
from ..nn.dice import DiceOrOther, dice_or_other
from ..nn.examples import normal_arrays
from ..nn.fast import expit
from ..nn.history import EventEmbedding, HistoryEmbedding, history_of
from ..nn.losses import Loss, softplus
from ..nn.mlp import Head
from ..nn.parameter import PREDICT, Layer, Mode, Parameter
from ..nn.pooling import FieldEmbedding
from ..nn.recurrent import RNN, Cell, GRUCell, blend, blend_backward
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


class RelevanceCache(NamedTuple):
    h: Array  # (N, H)
    q: Array  # (B, D)
    A: Array  # (H, D)
    packed: PackedSequence


def relevance(
    h: Array, q: Array, A: Array, *, packed: PackedSequence
) -> tuple[Array, RelevanceCache]:
    """h A qᵀ for each interest and its row's candidate.  (N, H), (B, D), (H, D) -> (N,)"""
    # BEGIN SOLUTION
    rho = np.vecdot(h, (q @ A.T)[packed.rows])  # eq. 17.5
    return rho, RelevanceCache(h, q, A, packed)
    # END SOLUTION


def relevance_backward(drho: Array, cache: RelevanceCache) -> tuple[Array, Array, Array]:
    """Gradients of h, q and A.  (N,) -> (N, H), (B, D), (H, D)"""
    h, q, A, packed = cache
    # BEGIN SOLUTION
    dh = drho[:, None] * (q @ A.T)[packed.rows]  # eq. 17.16
    p = packed.sum(drho[:, None] * h)  # (B, H)
    return dh, p @ A, p.T @ q  # eq. 17.16
    # END SOLUTION


def relevance_example(rng: Rng) -> Example:
    return normal_arrays(rng, h=(7, 3), q=(4, 2), A=(3, 2)) | {"packed": EXAMPLE_PACKING}


class BilinearAttention(Layer):
    """Each interest's weight: a softmax of its relevance.  (N, H), (B, H) -> (N,)"""

    def __init__(self, width: int) -> None:
        self.A = Parameter(np.eye(width))  # at first, the relevance is the dot product

    def forward(self, h: Array, q: Array, packed: PackedSequence) -> tuple[Array, Any]:
        rho, relevance_cache = relevance(h, q, self.A.value, packed=packed)
        a, softmax_cache = segment_softmax(rho, packed=packed)  # eq. 17.5
        return a, (relevance_cache, softmax_cache)

    def backward(self, da: Array, cache: Any) -> tuple[Array, Array]:
        relevance_cache, softmax_cache = cache
        drho = segment_softmax_backward(da, softmax_cache)
        dh, dq, dA = relevance_backward(drho, relevance_cache)  # eq. 17.16
        self.A.add_grad(dA)
        return dh, dq


class AUGRUCell(Cell):
    """A GRU step whose update gate is scaled by the attention.  (n, H), (n, H), (n,) -> (n, H)

    As in any cell, h is its own hidden state and e its input, which here is an interest.
    """

    def forward(self, h: Array, e: Array, a: Array) -> tuple[Array, Any]:
        (u, c), gates_cache = self.gates.forward(e, h)
        h_next, blend_cache = blend(h, c, a[:, None] * u)  # eq. 17.8
        return h_next, (a, u, gates_cache, blend_cache)

    def backward(self, dh_next: Array, cache: Any) -> tuple[Array, Array, Array]:
        """Gradients of h, e and a, by way of du and da."""
        a, u, gates_cache, blend_cache = cache
        dh_kept, dc, ds = blend_backward(dh_next, blend_cache)  # eq. 17.10
        # BEGIN SOLUTION
        du = a[:, None] * ds  # eq. 17.13
        da = np.vecdot(u, ds)  # eq. 17.13
        # END SOLUTION
        de, dh_gates = self.gates.backward((du, dc), gates_cache)  # eq. 17.12
        return dh_kept + dh_gates, de, da  # eq. 17.14


class Evolution(Layer):
    """The second GRU's last hidden state, or 0 for an empty history.  (N, H), (N,) -> (B, H)"""

    def __init__(self, cell: Cell) -> None:
        self.rnn = RNN(cell)

    def forward(self, h: Array, a: Array, packed: PackedSequence) -> tuple[Array, Any]:
        states, rnn_cache = self.rnn.forward(packed, h, a)
        v = np.zeros((packed.n_rows, h.shape[1]), h.dtype)
        v[packed.rows[packed.is_last]] = states[packed.is_last]  # eq. 17.9
        return v, (packed, rnn_cache)

    def backward(self, dv: Array, cache: Any) -> tuple[Array, ...]:
        """Gradients of h and a."""
        packed, rnn_cache = cache
        dstates = dv[packed.rows] * packed.is_last[:, None]
        return self.rnn.backward(dstates, rnn_cache)


class NextEventCache(NamedTuple):
    h: Array  # (M, H)
    e_pos: Array  # (M, H)
    e_neg: Array  # (M, H)
    z_pos: Array  # (M,), the logits
    z_neg: Array  # (M,)


def next_event_loss(h: Array, e_pos: Array, e_neg: Array) -> tuple[Array, NextEventCache]:
    """The summed log loss of telling each next event from a negative sample.  (M, H) each -> ()"""
    # BEGIN SOLUTION
    z_pos, z_neg = np.vecdot(h, e_pos), np.vecdot(h, e_neg)
    total = np.sum(softplus(-z_pos) + softplus(z_neg))  # eq. 17.4
    return total, NextEventCache(h, e_pos, e_neg, z_pos, z_neg)
    # END SOLUTION


def next_event_loss_backward(dloss: float, cache: NextEventCache) -> tuple[Array, Array, Array]:
    """Gradients of h, e_pos and e_neg.  () -> (M, H) each"""
    h, e_pos, e_neg, z_pos, z_neg = cache
    # BEGIN SOLUTION
    dz_pos = -dloss * expit(-z_pos)[:, None]  # eq. 17.17
    dz_neg = dloss * expit(z_neg)[:, None]  # eq. 17.17
    dh = dz_pos * e_pos + dz_neg * e_neg  # eq. 17.17
    return dh, dz_pos * h, dz_neg * h
    # END SOLUTION


def next_event_loss_example(rng: Rng) -> Example:
    return normal_arrays(rng, h=(5, 3), e_pos=(5, 3), e_neg=(5, 3))


class AuxiliaryLoss(Layer):
    """`weight` times the next event's loss, summed over time and averaged over the rows."""

    def __init__(self, events: EventEmbedding, weight: float) -> None:
        self.events, self.weight = events, weight

    def forward(self, h: Array, e: Array, history: UserHistory) -> tuple[float, Any]:
        assert history.negatives is not None
        now, following = history.packed.transitions
        e_neg, events_cache = self.events.forward(history.items, history.negatives[following])
        total, loss_cache = next_event_loss(h[now], e[following], e_neg)
        scale = self.weight / history.packed.n_rows  # eq. 17.4
        return scale * float(total), (h, now, following, scale, events_cache, loss_cache)

    def backward(self, dloss: float, cache: Any) -> tuple[Array, Array]:
        """Gradients of h and e. The negative samples' goes straight to the table."""
        h, now, following, scale, events_cache, loss_cache = cache
        dh, de = np.zeros_like(h), np.zeros_like(h)
        dh[now], de[following], de_neg = next_event_loss_backward(dloss * scale, loss_cache)
        self.events.backward(de_neg, events_cache)
        return dh, de


class DIENCache(NamedTuple):
    """The arrays that are read again, and then each step's cache, in order."""

    e: Array  # (N, D), the events
    h: Array  # (N, D), the interests
    a: Array  # (N,), the attention
    embedding: Any
    extractor: Any
    attention: Any
    evolution: Any
    head: Any


class DIEN(Model):
    """z = w_out · MLP([x; the second GRU's last hidden state]) + b, where x is the row's fields."""

    inputs = "history"

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        evolution: Literal["augru", "agru", "aigru", "gru"] = "augru",
        auxiliary: NonNegative = 1.0,
        embedding_dim: Count = 16,
        hidden: Widths = (200, 80),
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
        self.extractor = RNN(GRUCell(D, rng))
        self.attention = BilinearAttention(D)
        layer, cell = EVOLUTIONS[evolution]
        self.evolution = layer(cell(D, rng))
        self.auxiliary = AuxiliaryLoss(self.embedding.events, auxiliary)
        self.sampling = "next_item" if auxiliary else "pointwise"

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, DIENCache]:
        packed = history_of(batch).packed
        # BEGIN SOLUTION
        (x, q, e), embedding = self.embedding.forward(batch)  # (B, F·K), (B, D), (N, D)
        h, extractor = self.extractor.forward(packed, e)  # eq. 17.3: (N, D)
        a, attention = self.attention.forward(h, q, packed)  # eq. 17.5: (N,)
        v, evolution = self.evolution.forward(h, a, packed)  # eq. 17.8, eq. 17.9: (B, D)
        z, head = self.head.forward(np.hstack([x, v]), mode)  # eq. 17.9
        return z, DIENCache(e, h, a, embedding, extractor, attention, evolution, head)
        # END SOLUTION

    def backward(self, dz: Array, cache: DIENCache, dauxiliary: tuple[Any, Any] = (0, 0)) -> None:
        """x is `self.embedding.row_width` wide. An RNN's backward pass returns a tuple."""
        dh_auxiliary, de_auxiliary = dauxiliary
        # BEGIN SOLUTION
        dx, dv = np.hsplit(self.head.backward(dz, cache.head), [self.embedding.row_width])
        dh_evolution, da = self.evolution.backward(dv, cache.evolution)
        dh_attention, dq = self.attention.backward(da, cache.attention)
        dh = dh_evolution + dh_attention + dh_auxiliary  # eq. 17.18; the RNN adds the fourth term
        (de,) = self.extractor.backward(dh, cache.extractor)
        self.embedding.backward((dx, dq, de + de_auxiliary), cache.embedding)
        # END SOLUTION

    def loss(self, batch: Batch, mode: Mode, criterion: Loss) -> tuple[float, Any]:
        """The task's loss, plus the auxiliary one."""
        assert batch.labels is not None
        z, cache = self.forward(batch, mode)
        target, target_cache = criterion.forward(z, y=batch.labels)
        auxiliary, auxiliary_cache = 0.0, None
        if self.auxiliary.weight:
            auxiliary, auxiliary_cache = self.auxiliary.forward(cache.h, cache.e, history_of(batch))
        total = float(target) + auxiliary  # eq. 17.4
        return total, (cache, criterion, target_cache, auxiliary_cache)

    def loss_backward(self, dloss: float, cache: Any) -> None:
        forward_cache, criterion, target_cache, auxiliary_cache = cache
        dauxiliary = self.auxiliary.backward(dloss, auxiliary_cache) if auxiliary_cache else (0, 0)
        self.backward(criterion.backward(dloss, target_cache), forward_cache, dauxiliary)

    def event_weights(self, batch: Batch) -> Array:
        return self.forward(batch)[1].a

    # At the paper's auxiliary weight of 1, a sum over time drowns the target on real logs.
    tasks: ClassVar = {
        "ranking": {
            **RANKING,
            "history": 20,
            "learning_rate": 0.002,
            "l2": 0.01,
            "auxiliary": 0.01,
        },
        "click": {
            "history": 20,
            "learning_rate": 0.002,
            "l2": 0.01,
            "auxiliary": 0.01,
            "with_prior": WITH_PRIOR | {"learning_rate": 0.002},
        },
    }
    check_settings = (
        {"embedding_dim": 2, "hidden": (5,), "auxiliary": 0.7, "l2_aware": 0.4},
        *(
            {"evolution": kind, "auxiliary": 0, "activation": "tanh", "embedding_dim": 1}
            for kind in ("agru", "aigru", "gru")
        ),
    )


# The paper's ablations: three other ways for the attention to meet the second GRU.


class AGRUCell(Cell):
    """The attention takes the update gate's place."""

    def forward(self, h: Array, e: Array, a: Array) -> tuple[Array, Any]:
        (_, c), gates_cache = self.gates.forward(e, h)
        h_next, blend_cache = blend(h, c, a[:, None])  # eq. 17.7
        return h_next, (gates_cache, blend_cache)

    def backward(self, dh_next: Array, cache: Any) -> tuple[Array, Array, Array]:
        gates_cache, blend_cache = cache
        dh_kept, dc, ds = blend_backward(dh_next, blend_cache)
        de, dh_gates = self.gates.backward((np.zeros_like(dc), dc), gates_cache)  # eq. 17.13
        return dh_kept + dh_gates, de, ds.sum(axis=1)  # eq. 17.13


class AIGRUCell(Cell):
    """The attention scales a plain GRU's input."""

    def __init__(self, width: int, rng: Rng) -> None:
        self.gru = GRUCell(width, rng)
        self.gates = self.gru.gates

    def forward(self, h: Array, e: Array, a: Array) -> tuple[Array, Any]:
        h_next, gru_cache = self.gru.forward(h, a[:, None] * e)  # eq. 17.6
        return h_next, (e, a, gru_cache)

    def backward(self, dh_next: Array, cache: Any) -> tuple[Array, Array, Array]:
        e, a, gru_cache = cache
        dh, di = self.gru.backward(dh_next, gru_cache)
        return dh, a[:, None] * di, np.vecdot(di, e)


class PooledStates(Evolution):
    """The attention weighs all the hidden states of a plain GRU."""

    def forward(self, h: Array, a: Array, packed: PackedSequence) -> tuple[Array, Any]:
        states, rnn_cache = self.rnn.forward(packed, h)
        v, sum_cache = weighted_segment_sum(a, states, packed=packed)
        return v, (rnn_cache, sum_cache)

    def backward(self, dv: Array, cache: Any) -> tuple[Array, ...]:
        rnn_cache, sum_cache = cache
        da, dstates = weighted_segment_sum_backward(dv, sum_cache)
        (dh,) = self.rnn.backward(dstates, rnn_cache)
        return dh, da


EVOLUTIONS: dict[str, tuple[type[Evolution], type[Cell]]] = {
    "augru": (Evolution, AUGRUCell),
    "agru": (Evolution, AGRUCell),
    "aigru": (Evolution, AIGRUCell),
    "gru": (PooledStates, GRUCell),
}
