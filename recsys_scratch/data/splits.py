"""Dividing rows into training, validation and test."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError
from ..nn.types import Array, Ids, Rng
from . import cells, dates
from .schema import Schema

SplitName: TypeAlias = Literal["random", "time", "last", "none"]
SPLIT_DESCRIPTIONS = {"random": "random", "time": "by time", "last": "leave-last-out"}
HELD_OUT_FRACTION = 0.1


class Split(NamedTuple):
    train: pd.DataFrame
    valid: pd.DataFrame
    test: pd.DataFrame


def random_parts(n_rows: int, n_held_out: int, rng: Rng) -> Ids:
    """Each row's part: 0 trains, and parts 1 to `n_held_out` take a tenth each."""
    return time_parts(rng.permutation(n_rows), n_held_out)


def time_parts(times: Array, n_held_out: int) -> Ids:
    """The latest tenths are held out. Rows with the same time stay together."""
    size = max(1, round(HELD_OUT_FRACTION * len(times)))
    last_before_cut = np.maximum(0, len(times) - 1 - size * np.arange(n_held_out, 0, -1))
    return np.searchsorted(np.sort(times)[last_before_cut], times)


def last_parts(users: Ids, times: Array, n_held_out: int, rng: Rng) -> Ids:
    """Each user's latest rows are held out, one to a part, if a row remains to train on."""
    order = np.lexsort((rng.random(len(users)), times, users))  # equal times fall at random
    counts = np.bincount(users)
    rows_after = np.empty_like(order)
    rows_after[order] = counts.cumsum()[users[order]] - 1 - np.arange(len(users))
    return np.where(counts[users] > n_held_out, np.maximum(0, n_held_out - rows_after), 0)


def split_rows(
    frame: pd.DataFrame,
    schema: Schema,
    how: SplitName = "random",
    seed: int = 0,
    valid: pd.DataFrame | None = None,
    test: pd.DataFrame | None = None,
) -> Split:
    """Hold out validation and test rows, unless given. With only `valid` given, there's no test."""
    if frame.empty or any(part is not None and part.empty for part in (valid, test)):
        raise InputError("A table has no rows.")
    if how == "none":
        if valid is not None:
            raise InputError("split=none trains without validation rows, so give none.")
        valid = frame.iloc[:0]
    if valid is not None:
        return Split(frame, valid, frame.iloc[:0] if test is None else test)
    n_held_out, rng = 2 if test is None else 1, np.random.default_rng(seed)
    if how == "random":
        parts = random_parts(len(frame), n_held_out, rng)
    elif schema.time is None:
        raise InputError(f"split={how} needs a column to be named as the --time.")
    elif how == "time":
        parts = time_parts(dates.times(cells.column_of(frame, schema.time)), n_held_out)
    elif schema.user is None:
        raise InputError("split=last needs a column to be named as the --user.")
    else:
        users, _ = cells.texts(cells.column_of(frame, schema.user))
        times = dates.times(cells.column_of(frame, schema.time))
        parts = last_parts(users, times, n_held_out, rng)
    if not np.bincount(parts, minlength=n_held_out + 1).all():
        lacks = {"random": "rows", "time": "distinct times", "last": "rows for each user"}[how]
        raise InputError(
            f"There are too few {lacks} in {cells.source_of(frame)} to hold some out "
            f"(split={how}). Bring more rows, or give the validation rows yourself."
        )
    return Split(frame[parts == 0], frame[parts == 1], frame[parts == 2] if test is None else test)
