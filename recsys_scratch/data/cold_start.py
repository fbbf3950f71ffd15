"""Teaching a model what new users and items are like, when it will be asked about the future.

The latest fifth of the training rows stands for the future. Whoever or whatever first occurs there
would have been unknown, so those rows are repeated with the unknown id in its place.
"""

import numpy as np
import pandas as pd

from ..nn.batch import ITEM, USER, Layout
from ..nn.types import Array, Ids
from .examples import Examples

RECENT_FRACTION = 0.2
MOST_ROWS = 5  # of one id, so that a few busy newcomers don't stand for all


def rows_of_newcomers(rows: Examples, times: Array) -> dict[int, Ids]:
    """For the user's field and the item's, the rows whose id would have been new."""
    recent, found = times > np.quantile(times, 1 - RECENT_FRACTION), {}
    for field in (USER, ITEM):
        ids = rows.features.ids[:, field]
        new = np.random.default_rng(0).permutation(np.flatnonzero(~np.isin(ids, ids[~recent])))
        found[field] = new[pd.Series(new).groupby(ids[new]).cumcount().to_numpy() < MOST_ROWS]
    return found


def with_unknown_copies(rows: Examples, copied: dict[int, Ids], layout: Layout) -> Examples:
    """The rows, and then some of them again with a field made unknown."""
    if not copied:
        return rows
    both = rows.take(np.concatenate([np.arange(len(rows)), *copied.values()]))
    fields = np.repeat(list(copied), [len(part) for part in copied.values()])
    both.features.ids[np.arange(len(rows), len(both)), fields] = layout.offsets[fields]
    return both
