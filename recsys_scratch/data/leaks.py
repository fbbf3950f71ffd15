"""Noticing a column that gives the target away."""

import numpy as np

from ..errors import warn
from ..nn.types import Ids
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
    for place, field in enumerate(schema.fields[: train.features.ids.shape[1]]):
        if field.name in (schema.user, schema.item):
            continue
        known, asked = (
            _values(rows, train, place, field.kind == "numeric") for rows in (train, valid)
        )
        size = max(known.max(), asked.max()) + 1
        lift = np.bincount(known, train.y - mean, size) / np.bincount(known, minlength=size).clip(1)
        explained = 1 - np.mean((valid.y - mean - lift[asked]) ** 2) / max(valid.y.var(), 1e-300)
        if explained > SUSPICIOUS:
            warn(
                f"Column {field.name!r} alone explains {explained:.0%} of {schema.target!r}. If it "
                "is only known afterwards, the scores will flatter the model: --ignore it."
            )


def _values(rows: Examples, train: Examples, place: int, numeric: bool) -> Ids:
    """A category's row; for a number, its band, and whether it is missing."""
    ids = rows.features.ids[:, place]
    if not numeric or rows.features.x is None or train.features.x is None:
        return ids
    n_bands = min(BANDS, 1 + len(train) // 8)
    edges = np.quantile(train.features.x[:, place], np.linspace(0, 1, n_bands + 1)[1:-1])
    return 2 * edges.searchsorted(rows.features.x[:, place]) + ids % 2
