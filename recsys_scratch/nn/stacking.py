"""One long vector for each row: the categories' embeddings concatenated, then the plain numbers."""

import numpy as np

from .batch import Batch, Layout
from .parameter import Layer
from .types import Array


class Stack(Layer):
    """(B, F, K) -> (B, D). A numeric field isn't embedded: it gives x, and 1 if x is missing."""

    def __init__(self, layout: Layout, size: int) -> None:
        is_number = np.array([field.kind == "numeric" for field in layout.fields])
        self.embedded, self.numeric = np.flatnonzero(~is_number), np.flatnonzero(is_number)
        self.missing_rows = layout.offsets[self.numeric]
        self.field_shape = (layout.n_fields, size)  # (F, K)
        self.width = len(self.embedded) * size + 2 * len(self.numeric)  # D

    def forward(self, fields: Array, batch: Batch) -> tuple[Array, None]:
        """Numeric fields come before multi-valued ones, so a number's slot is its field."""
        vectors = fields.take(self.embedded, axis=1).reshape(len(batch), -1)
        missing = batch.ids.take(self.numeric, axis=1) == self.missing_rows
        x = 1 if batch.x is None else batch.x.take(self.numeric, axis=1)
        parts = [vectors, x * ~missing, missing]  # eq. 8.3
        return np.concatenate(parts, axis=1, dtype=fields.dtype), None

    def backward(self, dy: Array, cache: None) -> Array:
        """Cut the gradient where the vectors were joined. The numbers' part has nowhere to go."""
        n_embedded, size = len(self.embedded), self.field_shape[1]
        dfields = np.zeros((len(dy), *self.field_shape), dy.dtype)
        dfields[:, self.embedded] = dy[:, : n_embedded * size].reshape(len(dy), n_embedded, size)
        return dfields
