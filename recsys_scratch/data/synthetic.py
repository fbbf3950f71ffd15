"""Simulated click logs whose true effects are known, for experiments that show a mechanism."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import unknown
from ..nn.activations import sigmoid
from ..nn.fields import Field, Owner
from ..nn.types import Array
from .dataset import Dataset
from .schema import Schema


class SyntheticLog(NamedTuple):
    """The log, and the truth behind it, by field and then by value."""

    data: Dataset  # its column `probability` is the best possible prediction, and is no field
    weights: dict[str, Array]  # (values,), with variance `main` squared
    vectors: dict[str, Array]  # (values, rank), standard normal


def planted_clicks(
    n_rows: int,
    fields: Mapping[str, int],
    *,
    main: float = 0.5,
    crosses: Mapping[tuple[str, ...], float] | None = None,
    rank: int = 4,
    skew: float = 0.0,
    bias: float = 0.0,
    seed: int = 0,
) -> SyntheticLog:
    """Draw clicks from logit = bias + Σ weights + Σ crosses.

    `fields` gives each field's number of values; 0 makes it a standard normal number, x. Value j
    is drawn in proportion to `(j + 1) ** -skew`. `crosses` maps two or more fields to a strength:
    they add strength * Σ_k Π_fields x * vector[k] / √rank, whose standard deviation is about
    that strength. Fields called "user" and "item" play those parts.
    """
    rng = np.random.default_rng(seed)
    weights = {name: main * rng.normal(size=n or 1) for name, n in fields.items()}
    vectors = {name: rng.normal(size=(n or 1, rank)) for name, n in fields.items()}
    frame, logit, e = pd.DataFrame(), np.full(n_rows, float(bias)), {}
    for name, n_values in fields.items():
        if n_values:
            chance = np.arange(1.0, n_values + 1) ** -skew
            codes, x = rng.choice(n_values, n_rows, p=chance / chance.sum()), np.ones(n_rows)
        else:
            codes, x = np.zeros(n_rows, int), rng.normal(size=n_rows)
        frame[name] = codes if n_values else x
        logit += weights[name][codes] * x
        e[name] = vectors[name][codes] * x[:, None]
    for names, strength in (crosses or {}).items():
        for name in set(names) - set(fields):
            raise unknown("field", name, fields)
        logit += strength * np.prod([e[name] for name in names], axis=0).sum(axis=1) / rank**0.5
    probability, _ = sigmoid(logit)
    frame["probability"] = probability
    frame["click"] = (rng.random(n_rows) < probability).astype(int)

    owners: dict[str, Owner] = {"user": "user", "item": "item"}
    schema = Schema(
        tuple(
            Field(name, "categorical" if n else "numeric", owners.get(name, "context"))
            for name, n in fields.items()
        ),
        label="click",
        user="user" if "user" in fields else None,
        item="item" if "item" in fields else None,
    )
    return SyntheticLog(Dataset(frame, schema, may_hold_copies=False), weights, vectors)
