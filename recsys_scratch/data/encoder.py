"""Turning a table's cells into feature ids and values. It is fitted on training rows only."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, TypeAlias

import numpy as np
import pandas as pd
from annotated_types import Ge, Le

from ..errors import Tally
from ..nn.batch import Layout
from ..nn.fields import Field
from ..nn.types import Count
from . import cells
from .coders import Bins, Number, Quantiles, Scale, Vocabulary
from .counts import LATELY, OFTEN, Bands
from .features import Features
from .schema import Schema

Coder: TypeAlias = Vocabulary | Scale | Quantiles | Bins

MAX_HISTORY = 1000
SIZE_QUANTILES = 100
FREQUENT = 10  # rows that a whole number needs to be a category, when its size is a field too


@dataclass(frozen=True)
class Encoder:
    schema: Schema
    coders: tuple[Coder, ...]  # one for each field of the schema
    history: int | None = None  # the most events in a row's history
    ordered_history: bool = False  # if not, it is pooled, as further fields
    counts: bool = False  # whether there are count features, as the last fields

    @classmethod
    def fit(
        cls,
        frame: pd.DataFrame,
        schema: Schema,
        min_count: Count = 2,
        quantiles: Annotated[int, Ge(2), Le(10_000)] | None = None,
        history: Annotated[int, Ge(1), Le(MAX_HISTORY)] | None = None,
        bins: Annotated[int, Ge(2), Le(10_000)] | None = None,
        counts: bool = False,
    ) -> "Encoder":
        """Values seen fewer than `min_count` times share the unknown row, and so train it.

        Every user and item keeps a row, since each must be told apart when recommending.
        Numbers are standardised; `quantiles` maps them to [0, 1], and `bins` makes them categories.
        """
        if history or counts:
            schema.require_history_columns()

        def fit_field(field: Field) -> Coder:
            column = cells.column_of(frame, field.column)
            if field.kind == "numeric" and bins:
                return Bins.fit(column, bins)
            if field.kind == "numeric":
                n = quantiles or (SIZE_QUANTILES if field.size_of else None)
                return Quantiles.fit(column, n) if n else Scale.fit(column)
            is_id = field.name in (schema.user, schema.item)
            least = max(min_count, FREQUENT) if field.name in schema.sized else min_count
            return Vocabulary.fit(column, field, 1 if is_id else least, is_id)

        return cls(
            schema, tuple(fit_field(field) for field in schema.fields), history, counts=counts
        )

    @property
    def timed(self) -> bool:
        """Whether a row's features depend on the events before its time."""
        return bool(self.history or self.counts)

    @cached_property
    def _item_categories(self) -> list[int]:
        kinds = [(field.owner, field.kind) for field in self.schema.fields]
        return [f for f, kind in enumerate(kinds) if kind == ("item", "categorical")]

    @property
    def counted_fields(self) -> list[int]:
        return self._item_categories if self.counts else []

    @property
    def echoed_fields(self) -> list[int]:
        """The item's categories. A pooled history repeats each as a field with rows of its own."""
        return self._item_categories if self.history and not self.ordered_history else []

    @cached_property
    def all_coders(self) -> tuple[Coder | Bands, ...]:
        """One for each field of the layout."""
        echoes = (self.coders[field] for field in self.echoed_fields)
        return (*self.coders, *echoes, *(OFTEN, LATELY) * len(self.counted_fields))

    @cached_property
    def layout(self) -> Layout:
        fields = tuple(
            replace(field, kind="categorical") if isinstance(coder, Bins) else field
            for field, coder in zip(self.schema.fields, self.coders, strict=True)
        )
        echoes = (Field(f"past {fields[f].name}", "multi", "user") for f in self.echoed_fields)
        counts = (
            Field(f"how {how}: {fields[f].name}", "multi")
            for f in self.counted_fields
            for how in ("often", "lately")
        )
        sizes = tuple(len(coder.row_names) for coder in self.all_coders)
        return Layout(
            sizes, (*fields, *echoes, *counts), self.ordered_history * (self.history or 0)
        )

    def row_names(self) -> pd.MultiIndex:
        """The (field, value) that each row of a model's table stands for."""
        names = [("", "(padding)")]
        for field, coder in zip(self.layout.fields, self.all_coders, strict=True):
            names += [(field.name, value) for value in coder.row_names]
        return pd.MultiIndex.from_tuples(names, names=["field", "value"])

    def fields_without_unknowns(self, train: Features) -> list[int]:
        """The fields of categories whose unknown row `train` never reads."""
        read = np.zeros(self.layout.n_rows, dtype=bool)
        for ids in (train.ids, *(bag.values for bag in train.bags)):
            read[ids] = True
        return [
            field
            for field, coder in enumerate(self.all_coders)
            if isinstance(coder, Vocabulary)
            and coder.values
            and not read[self.layout.offsets[field]]
        ]

    def transform(self, frame: pd.DataFrame, unknown: Tally | None = None) -> Features:
        """Encode the fields, found by name. `unknown` counts the cells that have no row."""
        fields = self.schema.fields
        ids = np.empty((len(frame), sum(field.kind != "multi" for field in fields)), np.int32, "F")
        x = np.ones(ids.shape, np.float32, "F")  # filled by column, and later read by row
        bags = []
        for place, (field, coder) in enumerate(zip(fields, self.coders, strict=True)):
            column, offset = cells.column_of(frame, field.column), self.layout.offsets[place]
            if isinstance(coder, Number):
                rows, x[:, place] = coder.encode(column)
                ids[:, place] = rows + offset
                continue
            if isinstance(coder, Vocabulary) and field.kind == "multi":
                bag, is_unknown = coder.encode_lists(column, offset, field.weighted)
                bags.append(bag)
            else:
                rows, is_unknown = coder.encode(column)
                ids[:, place] = rows + offset
            if unknown is not None and field.name not in self.schema.sized:
                unknown.add(repr(field.name), column[is_unknown])
        has_numbers = any(isinstance(coder, Number) for coder in self.coders)
        ids = ids.copy("C")  # which frees the first copy before x has two
        return Features(ids, x.copy("C") if has_numbers else None, tuple(bags))
