"""AutoRec (Sedhain et al. 2015): an autoencoder for one item's, or one user's, ratings. Chapter 06.

It squeezes a vector of ratings through a hidden layer and rebuilds it, and what it rebuilds in a
gap is a prediction. The input is always a vector of *training* ratings, which the model keeps.

A batch of (user, item) rows says which G vectors to rebuild, and which of their entries to return.
The arrays hold just the C columns that are in use, so nothing is as large as users × items.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from ..nn.activations import Activation, sigmoid, sigmoid_backward
from ..nn.batch import ITEM, USER, Batch, Layout, TrainingSet
from ..nn.dropout import Dropout
from ..nn.examples import normal_arrays
from ..nn.initializers import normal
from ..nn.matrix import SparseMatrix
from ..nn.parameter import PREDICT, Buffer, Layer, Mode, Parameter, Table
from ..nn.penalty import L2
from ..nn.rows import Lookup, RowGrad
from ..nn.types import Array, Count, Example, Fraction, Ids, NonNegative, Positive, Rng
from .base import Model


class EncodeCache(NamedTuple):
    r: Array  # (G, C)


def encode(V: Array, mu: Array, *, r: Array) -> tuple[Array, EncodeCache]:
    """The hidden units before g. A gap in r is a 0.  (C, H), (H,), (G, C) -> (G, H)"""
    # BEGIN SOLUTION
    return r @ V + mu, EncodeCache(r)  # eq. 6.1
    # END SOLUTION


def encode_backward(da: Array, cache: EncodeCache) -> tuple[Array, Array]:
    """Gradients of V and mu. The ratings are data, and need none.  (G, H) -> (C, H), (H,)"""
    # BEGIN SOLUTION
    dV = cache.r.T @ da  # eq. 6.10
    dmu = da.sum(axis=0)  # eq. 6.10
    return dV, dmu
    # END SOLUTION


def encode_example(rng: Rng) -> Example:
    ratings = rng.integers(1, 6, size=(5, 4)) * (rng.permutation(20).reshape(5, 4) >= 7)
    return normal_arrays(rng, V=(4, 3), mu=3) | {"r": ratings.astype(float)}


class DecodeCache(NamedTuple):
    h: Array  # (G, H)
    W: Array  # (C, H)
    rows: Ids  # (B,)
    columns: Ids  # (B,)


def decode(h: Array, W: Array, b: Array, *, rows: Ids, columns: Ids) -> tuple[Array, DecodeCache]:
    """Rebuild the vectors, and keep the B entries at (rows, columns): that is the mask.

    (G, H), (C, H), (C, 1) -> (B,)
    """
    # BEGIN SOLUTION
    o = h @ W.T + b.T  # eq. 6.2: (G, C)
    return o[rows, columns], DecodeCache(h, W, rows, columns)  # eq. 6.3
    # END SOLUTION


def decode_backward(do: Array, cache: DecodeCache) -> tuple[Array, Array, Array]:
    """Gradients of h, W and b. An entry may be kept twice.  (B,) -> (G, H), (C, H), (C, 1)"""
    h, W, rows, columns = cache
    # BEGIN SOLUTION
    D = np.zeros((len(h), len(W)), do.dtype)
    np.add.at(D, (rows, columns), do)  # eq. 6.7: zero wherever the mask is
    dW = D.T @ h  # eq. 6.8
    db = D.sum(axis=0)[:, None]  # eq. 6.8
    dh = D @ W  # eq. 6.9
    return dh, dW, db
    # END SOLUTION


def decode_example(rng: Rng) -> Example:
    rows, columns = np.array([[0, 0, 1, 2, 2, 2, 4], [1, 3, 0, 1, 1, 2, 0]])
    return normal_arrays(rng, h=(5, 3), W=(6, 3), b=(6, 1)) | {"rows": rows, "columns": columns}


class AutoRecCache(NamedTuple):
    """The rows of V, and of W and the bias, that were used. Then each step's cache, in order."""

    V_rows: Ids
    W_rows: Ids
    encode: Any
    g: Any
    decode: Any
    f: Any


