"""Noticing a column that gives the target away."""

from collections.abc import Iterator

import numpy as np

from ..errors import warn
from ..nn.fields import Kind
from ..nn.rows import concatenated_ranges
from ..nn.types import Array, Ids
from .encoder import Encoder
from .examples import Examples

MOST_ROWS, FEWEST_ROWS, BANDS = 100_000, 20, 64
SUSPICIOUS = 0.85  # the fraction of the target's variance that one column explains on its own


def warn_of_leaks(encoder: Encoder, train: Examples, valid: Examples) -> None:
    """Predict the validation rows from each field alone, by the training mean for its value."""
    schema = encoder.schema
    if not schema.target or len(valid) < FEWEST_ROWS or not valid.y.var():
        return
    train, valid = (
        rows.take(np.arange(0, len(rows), len(rows) // MOST_ROWS + 1)) for rows in (train, valid)
    )
    mean = train.y.mean()
    for place, field in enumerate(schema.fields):
        if field.name in (schema.user, schema.item):
            continue
        known, asked = _values(train, valid, place, field.kind)
        size = max(known.max(), asked.max()) + 1
        lift = np.bincount(known, train.y - mean, size) / np.bincount(known, minlength=size).clip(1)
        explained = 1 - np.mean((valid.y - mean - lift[asked]) ** 2) / max(valid.y.var(), 1e-300)
        if explained > SUSPICIOUS:
            warn(
                f"Column {field.column!r} alone explains {explained:.0%} of {schema.target!r}. If "
                "it is only known afterwards, the scores will flatter the model: --ignore it."
            )


def _values(train: Examples, valid: Examples, place: int, kind: Kind) -> list[Ids]:
    """A category's row; a number's band, and whether it is missing; or a list's band."""
    if kind == "multi":
        return _bands(*_strongest_lifts(train, valid, place))
    ids = [rows.features.ids[:, place] for rows in (train, valid)]
    if kind != "numeric" or train.features.x is None or valid.features.x is None:
        return ids
    bands = _bands(train.features.x[:, place], valid.features.x[:, place])
    return [2 * band + row % 2 for band, row in zip(bands, ids, strict=True)]


def _bands(known: Array, asked: Array) -> list[Ids]:
    n_bands = min(BANDS, 1 + len(known) // 8)
    edges = np.quantile(known, np.linspace(0, 1, n_bands + 1)[1:-1])
    return [edges.searchsorted(known), edges.searchsorted(asked)]


def _strongest_lifts(train: Examples, valid: Examples, place: int) -> Iterator[Array]:
    """For each row: of its listed values, the one that moves the target most, and by how much."""
    bags = [rows.features.bags[place - rows.features.ids.shape[1]] for rows in (train, valid)]
    spans = [concatenated_ranges(bag.starts, bag.lengths) for bag in bags]
    size = 1 + max(bag.values.max(initial=0) for bag in bags)
    rows, values = spans[0][0], bags[0].values[spans[0][1]]
    counts = np.bincount(values, minlength=size) + FEWEST_ROWS  # which quiets the rare values
    lift = np.bincount(values, (train.y - train.y.mean())[rows], size) / counts
    for bag, (rows, places) in zip(bags, spans, strict=True):
        high, low = np.zeros((2, len(bag.starts)))
        np.maximum.at(high, rows, lift[bag.values[places]])
        np.minimum.at(low, rows, lift[bag.values[places]])
        yield np.where(high > -low, high, low)
