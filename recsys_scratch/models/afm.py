"""The attentional factorisation machine (Xiao et al. 2017): FM with weighted pairs. Chapter 15.

The softmax runs over the pairs of fields, so a multi-valued field is pooled first. Dropout falls on
each pair's vector, as the paper says; the authors' code applies it after the pooling.
"""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..nn.attention import softmax, softmax_backward, weighted_sum, weighted_sum_backward
from ..nn.batch import Batch, Layout
from ..nn.dropout import Dropout
from ..nn.examples import normal_arrays
from ..nn.initializers import glorot
from ..nn.linear import Linear
from ..nn.pairs import count_pairs, split_pairs, sum_into_fields
from ..nn.parameter import PREDICT, Layer, Mode, Parameter, add_grads
from ..nn.penalty import L2
from ..nn.pooling import FieldEmbedding
from ..nn.types import Array, Count, Example, Fraction, NonNegative, Positive, Rng
from .base import RANKING, WITH_PRIOR, Pretrainable, Stage
from .fm import FM
from .lr import LR


class PairProductsCache(NamedTuple):
    first: Array  # (B, P, K), each pair's e_i
    second: Array  # (B, P, K), each pair's e_j
    n_fields: int


def pair_products(e: Array) -> tuple[Array, PairProductsCache]:
    """q_ij = e_i ⊙ e_j for each pair of fields i < j.  (B, F, K) -> (B, P, K)"""
    first, second = split_pairs(e)
    return first * second, PairProductsCache(first, second, e.shape[1])  # eq. 15.1


def pair_products_backward(dq: Array, cache: PairProductsCache) -> Array:
    """The gradient of e.  (B, P, K) -> (B, F, K)"""
    first, second, n_fields = cache
    # BEGIN SOLUTION
    dfirst, dsecond = dq * second, dq * first
    return sum_into_fields(dfirst, dsecond, n_fields)  # eq. 15.15
    # END SOLUTION


def pair_products_example(rng: Rng) -> Example:
    return {"e": rng.normal(size=(5, 4, 3))}


class ScoresCache(NamedTuple):
    q: Array  # (B, P, K)
    W: Array  # (K, H)
    h: Array  # (H,)
    r: Array  # (B, P, H), the hidden units after the ReLU


def attention_scores(q: Array, W: Array, b: Array, h: Array) -> tuple[Array, ScoresCache]:
    """One small network scores every pair.  (B, P, K), (K, H), (H,), (H,) -> (B, P)"""
    # BEGIN SOLUTION
    r = np.maximum(np.tensordot(q, W, axes=1) + b, 0)  # eq. 15.3
    s = r @ h  # eq. 15.3
    return s, ScoresCache(q, W, h, r)
    # END SOLUTION


def attention_scores_backward(ds: Array, cache: ScoresCache) -> tuple[Array, Array, Array, Array]:
    """Gradients of q, W, b and h.  (B, P) -> (B, P, K), (K, H), (H,), (H,)"""
    q, W, h, r = cache
    # BEGIN SOLUTION
    G = ds[:, :, None] * (r > 0)  # eq. 15.12: (B, P, H)
    dW = h * np.tensordot(q, G, axes=([0, 1], [0, 1]))  # eq. 15.13
    db = h * G.sum(axis=0).sum(axis=0)  # eq. 15.13: over the rows, then the pairs
    dh = np.tensordot(ds, r, axes=2)  # eq. 15.13
    dq = np.tensordot(G, (W * h).T, axes=1)  # eq. 15.13
    return dq, dW, db, dh
    # END SOLUTION


def attention_scores_example(rng: Rng) -> Example:
    return normal_arrays(rng, q=(5, 6, 4), W=(4, 3), b=3, h=3)


class AttentionCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    scores: Any
    softmax: Any
    weighted_sum: Any


