"""A quick linear fit in which each field's weights have a prior variance that the data chooses."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.features import Features
from ..nn.batch import Layout
from ..nn.fast import expit, unique
from ..nn.rows import concatenated_ranges
from ..nn.types import Array, Ids

PRECISIONS = np.geomspace(0.1, 1e4, 31)  # 1 / variance: the values that a field chooses among
CELLS = 4e7  # about how many are visited, over all the sweeps
FEWEST_SWEEPS, MOST_SWEEPS = 1, 10
PAIR_CELLS, FEWEST_ROWS = 1e7, 2000  # likewise, in the search for interactions
SIGNIFICANT = 6  # standard errors


class LinearFit(NamedTuple):
    weights: Array  # (N,), for the rows of a model's tables
    counts: Ids  # (N,): how often the training rows read each
    precisions: Array  # (F,), on the scale of the summed loss
    residuals: Array  # (rows,): each label less its prediction
    curvature: Array  # (rows,): the loss's second derivative


class Column(NamedTuple):
    """One field's slots: the row that each is in, its value within the field, and its x."""

    rows: Ids | slice
    values: Ids
    x: Array | float


def column_of(features: Features, layout: Layout, field: int) -> Column:
    if (bag := field - features.ids.shape[1]) < 0:
        is_number = features.x is not None and layout.fields[field].kind == "numeric"
        x = features.x[:, field].copy() if is_number and features.x is not None else 1.0
        return Column(slice(None), features.ids[:, field] - layout.offsets[field], x)
    lists = features.bags[bag]
    rows, places = concatenated_ranges(lists.starts, lists.lengths)
    x = 1 / lists.lengths[rows] if lists.x is None else lists.x[places]
    return Column(rows, lists.values[places] - layout.offsets[field], x)


def read_counts(features: Features, layout: Layout) -> Ids:
    """How often the rows read each row of a model's tables.  -> (N,)"""
    counts = np.zeros(layout.n_rows, np.intp)
    np.add.at(counts, features.ids.ravel(), 1)
    for lists in features.bags:
        np.add.at(counts, lists.values[concatenated_ranges(lists.starts, lists.lengths)[1]], 1)
    return counts


def linear_fit(
    features: Features, y: Array, layout: Layout, base: float, logistic: bool
) -> LinearFit:
    """Newton steps on one field at a time, with the others held still.

    Each step first chooses the field's precision λ by empirical Bayes: the λ under which the
    field's residuals are likeliest. A field that says nothing gets a large one.
    """
    weights, counts = np.zeros(layout.n_rows), read_counts(features, layout)
    precisions, freedom = np.ones(layout.n_fields), np.zeros(layout.n_fields)
    z, y = np.full(len(y), base, np.float32), y.astype(np.float32)
    n_sweeps = int(np.clip(CELLS // (len(y) * layout.n_fields), FEWEST_SWEEPS, MOST_SWEEPS))
    for field in np.tile(np.argsort(layout.sizes, kind="stable"), n_sweeps):
        (rows, values, x), size = column_of(features, layout, field), layout.sizes[field]
        w = weights[layout.offsets[field] :][:size]
        fitted = expit(z) if logistic else z
        curvature = fitted * (1 - fitted) if logistic else np.ones_like(z)
        noise = 1.0 if logistic else np.square(y - z).sum() / max(1, len(y) - freedom.sum()) + 1e-3
        h = np.bincount(values, curvature[rows] * x * x, size)
        residual = np.bincount(values, (y - fitted)[rows] * x, size)
        # The other fields have fitted some of each row's noise, which leaves less to judge by.
        left = h * max(0.1, 1 - (freedom.sum() - freedom[field]) / len(y))
        evidence = _evidence(residual + left * w, left, noise)
        precisions[field] = noise * PRECISIONS[np.argmax(evidence)]
        freedom[field] = (h / (h + precisions[field])).sum()
        step = ((residual - precisions[field] * w) / (h + precisions[field])).clip(-1, 1)
        if isinstance(rows, slice):
            z += step.astype(np.float32)[values] * x
        else:  # a list's values move together, so each takes part of its step
            change = np.bincount(rows, step[values] * x, len(z))
            gain = change @ (y - fitted) - precisions[field] * w @ step
            part = gain / (curvature @ change**2 + precisions[field] * step @ step + 1e-30)
            step, z = part * step, z + (part * change).astype(np.float32)
        w += step
    return LinearFit(weights, counts, precisions, y - (expit(z) if logistic else z), curvature)


def _evidence(g: Array, h: Array, noise: float) -> list[float]:
    """Twice the log likelihood of each of PRECISIONS, given each value's gradient and curvature."""
    return [(g**2 / (h + p) / noise - np.log1p(h / p)).sum() for p in noise * PRECISIONS]


def pair_variances(ids: Ids, fit: LinearFit) -> Array:
    """For each single-valued field, the variance of its strongest interaction with another.

    If two fields interact, rows that share both their values have alike residuals.
    """
    pairs, variances = list(combinations(range(ids.shape[1]), 2)), np.zeros(ids.shape[1])
    n_rows = min(len(ids), max(FEWEST_ROWS, int(PAIR_CELLS) // max(1, len(pairs))))
    rows = np.linspace(0, len(ids) - 1, n_rows).astype(np.intp)
    columns = [unique(column.astype(np.intp))[1] for column in ids[rows].T]
    r, h = fit.residuals[rows].astype(float), fit.curvature[rows].astype(float)

    def over_pairs_of_rows(cells: Ids, terms: Array) -> float:
        return np.square(np.bincount(cells, terms)).sum() - terms @ terms

    for f, g in pairs:
        cells = columns[f].astype(np.int64) * (columns[g].max() + 1) + columns[g]
        cells = (pd.factorize(cells)[0] if cells.max() > 4 * n_rows else cells).astype(np.intp)
        agreement = over_pairs_of_rows(cells, r)
        if agreement > SIGNIFICANT * np.sqrt(2 * max(0, over_pairs_of_rows(cells, r * r))) + 1e-6:
            variance = agreement / max(1e-30, over_pairs_of_rows(cells, h))
            variances[[f, g]] = np.maximum(variances[[f, g]], variance)
    return variances
