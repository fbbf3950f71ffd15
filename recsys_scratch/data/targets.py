"""A table's targets as numbers."""

import numpy as np
import pandas as pd

from ..nn.types import Array
from . import cells
from .numbers import numbers
from .schema import Schema


def labels(column: pd.Series, click_at: float | None = None) -> Array:
    """Yes and no as 1 and 0; or with a threshold, whether each number reaches it."""
    if click_at is not None:
        least = click_at - 1e-7 * abs(click_at)  # in float32, 0.7 is a little less than 0.7
        return (numbers(column, required=True) >= least).astype(np.float64)
    codes, distinct = cells.texts(column)
    values = np.array([cells.LABELS.get(text.lower(), np.nan) for text in distinct])[codes]
    advice = (
        "A label is 0/1, -1/1, true/false or yes/no. To predict a number, name it as a --rating; "
        "add --click-at to predict whether it reaches a threshold."
    )
    cells.refuse_cells(column, np.isnan(values), advice)
    if {"0", "-1"} <= set(distinct):
        cells.refuse_cells(column, codes == distinct.index("-1"), f"It also holds 0. {advice}")
    return values


def targets(frame: pd.DataFrame, schema: Schema) -> Array:
    """Labels or ratings; ones for implicit feedback."""
    if schema.label:
        return labels(cells.column_of(frame, schema.label), schema.click_at)
    if schema.rating:
        return numbers(cells.column_of(frame, schema.rating), required=True)
    for name in filter(None, (schema.user, schema.item)):
        column = cells.column_of(frame, name)
        advice = "Each row of a log needs a user and an item."
        cells.refuse_cells(column, ~cells.filled(column), advice)
    return np.ones(len(frame))
