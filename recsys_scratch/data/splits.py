"""Dividing rows into training, validation and test."""

from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError
from ..nn.types import Array, Ids, Rng
from . import cells, dates
from .schema import Schema
from .targets import targets

SplitName: TypeAlias = Literal["random", "time", "last", "none"]
SPLIT_DESCRIPTIONS = {"random": "random", "time": "by time", "last": "leave-last-out"}
HELD_OUT_FRACTION = 0.1
MOST_COPIES = 10
FIRST_FIELDS = 12  # of a wide table, which are usually enough to tell all its rows apart


class Split(NamedTuple):
    train: pd.DataFrame
    valid: pd.DataFrame
    test: pd.DataFrame


def random_parts(n_rows: int, n_held_out: int, rng: Rng) -> Ids:
    """Each row's part: 0 trains, and parts 1 to `n_held_out` take a tenth each."""
    return time_parts(rng.permutation(n_rows), n_held_out)


def first_copies(columns: list[Ids]) -> Ids:
    """For each row, the first row that is the same in every column."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for codes in columns:
        keys = pd.util.hash_array(keys + codes.astype(np.uint64))
    groups, _ = pd.factorize(keys)  # numbered in the order of their first rows
    return np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))[groups]


def _event_columns(frame: pd.DataFrame, schema: Schema) -> list[Ids]:
    """What tells one event from another: the time and the fields, but no row's own id."""
    names = {field.column: field.kind for field in reversed(schema.fields) if not field.size_of}
    names |= {schema.time: "numeric"} if schema.time else {}
    columns = {name: cells.codes(cells.column_of(frame, name), cased=False) for name in names}
    ids = {n: cells.codes(cells.column_of(frame, n), True) for n in (schema.user, schema.item) if n}
    columns = {name: codes.astype(np.int32) for name, codes in (columns | ids).items()}
    shared = [c for n, c in columns.items() if names.get(n) == "numeric" or c[-1] + 1 < len(c)]
    return shared or [np.arange(len(frame))]


def copied_rows(frame: pd.DataFrame, schema: Schema) -> Ids:
    """For each row, the row that it is a copy of, or itself.

    Rows of a few small categories repeat by chance, about as often as they still do once each
    column is shuffled. Repeats are copies if they are clearly more than that, or if chance
    leaves most rows unrepeated and no repeat differs in its target.
    """
    rows, some = np.arange(len(frame)), replace(schema, fields=schema.fields[:FIRST_FIELDS])
    if some != schema and (first_copies(_event_columns(frame, some)) == rows).all():
        return rows
    columns = _event_columns(frame, schema)
    firsts = first_copies(columns)
    if not (n_repeats := (firsts != rows).sum()):
        return rows
    rng = np.random.default_rng(0)
    by_chance = (first_copies([rng.permutation(codes) for codes in columns]) != rows).sum()
    y = targets(frame, schema)
    always_agree = (y == y[firsts]).all()
    many = n_repeats > by_chance + 4 * np.sqrt(min(by_chance, len(rows) - by_chance))
    if always_agree and (many or by_chance < len(rows) / 2):
        return firsts
    # Related columns, such as a city and its country, also repeat: often, and with mixed targets.
    return np.where(many & (np.bincount(firsts)[firsts] <= MOST_COPIES), firsts, rows)


def time_parts(times: Array, n_held_out: int) -> Ids:
    """The latest tenths are held out. Rows with the same time stay together."""
    size = max(1, round(HELD_OUT_FRACTION * len(times)))
    last_before_cut = np.maximum(0, len(times) - 1 - size * np.arange(n_held_out, 0, -1))
    clock, moment = np.unique(times, return_inverse=True)
    cuts, latest = np.sort(moment)[last_before_cut], len(clock) - 1
    for n in reversed(range(n_held_out)):  # each part gets a time of its own, if there are enough
        cuts[n] = latest = min(cuts[n], latest - 1)
    return np.searchsorted(cuts, moment)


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
    may_hold_copies: bool = True,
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
        if may_hold_copies and (schema.target or schema.time):  # else a copy is a repeat purchase
            parts = parts[copied_rows(frame, schema)]
    elif schema.time is None:
        raise InputError(f"split={how} needs a column to be named as the --time.")
    elif how == "time":
        parts = time_parts(dates.times(cells.column_of(frame, schema.time)), n_held_out)
    elif schema.user is None:
        raise InputError("split=last needs a column to be named as the --user.")
    else:
        users, _ = cells.texts(cells.column_of(frame, schema.user))
        times = dates.times(cells.column_of(frame, schema.time))
        firsts = np.arange(len(frame))
        if may_hold_copies and schema.item:
            firsts = first_copies(_event_columns(frame, schema))
        events, event_of_row = np.unique(firsts, return_inverse=True)
        parts = last_parts(users[events], times[events], n_held_out, rng)[event_of_row]
    if not np.bincount(parts, minlength=n_held_out + 1).all():
        lacks = {"random": "distinct rows", "time": "distinct times", "last": "rows for each user"}[
            how
        ]
        raise InputError(
            f"There are too few {lacks} in {cells.source_of(frame)} to hold some out "
            f"(split={how}). Bring more rows, or give the validation rows yourself."
        )
    return Split(frame[parts == 0], frame[parts == 1], frame[parts == 2] if test is None else test)
