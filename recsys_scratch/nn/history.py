"""Embedding a row, its candidate item and its user's history from one table. Chapter 16.

An item's vector is D = F'·K wide: the embeddings of its F' fields, concatenated.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .batch import Batch, Layout, TrainingSet, UserHistory
from .embedding import embedding, embedding_backward
from .parameter import Layer
from .penalty import L2
from .pooling import FieldEmbedding
from .rows import Lookup
from .types import Array, Ids


def history_of(batch: Batch) -> UserHistory:
    assert batch.history, 'Only a model with `inputs = "history"` is given histories.'
    return batch.history


class EventEmbedding(Layer):
    """Embeds each distinct item once, and gives each event its item's vector.  -> (N, D)"""

    def __init__(self, factors: FieldEmbedding) -> None:
        self.factors = factors

    def forward(self, items: Batch, events: Ids) -> tuple[Array, Any]:
        fields, fields_cache = self.factors.forward(items)
        n_items, n_fields, size = fields.shape
        e, events_cache = embedding(fields.reshape(n_items, n_fields * size), Lookup(events))
        return e, (fields.shape, fields_cache, events_cache)

    def backward(self, de: Array, cache: Any) -> None:
        shape, fields_cache, events_cache = cache
        ditems = embedding_backward(de, events_cache).dense(shape[0])
        self.factors.backward(ditems.reshape(shape), fields_cache)


class HistoryEmbedding(Layer):
    """Batch -> the row's fields x (B, F·K), its candidate q (B, D), and the events e (N, D)."""

    def __init__(self, factors: FieldEmbedding, layout: Layout, l2_aware: float = 0.0) -> None:
        self.factors, self.events = factors, EventEmbedding(factors)
        self.item_fields, self.size = layout.item_fields, factors.table.value.shape[1]
        self.row_width = layout.n_fields * self.size  # F·K
        self.item_width = len(self.item_fields) * self.size  # D
        self.l2_aware, self.examples_with = l2_aware, np.zeros(layout.n_rows, np.int64)

    def forward(self, batch: Batch) -> tuple[tuple[Array, Array, Array], Any]:
        history = history_of(batch)
        fields, fields_cache = self.factors.forward(batch)
        x = fields.reshape(len(batch), -1)
        q = fields[:, self.item_fields].reshape(len(batch), -1)
        e, events_cache = self.events.forward(history.items, history.events)
        return (x, q, e), (fields_cache, events_cache)

    def backward(self, grads: tuple[Array, Array, Array], cache: Any) -> None:
        (dx, dq, de), (fields_cache, events_cache) = grads, cache
        dfields = dx.reshape(len(dx), -1, self.size).copy()
        dfields[:, self.item_fields] += dq.reshape(len(dq), -1, self.size)
        self.factors.backward(dfields, fields_cache)  # eq. 16.18
        self.events.backward(de, events_cache)  # eq. 16.18

    def prepare(self, train: TrainingSet) -> None:
        """Count n_j: the examples that contain each feature, in their fields or their history."""
        n_features = np.int64(len(self.examples_with))
        for batch in train.batches() if self.l2_aware else ():
            items, events, packed, negatives = history_of(batch)
            pairs = [np.arange(len(batch))[:, None] * n_features + batch.ids]
            for read in [events] if negatives is None else [events, negatives]:
                pairs.append(packed.rows[:, None] * n_features + items.ids[read])
            np.add.at(self.examples_with, np.unique(np.concatenate(pairs, None)) % n_features, 1)

    def penalties(self, batch: Batch) -> Iterator[L2]:
        """Mini-batch-aware L2: each feature in the batch pays once, and a common one pays less."""
        if self.l2_aware:
            table = self.factors.table
            rows = np.union1d(batch.ids, history_of(batch).items.ids)
            n = self.examples_with[rows, None].clip(1).astype(table.value.dtype)
            yield L2(table, self.l2_aware / n, rows)  # eq. 16.9
