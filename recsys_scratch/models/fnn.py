"""The FM-supported neural network (Zhang, Du and Wang 2016): an MLP on a trained FM. Chapter 12.

Stage one trains an FM. Stage two copies its parameters into the bottom layer and trains everything.
The paper also pre-trains the hidden layers as Boltzmann machines; here they start at random.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..nn.activations import ActivationName
from ..nn.batch import Batch, Layout
from ..nn.embedding import FeatureWeights
from ..nn.examples import normal_arrays
from ..nn.linear import Linear
from ..nn.mlp import MLP
from ..nn.parameter import PREDICT, Mode, Parameter
from ..nn.pooling import FieldEmbedding
from ..nn.types import Array, Count, Example, Fraction, Positive, Rng, Widths
from .base import RANKING, WITH_PRIOR, Pretrainable, Stage
from .fm import FM


class BottomCache(NamedTuple):
    n_fields: int


def bottom(w0: Array, w: Array, v: Array) -> tuple[Array, BottomCache]:
    """Lay out (w0, w_1, v_1, ..., w_F, v_F).  (1,), (B, F, 1), (B, F, K) -> (B, 1 + F(K + 1))"""
    # BEGIN SOLUTION
    blocks = np.concatenate([w, v], axis=2).reshape(len(v), -1)  # eq. 12.2
    return np.hstack([np.tile(w0, (len(v), 1)), blocks]), BottomCache(v.shape[1])  # eq. 12.2
    # END SOLUTION


def bottom_backward(du: Array, cache: BottomCache) -> tuple[Array, Array, Array]:
    """Gradients of w0, w and v.  (B, 1 + F(K + 1)) -> (1,), (B, F, 1), (B, F, K)"""
    # BEGIN SOLUTION
    dblocks = du[:, 1:].reshape(len(du), cache.n_fields, -1)  # eq. 12.8
    dw, dv = dblocks[:, :, :1], dblocks[:, :, 1:]  # eq. 12.8
    dw0 = du[:, :1].sum(axis=0)  # eq. 12.9
    return dw0, dw, dv
    # END SOLUTION


def bottom_example(rng: Rng) -> Example:
    return normal_arrays(rng, w0=1, w=(5, 3, 1), v=(5, 3, 4))


class FieldWeights(FieldEmbedding, FeatureWeights):
    """The first-order weights, pooled by field.  Batch -> (B, F, 1)"""


class FNNCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    weights: Any
    factors: Any
    bottom: Any
    mlp: Any
    output: Any


class FNN(Pretrainable):
    """z = w_out · MLP(w0, w_1, v_1, ..., w_F, v_F) + b"""

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        embedding_dim: Count = 16,
        hidden: Widths = (256, 128),
        activation: ActivationName = "tanh",
        dropout: Fraction = 0.0,
        init_std: Positive = 0.01,
    ) -> None:
        self.w0 = Parameter([0])
        self.weights = FieldWeights(layout, rng, init_std)
        self.factors = FieldEmbedding(layout, embedding_dim, rng, init_std)
        self.mlp = MLP(1 + layout.n_fields * (embedding_dim + 1), hidden, rng, activation, dropout)
        self.output = Linear(hidden[-1], 1, rng)
        self.bias = self.output.bias

    @classmethod
    def first_stages(cls) -> tuple[Stage, ...]:
        return (Stage(FM),)

    def start_from(self, fm: FM) -> None:
        """Copy the FM's numbers in. Sharing its arrays would let fine-tuning change it."""
        self.w0.value[...] = fm.bias.value
        self.weights.load_state_dict(fm.linear.weights.state_dict())
        self.factors.load_state_dict(fm.factors.state_dict())

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, FNNCache]:
        # BEGIN SOLUTION
        w, weights = self.weights.forward(batch)  # eq. 12.1: (B, F, 1)
        v, factors = self.factors.forward(batch)  # eq. 12.1: (B, F, K)
        u, laid_out = bottom(self.w0.value, w, v)  # eq. 12.2: (B, 1 + F(K + 1))
        h, mlp = self.mlp.forward(u, mode)  # eq. 12.3: (B, H)
        z, output = self.output.forward(h)  # eq. 12.4: (B, 1)
        return z[:, 0], FNNCache(weights, factors, laid_out, mlp, output)
        # END SOLUTION

    def backward(self, dz: Array, cache: FNNCache) -> None:
        # BEGIN SOLUTION
        dh = self.output.backward(dz[:, None], cache.output)  # eq. 12.7
        du = self.mlp.backward(dh, cache.mlp)  # eq. 12.7
        dw0, dw, dv = bottom_backward(du, cache.bottom)  # eq. 12.8
        self.w0.add_grad(dw0)  # eq. 12.9
        self.weights.backward(dw, cache.weights)  # eq. 12.10
        self.factors.backward(dv, cache.factors)  # eq. 12.10
        # END SOLUTION

    tasks: ClassVar = {
        "click": {"learning_rate": 0.0003, "l2": 0.1, "with_prior": WITH_PRIOR},
        "rating": {"learning_rate": 0.0003, "l2": 0.03, "with_prior": WITH_PRIOR},
        "ranking": {**RANKING, "learning_rate": 0.001, "l2": 0.01},
    }
    check_settings = (
        {"embedding_dim": 3, "hidden": (6, 4), "dropout": 0.25},
        {"activation": "relu", "dropout": 0},
    )
