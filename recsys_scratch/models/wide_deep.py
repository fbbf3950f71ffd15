"""Wide & Deep (Cheng et al. 2016): a table of crosses and a network, on one logit. Chapter 10.

The wide part memorises with FTRL and L1. The deep part generalises with the model's `optimizer`.
Crosses are made from each batch's ids, so they follow when another item is put in a row.
"""

from functools import reduce
from itertools import combinations
from math import prod
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from ..errors import InputError
from ..nn.activations import ActivationName
from ..nn.batch import PADDING, Batch, Layout, TrainingSet
from ..nn.linear import Linear
from ..nn.mlp import MLP
from ..nn.optimizers import FTRL, Optimizer
from ..nn.parameter import PREDICT, Buffer, Mode
from ..nn.pooling import FieldEmbedding
from ..nn.stacking import Stack
from ..nn.types import Array, Count, Fraction, Ids, NonNegative, Positive, Rng, Widths
from .base import RANKING, WITH_PRIOR, Model
from .lr import LR

Crosses: TypeAlias = tuple[tuple[str, ...], ...] | Literal["auto"] | None
AUTO_CROSSES = 6


def cross_product(a: Ids, b: Ids, n_rows: int) -> Ids:
    """AND of every id in a with every id in b, row by row.  (B, La), (B, Lb) -> (B, La·Lb)

    A cross's key is its ids read as digits in base `n_rows`. If either is PADDING, so is the key.
    """
    # BEGIN SOLUTION
    left, right = a[:, :, None], b[:, None, :]  # eq. 10.2: for every pairing within a row
    keys = np.where((left != PADDING) & (right != PADDING), left * n_rows + right, PADDING)
    return keys.reshape(len(a), -1)
    # END SOLUTION


def usual_crosses(layout: Layout) -> list[tuple[int, ...]]:
    """The pairs of fields with the fewest combinations, since those recur most.

    Where there is an item, each pair joins something about it to something that isn't.
    """
    categories = [f for f, field in enumerate(layout.fields) if field.kind != "numeric"]
    of_item = {f for f in categories if layout.fields[f].owner == "item"}
    pairs: list[tuple[int, ...]] = [*combinations(categories, 2)]
    pairs = [pair for pair in pairs if not of_item or len(of_item.intersection(pair)) == 1]
    return sorted(pairs, key=lambda pair: prod(layout.sizes[f] for f in pair))[:AUTO_CROSSES]


def named_cross(layout: Layout, names: tuple[str, ...]) -> tuple[int, ...]:
    fields, cross = tuple(sorted({layout.place(name) for name in names})), ":".join(names)
    if len(fields) < 2:
        raise InputError(f"The cross {cross!r} needs two different fields or more, as in a:b.")
    for field in (layout.fields[f] for f in fields):
        if field.kind == "numeric":
            advice = "Name it as categorical, or cut it into bands first."
            raise InputError(f"{field.name!r} is a number, and only categories cross. {advice}")
    if layout.n_rows ** len(fields) >= 2**63:
        raise InputError(f"The cross {cross!r} has too many fields for a table of this size.")
    return fields


class Wide(LR):
    """LR on [x; φ(x)]. Its table has a row for each feature, then one for each known cross."""

    def __init__(self, layout: Layout, rng: Rng, crosses: Crosses = "auto") -> None:
        super().__init__(layout, rng)
        self.n_features = layout.n_rows
        if crosses == "auto":
            self.crosses = usual_crosses(layout)
        else:
            self.crosses = sorted({named_cross(layout, names) for names in crosses or ()})
        self.known = Buffer([PADDING], np.int64)  # the crosses' keys, ascending
        self.known.resizable = self.weights.table.resizable = True

    def cross_keys(self, batch: Batch) -> Ids:
        """The keys of all the crosses that hold in each row, and PADDING.  -> (B, C)"""
        keys = [batch.ids[:, :0]]
        for fields in self.crosses:
            ids = (batch.ids_of(field).astype(np.int64) for field in fields)
            keys.append(reduce(lambda a, b: cross_product(a, b, self.n_features), ids))
        return np.concatenate(keys, axis=1)

    def prepare(self, train: TrainingSet) -> None:
        """Give a weight to each cross that occurs twice or more."""
        found = [keys[keys != PADDING] for keys in map(self.cross_keys, train.batches())]
        keys, counts = np.unique(np.concatenate(found), return_counts=True)
        self.known.value, table = np.append(PADDING, keys[counts >= 2]), self.weights.table
        table.value = np.pad(
            table.value[: self.n_features], ((0, len(self.known.value) - 1), (0, 0))
        )

    def widen(self, batch: Batch) -> Batch:
        """The batch with a slot for each cross: φ is 1 if it holds and is known, or else 0."""
        keys, known = self.cross_keys(batch), self.known.value
        place = known.searchsorted(keys, side="right") - 1
        phi = (known[place] == keys) & (keys != PADDING)  # eq. 10.1
        rows = np.where(phi, self.n_features - 1 + place, PADDING)
        x = np.ones(batch.ids.shape, np.float32) if batch.x is None else batch.x
        return Batch(np.hstack([batch.ids, rows]), np.hstack([x, phi]))

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, Any]:
        return super().forward(self.widen(batch))  # eq. 10.3


class WideDeepCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    wide: Any
    factors: Any
    stack: Any
    mlp: Any
    output: Any


class WideDeep(Model):
    """z = z_wide + z_deep"""

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        crosses: Crosses = "auto",
        wide_learning_rate: Positive = 0.05,
        wide_l1: NonNegative = 5.0,
        embedding_dim: Count = 16,
        hidden: Widths = (256, 128),
        activation: ActivationName = "relu",
        dropout: Fraction = 0.0,
        batch_norm: bool = False,
        init_std: Positive = 0.01,
    ) -> None:
        self.wide = Wide(layout, rng, crosses)
        self.bias = self.wide.bias
        self.wide_learning_rate, self.wide_l1 = wide_learning_rate, wide_l1
        self.factors = FieldEmbedding(layout, embedding_dim, rng, init_std)
        self.stack = Stack(layout, embedding_dim)
        self.mlp = MLP(self.stack.width, hidden, rng, activation, dropout, batch_norm)
        self.output = Linear(hidden[-1], 1, rng, bias=False)

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, WideDeepCache]:
        # BEGIN SOLUTION
        z_wide, wide = self.wide.forward(batch)  # eq. 10.3: (B,)

        e, factors = self.factors.forward(batch)  # eq. 10.5: (B, F, K)
        a, stack = self.stack.forward(e, batch)  # eq. 10.5: (B, D)
        a, mlp = self.mlp.forward(a, mode)  # eq. 10.6: (B, H)
        z_deep, output = self.output.forward(a)  # eq. 10.6: (B, 1)

        # eq. 10.7
        return z_wide + z_deep[:, 0], WideDeepCache(wide, factors, stack, mlp, output)
        # END SOLUTION

    def backward(self, dz: Array, cache: WideDeepCache) -> None:
        # BEGIN SOLUTION
        self.wide.backward(dz, cache.wide)  # eq. 10.8, eq. 10.9

        da = self.output.backward(dz[:, None], cache.output)  # eq. 10.8, eq. 10.10: (B, H)
        da = self.mlp.backward(da, cache.mlp)  # eq. 10.10: (B, D)
        de = self.stack.backward(da, cache.stack)  # (B, F, K)
        self.factors.backward(de, cache.factors)  # eq. 10.11
        # END SOLUTION

    def own_optimizers(self, batch_size: int) -> list[Optimizer]:
        """FTRL takes the wide weights. The bias stays with the rest, out of L1's reach."""
        table = self.wide.weights.table
        return [FTRL([table], self.wide_learning_rate, self.wide_l1, batch_size=batch_size)]

    tasks: ClassVar = {
        "click": {
            "optimizer": "adagrad",
            "quantiles": 100,
            "learning_rate": 0.01,
            "l2": 0.01,
            "with_prior": WITH_PRIOR | {"learning_rate": 0.02},
        },
        "rating": {
            "optimizer": "adagrad",
            "quantiles": 100,
            "learning_rate": 0.01,
            "l2": 0.03,
            "with_prior": WITH_PRIOR | {"learning_rate": 0.02},
        },
        "ranking": {
            "optimizer": "adagrad",
            "quantiles": 100,
            **RANKING,
            "learning_rate": 0.02,
            "l2": 0.01,
        },
    }
    check_settings = (
        {"embedding_dim": 3, "hidden": (6, 4), "dropout": 0.25, "batch_norm": True},
        {"crosses": None, "dropout": 0, "batch_norm": False},
    )
