"""Simulated logs in which a click depends on the user's history, in a known way.

Each user has a past of 12 clicks, at times 0 to 11, and then meets 12 candidates at time 12. A
candidate that suits the past is clicked with probability 0.9, and any other with 0.1. Half of them
suit, so the best possible AUC is 0.9. All the pasts are training rows; the candidates of a tenth of
the users are for validation, and those of another tenth for the test.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..nn.fields import Field
from ..nn.types import Ids, Mask, Rng
from .dataset import Dataset
from .schema import Schema

PAST, CANDIDATES, CERTAINTY = 12, 12, 0.9


class SyntheticHistories(NamedTuple):
    """The column `probability` is the best possible prediction, and is no field."""

    train: Dataset
    valid: pd.DataFrame
    test: pd.DataFrame


def planted_relevance(n_users: int = 2000, seed: int = 0) -> SyntheticHistories:
    """A candidate suits if any past item has its category, one of 100. Order means nothing."""
    rng, n_categories, each = np.random.default_rng(seed), 100, 3
    past = rng.integers(n_categories * each, size=(n_users, PAST))
    seen = np.zeros((n_users, n_categories), bool)
    np.put_along_axis(seen, past // each, True, axis=1)
    suits = rng.random((n_users, CANDIDATES)) < 0.5
    eligible = seen[:, None, :] == suits[:, :, None]
    categories = (eligible * rng.random(eligible.shape)).argmax(axis=2)
    items = np.hstack([past, each * categories + rng.integers(each, size=suits.shape)])
    return _as_log(items, suits, rng, category=items // each)


def planted_order(n_users: int = 2000, seed: int = 0, shuffled: bool = False) -> SyntheticHistories:
    """A candidate suits if its style, one of two, is that of the latest past item of its category.

    There are 3 categories, and within each the user's style flips with probability 0.4 at each
    click. `shuffled` gives the same clicks, but records each past in a random order.
    """
    rng, n_categories, each = np.random.default_rng(seed), 3, 5
    categories = rng.permuted(np.resize(np.arange(n_categories), (n_users, PAST)), axis=1)
    latest, users = rng.integers(2, size=(n_users, n_categories)), np.arange(n_users)
    styles = np.empty_like(categories)
    for time, category in enumerate(categories.T):
        latest[users, category] ^= rng.random(n_users) < 0.4
        styles[:, time] = latest[users, category]
    past = 2 * categories + styles
    if shuffled:
        past = np.random.default_rng([seed, 1]).permuted(past, axis=1)
    asked = rng.integers(2 * n_categories, size=(n_users, CANDIDATES))
    suits = np.take_along_axis(latest, asked // 2, axis=1) == asked % 2
    kinds = np.hstack([past, asked])
    items = each * kinds + rng.integers(each, size=kinds.shape)
    return _as_log(items, suits, rng, category=kinds // 2, style=kinds % 2)


def _as_log(items: Ids, suits: Mask, rng: Rng, **attributes: Ids) -> SyntheticHistories:
    users, places = np.indices(items.shape)
    probability = np.ones(items.shape)
    probability[:, PAST:] = np.where(suits, CERTAINTY, 1 - CERTAINTY)
    columns: dict[str, Any] = {
        "user": users,
        "item": items,
        **attributes,
        "time": places.clip(max=PAST),
    }
    columns |= {"stage": np.where(places < PAST, "past", "now"), "probability": probability}
    frame = pd.DataFrame({name: column.ravel() for name, column in columns.items()})
    frame["click"] = (rng.random(len(frame)) < frame["probability"]).astype(int)
    of_item = (Field(name, owner="item") for name in ("item", *attributes))
    fields = (Field("user", owner="user"), *of_item, Field("stage"))
    schema = Schema(fields, label="click", user="user", item="item", time="time")
    tenth = np.where(frame["stage"] == "now", frame["user"] % 10, -1)
    return SyntheticHistories(
        Dataset(frame[tenth < 8], schema, may_hold_copies=False),
        frame[tenth == 8],
        frame[tenth == 9],
    )
