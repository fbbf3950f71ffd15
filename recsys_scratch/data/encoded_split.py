"""A split's rows, encoded once for all the stages of a fit."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..nn.batch import Inputs
from ..nn.types import Ids
from . import cells, dates
from .catalogue import Catalogue
from .cold_start import rows_of_newcomers
from .encoder import Encoder
from .examples import Examples
from .leaks import warn_of_leaks
from .splits import Split


@dataclass(frozen=True)
class EncodedSplit:
    encoder: Encoder
    catalogue: Catalogue | None  # None without both a user and an item column
    train: Examples
    valid: Examples
    test: Examples
    newcomers: dict[int, Ids]  # by field: training rows that show what a new id is like

    @classmethod
    def of(cls, split: Split, encoder: Encoder, inputs: Inputs = "fields") -> "EncodedSplit":
        schema = encoder.schema
        if inputs == "history":
            if not encoder.history:
                raise InputError("This model reads histories: history can't be none.")
            encoder = replace(encoder, ordered_history=True)
        catalogue = Catalogue.build(split, encoder) if schema.has_ids else None
        train, valid, test = (
            Examples.encode(rows, encoder, catalogue, part=n) for n, rows in enumerate(split)
        )
        if schema.label and not np.ptp(train.y):
            raise InputError(
                f"In {cells.source_of(split.train)}, column {schema.label!r} is {train.y[0]:g} in "
                "every training row: both classes are needed. For implicit feedback, name "
                "the user and the item, and no label."
            )
        warn_of_leaks(encoder, train, valid)
        newcomers = {}
        if schema.has_ids and schema.target and schema.time:
            times, later = (dates.times(cells.column_of(part, schema.time)) for part in split[:2])
            if (later >= times.max()).all():
                newcomers = rows_of_newcomers(train, times)
        return cls(encoder, catalogue, train, valid, test, newcomers)
