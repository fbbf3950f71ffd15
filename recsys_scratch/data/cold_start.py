"""Teaching a model what a new item is like, when it will be asked about the future."""

import numpy as np

from ..nn.batch import ITEM, Layout
from ..nn.types import Array, Ids
from .examples import Examples

RECENT_FRACTION, FEWEST_ITEMS, STANDARD_ERRORS = 0.2, 20, 4


def rows_of_new_items(rows: Examples, times: Array) -> Ids:
    """The rows whose item would have been new, if new items are unlike the others.

    The latest fifth of the rows stands for the future, and an item is new if it is in no other row.
    """
    items, recent = rows.features.ids[:, ITEM], times > np.quantile(times, 1 - RECENT_FRACTION)
    (copied,) = np.nonzero(~np.isin(items, items[~recent]))
    _, which, counts = np.unique(items[copied], return_inverse=True, return_counts=True)
    lifts = (
        np.bincount(which, rows.y[copied] - rows.y[recent].sum() / max(1, recent.sum())) / counts
    )
    n = len(lifts)
    if n < FEWEST_ITEMS or abs(lifts.mean()) <= STANDARD_ERRORS * lifts.std() / n**0.5:
        return copied[:0]  # the mean of the known items is then the better guess
    return copied


def with_unknown_item_copies(rows: Examples, copied: Ids, layout: Layout) -> Examples:
    """The rows, and then some of them again with the item made unknown."""
    if not len(copied):
        return rows
    both = rows.take(np.append(np.arange(len(rows)), copied))
    both.features.ids[len(rows) :, ITEM] = layout.offsets[ITEM]
    return both
