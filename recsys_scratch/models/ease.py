"""EASE (Steck 2019): each item's column, predicted from the other items' by ridge regression.

With X the binary matrix of interactions, the zero diagonal keeps an item from predicting itself:

    L = ‖X - XB‖² + λ ‖B‖²,  with diag(B) = 0

Setting the gradient to zero off the diagonal gives B from one matrix inverse.
"""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from ..errors import InputError
from ..nn.batch import ITEM, USER, Batch, Layout, TrainingSet
from ..nn.fast import invert_positive_definite
from ..nn.matrix import SparseMatrix
from ..nn.memory import require_memory
from ..nn.parameter import PREDICT, Mode, Parameter
from ..nn.types import Array, Ids, Positive, Rng
from .base import Model

MOST_ITEMS = 20_000  # B has their number squared, and the inverse takes their number cubed


def item_weights(XtX: Array, ridge: float) -> Array:
    """B_ij = -P_ij / P_jj off the diagonal and 0 on it, with P = (XᵀX + λI)⁻¹.  (N, N) -> (N, N)"""
    # BEGIN SOLUTION
    P = invert_positive_definite(XtX + ridge * np.eye(len(XtX), dtype=XtX.dtype))  # np.linalg.inv
    B = P / -np.diag(P)
    np.fill_diagonal(B, 0)
    return B
    # END SOLUTION


class EASE(Model):
    """z = Σ B[j, item], over the user's items j."""

    inputs, sampling = "ids", None

    def __init__(self, layout: Layout, rng: Rng, ridge: Positive | None = None) -> None:
        if (n_items := layout.sizes[ITEM] - 1) > MOST_ITEMS:
            raise InputError(
                f"ease takes at most {MOST_ITEMS:,} items, and this table has {n_items:,}. Use "
                "als, or drop the rare ones with --min-events."
            )
        require_memory(16 * n_items**2, f"ease on {n_items:,} items", "Use als.")
        self.offsets, self.ridge = layout.offsets, ridge
        self.X = SparseMatrix(layout.sizes[USER])
        self.B = Parameter(np.zeros((layout.sizes[ITEM],) * 2, np.float32))

    def prepare(self, train: TrainingSet) -> None:
        users, items = (train.ids[:, :2] - self.offsets).T
        self.X.fill(users, items, np.ones(len(users)))
        # Users with many items make the items' columns more alike, which calls for more.
        ridge = self.ridge or 30 * (len(self.X.values.value) / len(np.unique(users))) ** 0.5
        self.B.value = item_weights(self.X.gram(len(self.B.value)), ridge)

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, None]:
        users, items = (batch.ids - self.offsets).T
        rows, liked = self.X.cells(users)
        z = np.bincount(rows, self.B.value[liked, items[rows]], len(batch))
        return z.astype(self.B.value.dtype), None

    def item_scorer(self, items: Batch) -> Callable[[Batch], Array]:
        columns = items.ids[:, 0] - self.offsets[ITEM]

        def score(batch: Batch) -> Array:
            x, liked = self.X.dense(batch.ids[:, USER] - self.offsets[USER])
            if 8 * len(columns) < len(self.B.value):  # few enough to pick out first
                return x @ self.B.value[np.ix_(liked, columns)]
            return (x @ self.B.value[liked])[:, columns]

        return score

    def fold_in(self, liked: Ids, items: Batch) -> Array:
        z = self.B.value[liked - self.offsets[ITEM]].sum(axis=0)
        return z[items.ids[:, 0] - self.offsets[ITEM]]

    tasks: ClassVar = {"ranking": {}}
