"""Implicit ALS (Hu, Koren and Volinsky 2008): matrix factorisation with no negative samples.

With X the binary matrix of interactions, every pair counts, and an observed one α more:

    L = Σ_{u,i} (1 + α X_ui) (X_ui - p_u·q_i)² + λ (‖P‖² + ‖Q‖²)

With Q held still this is a ridge regression for each p_u, whose gradient can be set to zero; and
likewise for Q. Alternating least squares solves one side and then the other.
"""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from ..nn.batch import ITEM, USER, Batch, Layout, TrainingSet
from ..nn.fast import solve_updated
from ..nn.initializers import normal
from ..nn.matrix import SparseMatrix
from ..nn.parameter import PREDICT, Buffer, Mode, Table
from ..nn.types import Array, Count, Ids, Positive, Rng
from .base import Model


def gram(Q: Array, ridge: float) -> Array:
    """QᵀQ + λI: what every pair adds to the normal equations, for any user.  (N, K) -> (K, K)"""
    # BEGIN SOLUTION
    return Q.T @ Q + ridge * np.eye(Q.shape[1], dtype=Q.dtype)
    # END SOLUTION


def best_vectors(G: Array, Qu: Array, alpha: float) -> Array:
    """p_u = (G + α Quᵀ Qu)⁻¹ (1 + α) Σ_i q_i, for B users with L items each.

    G is the `gram`, and Qu holds each user's items' vectors.  (K, K), (B, L, K) -> (B, K)
    """
    # BEGIN SOLUTION
    # solve_updated(G, U) is np.linalg.solve(G + Uᵀ U, Uᵀ 1), for each U of a stack
    return (1 + alpha) / alpha**0.5 * solve_updated(G, alpha**0.5 * Qu)
    # END SOLUTION


class ALS(Model):
    """z = <p_user, q_item>. Users and items share one table."""

    inputs, sampling = "ids", None

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        embedding_dim: Count = 192,
        alpha: Positive | None = None,
        ridge: Positive = 20.0,
        sweeps: Count = 6,
    ) -> None:
        self.rows = [
            slice(start, start + n) for start, n in zip(layout.offsets, layout.sizes, strict=True)
        ]
        start = normal(0.01, (layout.n_rows, embedding_dim), rng)
        self.factors = Table(start, dict(enumerate(self.rows)))
        self.alpha, self.ridge, self.sweeps = Buffer([alpha or 0]), ridge, sweeps

    def prepare(self, train: TrainingSet) -> None:
        P, Q = (self.factors.value[rows] for rows in self.rows)
        users, items = (train.ids[:, side] - self.rows[side].start for side in (USER, ITEM))
        X, Xt = SparseMatrix(len(P)), SparseMatrix(len(Q))
        X.fill(users, items, train.labels)
        Xt.fill(items, users, train.labels)
        if not self.alpha.value:  # the sparser the matrix, the more an interaction must count
            self.alpha.value[...] = (len(P) * len(Q) / len(X.values.value)) ** 0.5
        for _ in range(self.sweeps):
            self.solve(Q, Xt, P)
            self.solve(P, X, Q)

    def solve(self, P: Array, X: SparseMatrix, Q: Array) -> None:
        """Set every row of P to its best, with Q held still."""
        G, P[...] = gram(Q, self.ridge), 0
        for users, items in X.rows_by_length():
            P[users] = best_vectors(G, Q[items], self.alpha.value.item())

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, None]:
        v = self.factors.value[batch.ids]
        return np.vecdot(v[:, USER], v[:, ITEM]), None

    def item_scorer(self, items: Batch) -> Callable[[Batch], Array]:
        q = self.factors.value[items.ids[:, 0]]
        return lambda batch: self.factors.value[batch.ids[:, USER]] @ q.T

    def fold_in(self, liked: Ids, items: Batch) -> Array:
        v = self.factors.value
        G = gram(v[self.rows[ITEM]][1:], self.ridge)  # without the unknown item
        return v[items.ids[:, 0]] @ best_vectors(G, v[liked][None], self.alpha.value.item())[0]

    def vectors(self, field: int, rows: Ids) -> Array:
        return self.factors.value[rows]

    tasks: ClassVar = {"ranking": {}}
    check_settings = ({"embedding_dim": 3, "ridge": 0.5, "sweeps": 2},)
