"""The factorisation machine (Rendle 2010): a weight for every pair of features. Chapter 05.

The pair's weight is <v_i, v_j>, so it can be estimated for pairs that were never seen together.
The values of a multi-valued field are not pooled: as in the paper, they pair with each other too.
"""

from typing import Any, ClassVar, NamedTuple

from ..nn.batch import Batch, Layout
from ..nn.embedding import Embedding
from ..nn.fast import sum_slots
from ..nn.parameter import PREDICT, Mode
from ..nn.types import Array, Count, Example, Positive, Rng
from .base import RANKING, WITH_PRIOR, Model
from .lr import LR


class SecondOrderCache(NamedTuple):
    e: Array  # (B, S, K)
    s: Array  # (B, K), the sum of e over the slots


def second_order(e: Array) -> tuple[Array, SecondOrderCache]:
    """Sum <e_i, e_j> over all pairs of slots i < j in O(SK), not O(S²K).  (B, S, K) -> (B,)"""
    # BEGIN SOLUTION
    s = sum_slots(e)  # eq. 5.3
    y = 0.5 * ((s**2).sum(axis=1) - (e**2).sum(axis=(1, 2)))  # eq. 5.5
    return y, SecondOrderCache(e, s)
    # END SOLUTION


def second_order_backward(dy: Array, cache: SecondOrderCache) -> Array:
    """The gradient of e.  (B,) -> (B, S, K)"""
    e, s = cache
    # BEGIN SOLUTION
    partners = s[:, None, :] - e  # eq. 5.7: for each slot, the sum of the others
    return dy[:, None, None] * partners  # eq. 5.8
    # END SOLUTION


def second_order_example(rng: Rng) -> Example:
    return {"e": rng.normal(size=(5, 3, 4))}


class FM(Model):
    """z = b + Σ w_i x_i + Σ_{i<j} <v_i, v_j> x_i x_j"""

    def __init__(
        self, layout: Layout, rng: Rng, embedding_dim: Count = 16, init_std: Positive = 0.01
    ) -> None:
        self.linear = LR(layout, rng)
        self.bias = self.linear.bias
        self.factors = Embedding(layout, embedding_dim, rng, init_std)

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, Any]:
        """The logits, and the caches (linear, factors, second_order)."""
        # BEGIN SOLUTION
        z_linear, linear_cache = self.linear.forward(batch)  # (B,)
        e, factors_cache = self.factors.forward(batch)  # eq. 5.3: (B, S, K), e_i = x_i v_i
        z_pairs, pairs_cache = second_order(e)  # eq. 5.5: (B,)
        return z_linear + z_pairs, (linear_cache, factors_cache, pairs_cache)  # eq. 5.2
        # END SOLUTION

    def backward(self, dz: Array, cache: Any) -> None:
        linear_cache, factors_cache, pairs_cache = cache
        # BEGIN SOLUTION
        de = second_order_backward(dz, pairs_cache)  # eq. 5.8
        self.factors.backward(de, factors_cache)  # eq. 5.9, eq. 5.10
        self.linear.backward(dz, linear_cache)  # eq. 5.6
        # END SOLUTION

    tasks: ClassVar = {
        "click": {"learning_rate": 0.001, "l2": 0.01, "with_prior": WITH_PRIOR},
        "rating": {"learning_rate": 0.001, "l2": 0.1, "with_prior": WITH_PRIOR},
        "ranking": {**RANKING, "learning_rate": 0.003, "l2": 0.01},
    }
    check_settings = ({"embedding_dim": 3},)
