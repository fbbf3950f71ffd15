"""From feature ids to vectors: look each one up, then weigh it by its value."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .batch import PADDING, Batch, Layout
from .fast import aligned_zeros, sum_by_row
from .memory import reserve_weights
from .parameter import Layer, Table
from .penalty import L2
from .rows import Lookup, RowGrad
from .types import Array, Example, NonNegative, Rng


class EmbeddingCache(NamedTuple):
    lookup: Lookup


def embedding(table: Array, lookup: Lookup) -> tuple[Array, EmbeddingCache]:
    """Read the table's row for each of `lookup.ids`.  (N, K), (B, S) -> (B, S, K)"""
    # BEGIN SOLUTION
    v = table.take(lookup.ids, axis=0)  # eq. 2.13
    return v, EmbeddingCache(lookup)
    # END SOLUTION


def embedding_backward(dv: Array, cache: EmbeddingCache) -> RowGrad:
    """The table's gradient, for the R rows that were read.  (B, S, K) -> RowGrad (R,), (R, K)"""
    rows, positions = cache.lookup.rows, cache.lookup.positions  # rows[positions] == ids
    # BEGIN SOLUTION
    drows = sum_by_row(dv, positions, len(rows))  # eq. 2.14: np.add.at(zeros, positions, dv)
    return RowGrad(rows, drows)
    # END SOLUTION


def embedding_example(rng: Rng) -> Example:
    ids = rng.permutation([1, 1, 1, 2, 2, 4, 4, 4, 4, 5, 5, 7, 8, 8, 8]).reshape(5, 3)
    return {"table": rng.normal(size=(9, 4)), "lookup": Lookup(ids)}


class WeighCache(NamedTuple):
    v: Array  # (B, S, K)
    x: Array  # (B, S)


def weigh(v: Array, x: Array) -> tuple[Array, WeighCache]:
    """Scale each slot's vector by the slot's value.  (B, S, K), (B, S) -> (B, S, K)"""
    # BEGIN SOLUTION
    e = v * x[:, :, None]  # eq. 2.15
    return e, WeighCache(v, x)
    # END SOLUTION


def weigh_backward(de: Array, cache: WeighCache) -> tuple[Array, Array]:
    """Gradients of v and x.  (B, S, K) -> (B, S, K), (B, S)"""
    v, x = cache
    # BEGIN SOLUTION
    dv = de * x[:, :, None]  # eq. 2.16
    dx = np.vecdot(de, v)  # eq. 2.16
    return dv, dx
    # END SOLUTION


def weigh_example(rng: Rng) -> Example:
    x = rng.normal(size=(5, 3))
    x[1, 2:] = x[3, 1:] = 0  # padding
    return {"v": rng.normal(size=(5, 3, 4)), "x": x}


class Embedding(Layer):
    """Gives each slot of a batch the vector e = x v.  Batch -> (B, S, K)"""

    l2 = l2_table = 0.0  # see `regularise`
    prior: Array | None = None  # (N,): a further l2 for each row, which is larger for a rare one

    def __init__(self, layout: Layout, size: int, rng: Rng, std: float = 0.01) -> None:
        reserve_weights(layout.n_rows, size)
        vectors = aligned_zeros((layout.n_rows, size), np.float32)
        rng.standard_normal(dtype=np.float32, out=vectors)
        vectors *= std
        vectors[[PADDING, *layout.offsets]] = 0  # an unknown value starts as no evidence
        self.layout, ends = layout, layout.offsets + layout.sizes
        self.table = Table(vectors, dict(enumerate(map(slice, layout.offsets, ends))))

    def forward(self, batch: Batch) -> tuple[Array, Any]:
        v, lookup_cache = embedding(self.table.value, batch.lookup)
        e, weigh_cache = (v, None) if batch.x is None else weigh(v, batch.x)
        return e, (lookup_cache, weigh_cache)

    def backward(self, de: Array, cache: Any) -> None:
        lookup_cache, weigh_cache = cache
        dv = de if weigh_cache is None else weigh_backward(de, weigh_cache)[0]
        self.table.add_grad(embedding_backward(dv, lookup_cache))

    def penalties(self, batch: Batch) -> Iterator[L2]:
        if self.l2 or self.prior is not None:
            rows, counts = batch.lookup.rows, batch.lookup.counts.astype(self.table.value.dtype)
            strength = self.l2 if self.prior is None else self.l2 + self.prior.take(rows)
            yield L2(self.table, (counts * (strength / len(batch)))[:, None], rows)  # eq. 3.9
        if self.l2_table:
            yield L2(self.table, self.l2_table)  # eq. 3.9


class FeatureWeights(Embedding):
    """One weight w for each feature, as a vector of length 1.  Batch -> w x, (B, S, 1)"""

    def __init__(self, layout: Layout, rng: Rng, std: float = 0.0) -> None:
        super().__init__(layout, 1, rng, std)


def regularise(model: Layer, l2: NonNegative = 0.0, l2_table: NonNegative = 0.0) -> None:
    """Set the two ways in which a model's embeddings are kept small.

    `l2` charges each example for the rows it reads, so a step touches only the batch's rows.
    `l2_table` charges for every row at every step, which suits small tables.
    """
    for layer in model.parts(Embedding):
        has_own_prior = isinstance(layer, FeatureWeights) and layer.prior is not None
        layer.l2, layer.l2_table = 0.0 if has_own_prior else l2, l2_table
