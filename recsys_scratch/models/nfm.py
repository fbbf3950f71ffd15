"""The neural factorisation machine (He and Chua 2017): an MLP on FM's pair term. Chapter 14.

As in FM, the values of a multi-valued field are not pooled first, and pair with each other too.
"""

from typing import Any, ClassVar, NamedTuple

from ..nn.activations import ActivationName
from ..nn.batch import Batch, Layout
from ..nn.dropout import Dropout
from ..nn.embedding import Embedding
from ..nn.fast import sum_slots
from ..nn.linear import Linear
from ..nn.mlp import MLP
from ..nn.normalization import BatchNorm
from ..nn.parameter import PREDICT, Mode
from ..nn.types import Array, Count, Example, Fraction, Positive, Rng
from .base import RANKING, WITH_PRIOR, Model
from .lr import LR


class BiInteractionCache(NamedTuple):
    e: Array  # (B, S, K)
    s: Array  # (B, K), the sum of e over the slots


def bi_interaction(e: Array) -> tuple[Array, BiInteractionCache]:
    """Sum e_i ⊙ e_j over all pairs of slots i < j, in O(SK).  (B, S, K) -> (B, K)"""
    # BEGIN SOLUTION
    s = sum_slots(e)  # eq. 14.2
    f = 0.5 * (s**2 - sum_slots(e**2))  # eq. 14.3
    return f, BiInteractionCache(e, s)
    # END SOLUTION


def bi_interaction_backward(df: Array, cache: BiInteractionCache) -> Array:
    """The gradient of e.  (B, K) -> (B, S, K)"""
    e, s = cache
    # BEGIN SOLUTION
    return df[:, None, :] * (s[:, None, :] - e)  # eq. 14.12
    # END SOLUTION


def bi_interaction_example(rng: Rng) -> Example:
    return {"e": rng.normal(size=(5, 3, 4))}


class NFMCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    linear: Any
    factors: Any
    pairs: Any
    norm: Any  # None without batch norm
    dropout: Any
    mlp: Any
    output: Any


class NFM(Model):
    """z = b + Σ w_i x_i + w_out · MLP(Σ_{i<j} e_i ⊙ e_j)"""

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        embedding_dim: Count = 16,
        hidden: tuple[Count, ...] = (64,),
        activation: ActivationName = "relu",
        pair_dropout: Fraction = 0.3,
        dropout: Fraction = 0.0,
        batch_norm: bool = False,
        init_std: Positive = 0.01,
    ) -> None:
        self.linear = LR(layout, rng)
        self.bias = self.linear.bias
        self.factors = Embedding(layout, embedding_dim, rng, init_std)
        self.norm = BatchNorm(embedding_dim) if batch_norm else None
        self.dropout = Dropout(pair_dropout)
        self.mlp = MLP(embedding_dim, hidden, rng, activation, dropout, batch_norm)
        self.output = Linear((embedding_dim, *hidden)[-1], 1, rng, bias=False)

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, NFMCache]:
        # BEGIN SOLUTION
        z_linear, linear = self.linear.forward(batch)  # eq. 14.7: (B,)
        e, factors = self.factors.forward(batch)  # eq. 14.1: (B, S, K)
        f, pairs = bi_interaction(e)  # eq. 14.3: (B, K)
        f, norm = self.norm.forward(f, mode) if self.norm else (f, None)  # eq. 14.4
        f, dropout = self.dropout.forward(f, mode)  # eq. 14.5
        h, mlp = self.mlp.forward(f, mode)  # eq. 14.6: (B, H)
        z_deep, output = self.output.forward(h)  # eq. 14.7: (B, 1)
        return z_linear + z_deep[:, 0], NFMCache(linear, factors, pairs, norm, dropout, mlp, output)
        # END SOLUTION

    def backward(self, dz: Array, cache: NFMCache) -> None:
        # BEGIN SOLUTION
        dh = self.output.backward(dz[:, None], cache.output)  # eq. 14.8: (B, H)
        df = self.mlp.backward(dh, cache.mlp)  # (B, K)
        df = self.dropout.backward(df, cache.dropout)  # eq. 14.9
        df = self.norm.backward(df, cache.norm) if self.norm else df  # eq. 14.10
        de = bi_interaction_backward(df, cache.pairs)  # eq. 14.12: (B, S, K)
        self.factors.backward(de, cache.factors)  # eq. 14.13
        self.linear.backward(dz, cache.linear)  # eq. 14.13
        # END SOLUTION

    tasks: ClassVar = {
        "click": {
            "learning_rate": 0.0003,
            "l2": 0.01,
            "with_prior": WITH_PRIOR | {"learning_rate": 0.006},
        },
        "rating": {
            "learning_rate": 0.0003,
            "l2": 0.03,
            "with_prior": WITH_PRIOR | {"learning_rate": 0.006},
        },
        "ranking": {**RANKING, "learning_rate": 0.003, "l2": 0.01},
    }
    check_settings = (
        {
            "embedding_dim": 3,
            "hidden": (6, 4),
            "pair_dropout": 0.25,
            "dropout": 0.25,
            "batch_norm": True,
        },
        {"hidden": (), "pair_dropout": 0, "batch_norm": False},
    )
