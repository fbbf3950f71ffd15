"""Rows ready for a model: features, targets, and whose rows they are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import Tally
from ..nn.types import Array, Ids
from . import cells, dates
from .catalogue import Catalogue
from .encoder import Encoder
from .features import Features
from .histories import TEST
from .interactions import NO_ITEM
from .targets import targets


@dataclass(frozen=True)
class Examples:
    features: Features
    y: Array  # labels or ratings; ones for implicit feedback
    users: Ids  # numbered by the catalogue; all 0 without a user column
    items: Ids  # numbered by the catalogue; NO_ITEM where it has none

    @classmethod
    def encode(
        cls,
        frame: pd.DataFrame,
        encoder: Encoder,
        catalogue: Catalogue | None,
        unknown: Tally | None = None,
        part: int = TEST,
    ) -> "Examples":
        schema = encoder.schema
        users, items = np.zeros(len(frame), np.intp), np.full(len(frame), NO_ITEM)
        if catalogue:
            users, items = catalogue.numbers(frame, schema)
        elif schema.user:
            users, _ = cells.texts(cells.column_of(frame, schema.user))
        features = features_of(frame, encoder, catalogue, unknown, part, users)
        return cls(features, targets(frame, schema), users, items)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ids) -> "Examples":
        return Examples(self.features.take(rows), self.y[rows], self.users[rows], self.items[rows])


def features_of(
    frame: pd.DataFrame,
    encoder: Encoder,
    catalogue: Catalogue | None,
    unknown: Tally | None = None,
    part: int = TEST,
    users: Ids | None = None,
) -> Features:
    """The rows' fields and any histories. `users` are their numbers, if those are at hand."""
    features, schema = encoder.transform(frame, unknown), encoder.schema
    if not (catalogue and catalogue.events):
        return features
    users = catalogue.numbers(frame, schema)[0] if users is None else users
    times = dates.times(column := cells.column_of(frame, str(schema.time)))
    advice = "The training rows' times are of another size. Write these in the same unit or form."
    cells.refuse_cells(column, catalogue.events.in_another_unit(times), advice)
    return catalogue.with_histories(features, users, times, encoder, part)
