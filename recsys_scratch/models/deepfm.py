"""DeepFM (Guo et al. 2017): an FM and a deep network that read the same vectors. Chapter 13.

The table is shared, so its gradient is the sum of what the two branches send back. The FM's bias
serves both branches; the paper puts that one constant in the deep output instead.
"""

from typing import Any, ClassVar, NamedTuple

from ..nn.activations import ActivationName
from ..nn.batch import Batch, Layout
from ..nn.embedding import Embedding
from ..nn.linear import Linear
from ..nn.mlp import MLP
from ..nn.parameter import PREDICT, Mode
from ..nn.pooling import Pool
from ..nn.types import Array, Count, Fraction, Positive, Rng, Widths
from .base import RANKING, WITH_PRIOR, Model
from .fm import second_order, second_order_backward
from .lr import LR


class DeepFMCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    factors: Any
    linear: Any
    pairs: Any
    pool: Any
    mlp: Any
    output: Any


class DeepFM(Model):
    """z = z_linear + z_pairs + z_deep"""

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        embedding_dim: Count = 16,
        hidden: Widths = (256, 128),
        activation: ActivationName = "relu",
        dropout: Fraction = 0.0,
        batch_norm: bool = False,
        init_std: Positive = 0.01,
    ) -> None:
        self.field_shape = (layout.n_fields, embedding_dim)  # (F, K)
        self.linear = LR(layout, rng)
        self.bias = self.linear.bias
        self.factors = Embedding(layout, embedding_dim, rng, init_std)
        self.pool = Pool()
        width = layout.n_fields * embedding_dim
        self.mlp = MLP(width, hidden, rng, activation, dropout, batch_norm)
        self.output = Linear(hidden[-1], 1, rng, bias=False)

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, DeepFMCache]:
        # BEGIN SOLUTION
        e, factors = self.factors.forward(batch)  # eq. 13.2: (B, S, K), read once for both

        z_linear, linear = self.linear.forward(batch)  # eq. 13.3: (B,)
        z_pairs, pairs = second_order(e)  # eq. 13.3: (B,)

        fields, pool = self.pool.forward(e, batch)  # eq. 13.4: (B, F, K)
        h, mlp = self.mlp.forward(fields.reshape(len(batch), -1), mode)  # eq. 13.5: (B, H)
        z_deep, output = self.output.forward(h)  # eq. 13.6: (B, 1)

        z = z_linear + z_pairs + z_deep[:, 0]  # eq. 13.7
        return z, DeepFMCache(factors, linear, pairs, pool, mlp, output)
        # END SOLUTION

    def backward(self, dz: Array, cache: DeepFMCache) -> None:
        # BEGIN SOLUTION
        dh = self.output.backward(dz[:, None], cache.output)  # eq. 13.9: (B, H)
        # eq. 13.10 for each layer, then the reshape that undoes eq. 13.4
        dfields = self.mlp.backward(dh, cache.mlp).reshape(-1, *self.field_shape)  # (B, F, K)
        de_deep = self.pool.backward(dfields, cache.pool)  # eq. 13.11: (B, S, K)

        de_pairs = second_order_backward(dz, cache.pairs)  # eq. 13.12: (B, S, K)
        self.linear.backward(dz, cache.linear)

        self.factors.backward(de_pairs + de_deep, cache.factors)  # eq. 13.13, eq. 13.14
        # END SOLUTION

    tasks: ClassVar = {
        "click": {"learning_rate": 0.0003, "l2": 0.01, "with_prior": WITH_PRIOR},
        "rating": {"learning_rate": 0.001, "l2": 0.03, "with_prior": WITH_PRIOR},
        "ranking": {**RANKING, "learning_rate": 0.003, "l2": 0.01},
    }
    check_settings = (
        {"embedding_dim": 3, "hidden": (6, 4), "dropout": 0.25, "batch_norm": True},
        {"activation": "tanh", "dropout": 0, "batch_norm": False},
    )
