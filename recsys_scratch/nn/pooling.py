"""One vector for each field, however many values the field holds."""

from typing import Any, NamedTuple

import numpy as np

from .batch import Batch
from .embedding import Embedding
from .parameter import Layer
from .types import Array, Example, Ids, Rng


class PoolCache(NamedTuple):
    field_of_slot: Ids  # (S,)


def pool(e: Array, *, field_of_slot: Ids) -> tuple[Array, PoolCache]:
    """Add up the slots of each field.  (B, S, K), (S,) -> (B, F, K)

    The n values of a cell were weighed by 1/n and its padding by 0, so the sum is their mean.
    """
    n_fields = field_of_slot.max() + 1
    # BEGIN SOLUTION
    M = np.arange(n_fields)[:, None] == field_of_slot  # (F, S): whether slot s is in field f
    return M @ e, PoolCache(field_of_slot)  # eq. 2.17
    # END SOLUTION


def pool_backward(dy: Array, cache: PoolCache) -> Array:
    """The gradient of e.  (B, F, K) -> (B, S, K)"""
    # BEGIN SOLUTION
    return dy[:, cache.field_of_slot]  # eq. 2.18
    # END SOLUTION


def pool_example(rng: Rng) -> Example:
    return {"e": rng.normal(size=(2, 6, 4)), "field_of_slot": np.array([0, 1, 1, 1, 2, 2])}


class Pool(Layer):
    """Slots to fields. There is nothing to do when each field has one slot."""

    def forward(self, e: Array, batch: Batch) -> tuple[Array, PoolCache | None]:
        if batch.field_of_slot is None:
            return e, None
        return pool(e, field_of_slot=batch.field_of_slot)

    def backward(self, dy: Array, cache: PoolCache | None) -> Array:
        return dy if cache is None else pool_backward(dy, cache)


class FieldEmbedding(Embedding):
    """Embed, then pool: one vector for each field.  Batch -> (B, F, K)"""

    def forward(self, batch: Batch) -> tuple[Array, Any]:
        slots, slots_cache = super().forward(batch)
        e, pool_cache = Pool().forward(slots, batch)
        return e, (slots_cache, pool_cache)

    def backward(self, de: Array, cache: Any) -> None:
        slots_cache, pool_cache = cache
        super().backward(Pool().backward(de, pool_cache), slots_cache)