class Attention(Layer):
    """The mean of the pairs' vectors, weighted by their own scores.  (B, P, K) -> (B, K)"""

    def __init__(self, size: int, width: int, rng: Rng) -> None:
        self.W = Parameter(glorot(size, width, rng))
        self.b = Parameter(np.zeros(width))
        self.h = Parameter(rng.normal(size=width))

    def forward(self, q: Array) -> tuple[Array, AttentionCache]:
        # BEGIN SOLUTION
        # eq. 15.3
        s, scores = attention_scores(q, self.W.value, self.b.value, self.h.value)  # (B, P)
        a, softmax_cache = softmax(s)  # eq. 15.4: (B, P)
        f, sum_cache = weighted_sum(a, q)  # eq. 15.5: (B, K)
        return f, AttentionCache(scores, softmax_cache, sum_cache)
        # END SOLUTION

    def backward(self, df: Array, cache: AttentionCache) -> Array:
        """Collects the gradients of W, b and h, and returns that of q."""
        # BEGIN SOLUTION
        da, dq_direct = weighted_sum_backward(df, cache.weighted_sum)  # eq. 15.9
        ds = softmax_backward(da, cache.softmax)  # eq. 15.11
        dq_scores, dW, db, dh = attention_scores_backward(ds, cache.scores)  # eq. 15.13
        add_grads([self.W, self.b, self.h], [dW, db, dh])
        return dq_direct + dq_scores  # eq. 15.14: q is weighed, and it also sets the weights
        # END SOLUTION


class AFMCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    linear: Any
    factors: Any
    pairs: Any
    dropout: Any
    attention: AttentionCache
    output: Any


class AFM(Pretrainable):
    """z = b + Σ w_i x_i + p · Σ_{i<j} a_ij e_i ⊙ e_j"""

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        embedding_dim: Count = 16,
        attention_dim: Count = 8,
        attention_l2: NonNegative = 0.01,
        dropout: Fraction = 0.0,
        init_std: Positive = 0.01,
    ) -> None:
        self.n_pairs, self.attention_l2 = count_pairs(layout.n_fields), attention_l2
        self.linear = LR(layout, rng)
        self.bias = self.linear.bias
        self.factors = FieldEmbedding(layout, embedding_dim, rng, init_std)
        self.dropout = Dropout(dropout)
        self.attention = Attention(embedding_dim, attention_dim, rng)
        self.output = Linear(embedding_dim, 1, rng, bias=False)
        self.output.W.value[...] = self.n_pairs**0.5  # p; at 1, the mean of P pairs is too faint

    @classmethod
    def first_stages(cls) -> tuple[Stage, ...]:
        return (Stage(FM),)

    def start_from(self, fm: FM) -> None:
        """Begin as that FM: h = 0 gives each pair the weight 1/P, and p = P makes up for it."""
        self.linear.load_state_dict(fm.linear.state_dict())
        self.factors.load_state_dict(fm.factors.state_dict())
        self.attention.h.value[...] = 0
        self.output.W.value[...] = self.n_pairs

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, AFMCache]:
        # BEGIN SOLUTION
        z_linear, linear = self.linear.forward(batch)  # (B,)
        e, factors = self.factors.forward(batch)  # (B, F, K)
        q, pairs = pair_products(e)  # eq. 15.1: (B, P, K)
        q, dropout = self.dropout.forward(q, mode)  # eq. 15.2
        f, attention = self.attention.forward(q)  # (B, K)
        z_pairs, output = self.output.forward(f)  # eq. 15.6: (B, 1)
        cache = AFMCache(linear, factors, pairs, dropout, attention, output)
        return z_linear + z_pairs[:, 0], cache  # eq. 15.6
        # END SOLUTION

    def backward(self, dz: Array, cache: AFMCache) -> None:
        # BEGIN SOLUTION
        df = self.output.backward(dz[:, None], cache.output)  # eq. 15.8: (B, K)
        dq = self.attention.backward(df, cache.attention)  # (B, P, K)
        dq = self.dropout.backward(dq, cache.dropout)  # eq. 15.14
        de = pair_products_backward(dq, cache.pairs)  # eq. 15.15: (B, F, K)
        self.factors.backward(de, cache.factors)
        self.linear.backward(dz, cache.linear)
        # END SOLUTION

    def penalties(self, batch: Batch) -> Iterator[L2]:
        yield L2(self.attention.W, self.attention_l2)  # eq. 15.7

    tasks: ClassVar = {
        "click": {
            "pretrain": False,
            "learning_rate": 0.003,
            "l2": 0.003,
            "attention_l2": 0.003,
            "with_prior": WITH_PRIOR | {"learning_rate": 0.02, "l2": 0, "attention_l2": 0},
        },
        "rating": {
            "pretrain": False,
            "learning_rate": 0.001,
            "l2": 0.05,
            "with_prior": WITH_PRIOR | {"learning_rate": 0.02, "l2": 0, "attention_l2": 0},
        },
        "ranking": {"pretrain": False, **RANKING, "learning_rate": 0.003, "l2": 0.003},
    }
    check_settings = (
        {"embedding_dim": 3, "attention_dim": 5, "attention_l2": 0.3, "dropout": 0.25},
        {"dropout": 0},
    )