class AutoRec(Model):
    """z = f(W g(V r + μ) + b), at the entry that each row asks for."""

    inputs = "ids"

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        orientation: Literal["item", "user"] = "item",
        hidden: Count = 500,
        activation: Literal["sigmoid", "identity", "relu", "tanh"] = "sigmoid",
        output: Literal["identity", "sigmoid"] = "identity",
        frobenius: NonNegative | None = None,
        dropout: Fraction = 0.25,
        shift: float | None = None,
        init_std: Positive = 0.01,
    ) -> None:
        by_item = orientation == "item"  # an item's vector has a column for each user
        self.sampling = "by_item" if by_item else "by_user"
        self.vector_field, self.column_field = (ITEM, USER) if by_item else (USER, ITEM)
        self.offsets, C = layout.offsets, layout.sizes[self.column_field]
        self.ratings = SparseMatrix(layout.sizes[self.vector_field])

        self.V = Parameter(normal(init_std, (C, hidden), rng))
        self.mu = Parameter(np.zeros(hidden))
        self.W = Table(normal(init_std, (C, hidden), rng), {self.column_field: slice(C)})
        self.bias = Table(np.zeros((C, 1)), {self.column_field: slice(C)})
        self.dropout, self.g = Dropout(dropout), Activation(activation)
        self.f = ScaledSigmoid() if output == "sigmoid" else Activation("identity")
        self.frobenius = frobenius
        # Who rated an item says much, and what a user rated says less.
        self.shift = (7.0 if by_item else 0.0) if shift is None else shift

    def locate(self, ids: Ids) -> tuple[Lookup, Lookup]:
        """Where each row's rating stands in the matrix: its vector, and its column."""
        places = ids - self.offsets
        return Lookup(places[:, self.vector_field]), Lookup(places[:, self.column_field])

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, AutoRecCache]:
        """r, W and b have rows for the distinct vectors and columns. `.positions` index them."""
        vectors, columns = self.locate(batch.ids)
        r, V_rows = self.ratings.dense(vectors.rows)  # (G, C)
        r, _ = self.dropout.forward(r, mode)
        W_rows = columns.rows
        V, W, b = self.V.value[V_rows], self.W.value[W_rows], self.bias.value[W_rows]
        # BEGIN SOLUTION
        a, encoded = encode(V, self.mu.value, r=r)  # eq. 6.1: (G, H)
        h, g = self.g.forward(a)  # eq. 6.1
        o, decoded = decode(h, W, b, rows=vectors.positions, columns=columns.positions)  # eq. 6.3
        z, f = self.f.forward(o)  # eq. 6.2: (B,)
        return z, AutoRecCache(V_rows, W_rows, encoded, g, decoded, f)
        # END SOLUTION

    def backward(self, dz: Array, cache: AutoRecCache) -> None:
        """Only some rows of V, W and the bias were used, so their gradients are RowGrads."""
        # BEGIN SOLUTION
        do = self.f.backward(dz, cache.f)  # eq. 6.6
        dh, dW, db = decode_backward(do, cache.decode)  # eq. 6.8, eq. 6.9
        da = self.g.backward(dh, cache.g)  # eq. 6.9
        dV, dmu = encode_backward(da, cache.encode)  # eq. 6.10
        self.W.add_grad(RowGrad(cache.W_rows, dW))
        self.bias.add_grad(RowGrad(cache.W_rows, db))
        self.V.add_grad(RowGrad(cache.V_rows, dV))
        self.mu.add_grad(dmu)
        # END SOLUTION

    def prepare(self, train: TrainingSet) -> None:
        """Keep the standardised ratings. `shift` lifts them away from the 0 of a gap."""
        vectors, columns = self.locate(train.ids)
        self.ratings.fill(vectors.ids, columns.ids, train.labels + self.shift)
        self.n_ratings = np.bincount(columns.ids, minlength=len(self.V.value)).clip(1)
        if self.frobenius is None:
            N, m, n = len(train.ids), len(vectors.rows), len(columns.rows)
            self.frobenius = 0.26 * (np.sqrt(N / m) + np.sqrt(N / n)) ** 2  # eq. 6.12

    def penalties(self, batch: Batch) -> Iterator[L2]:
        """Each rating pays its fraction of the Frobenius penalty on its column's weights."""
        _, columns = self.locate(batch.ids)
        fraction = columns.counts / self.n_ratings[columns.rows]
        strength = (self.frobenius * fraction / (2 * len(batch)))[:, None]  # eq. 6.11
        for weights in (self.V, self.W):
            yield L2(weights, strength.astype(weights.value.dtype), columns.rows)

    def vectors(self, field: int, rows: Ids) -> Array:
        """The rows of W for the columns' side, and the hidden units for the encoded side."""
        places = rows - self.offsets[field]
        if field == self.column_field:
            return self.W.value[places]
        blocks = map(self.ratings.dense, np.array_split(places, 1 + len(places) // 256))
        a = np.vstack([encode(self.V.value[V_rows], self.mu.value, r=r)[0] for r, V_rows in blocks])
        return self.g.forward(a)[0]

    def item_scorer(self, items: Batch) -> Callable[[Batch], Array]:
        item_ids, field = items.ids[:, 0], self.column_field
        item_vectors = self.vectors(ITEM, item_ids)

        def score(batch: Batch) -> Array:
            columns = (batch.ids_of(USER) if field == USER else item_ids) - self.offsets[field]
            o = self.vectors(USER, batch.ids[:, USER]) @ item_vectors.T
            return self.f.forward(o + self.bias.value[columns, 0])[0]

        return score

    @classmethod
    def unused_settings(cls, chosen: Mapping[str, Any]) -> dict[str, str]:
        return dict.fromkeys(["l2", "l2_table", "prior"], "AutoRec's penalty is frobenius")

    tasks: ClassVar = {
        "rating": {
            "learning_rate": 0.001,
            "batch_size": 64,
            "patience": 15,
            "with_prior": {"linear_start": True, "patience": 5},
        }
    }
    check_settings = (
        {"hidden": 3, "dropout": 0.25, "output": "sigmoid", "frobenius": 3},
        {"orientation": "user", "activation": "identity", "output": "identity"},
    )


class ScaledSigmoid(Layer):
    """The other choice of f: a sigmoid that is stretched over the range of the ratings."""

    def __init__(self) -> None:
        self.span = Buffer([0, 1])  # the lowest rating, and the range

    def prepare(self, train: TrainingSet) -> None:
        self.span.value[...] = train.labels.min(), np.ptp(train.labels)

    def forward(self, o: Array) -> tuple[Array, Any]:
        s, cache = sigmoid(o)
        return self.span.value[0] + self.span.value[1] * s, cache  # eq. 6.2

    def backward(self, dz: Array, cache: Any) -> Array:
        return sigmoid_backward(dz * self.span.value[1], cache)  # eq. 6.6
