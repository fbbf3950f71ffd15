"""Turning a table's cells into feature ids and values. It is fitted on training rows only."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..errors import warn
from ..nn.batch import Layout
from ..nn.types import Array, Count, Ids
from . import cells
from .features import Bags, Features
from .schema import Field, Schema

UNKNOWN = "(unknown)"


@dataclass(frozen=True)
class Vocabulary:
    """The values that have a row of their own. Row 0 is shared by the rare, new and missing."""

    values: tuple[str, ...]

    @classmethod
    def fit(cls, column: pd.Series, multi: bool, min_count: int) -> "Vocabulary":
        counts = Counter[str]()
        if multi:
            codes, distinct_cells = cells.lists(column)
            for cell, n in zip(distinct_cells, np.bincount(codes).tolist(), strict=True):
                counts.update(dict.fromkeys(cell, n))
        else:
            codes, distinct = cells.texts(column)
            counts.update(dict(zip(distinct, np.bincount(codes).tolist(), strict=True)))
        return cls(tuple(sorted(text for text, n in counts.items() if text and n >= min_count)))

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.values, dtype=object)

    @property
    def row_names(self) -> tuple[str, ...]:
        return (UNKNOWN, *self.values)

    def encode(self, column: pd.Series) -> tuple[Ids, int]:
        """Each cell's row, and the number of filled cells that have no row of their own."""
        codes, distinct = cells.texts(column)
        rows = cells.positions_in(self.index, distinct) + 1
        strange = (rows == 0) & np.array([text != "" for text in distinct], dtype=bool)
        return rows[codes], int(strange[codes].sum())

    def encode_lists(self, column: pd.Series, offset: int) -> tuple[Bags, int]:
        codes, distinct_cells = cells.lists(column)
        rows = cells.positions_in(self.index, (v for cell in distinct_cells for v in cell)) + 1
        lengths = np.array([len(cell) for cell in distinct_cells], dtype=np.intp)
        cell_of_value = np.arange(len(lengths)).repeat(lengths)
        strange = np.bincount(cell_of_value[rows == 0], minlength=len(lengths)) > 0
        bags = Bags(rows + offset, lengths.cumsum() - lengths, lengths)
        return bags.take(codes), int(strange[codes].sum())


@dataclass(frozen=True)
class Scale:
    """Standardises asinh((number - median) / spread): linear in the bulk, a log in the tails."""

    median: float
    spread: float
    mean: float
    std: float

    @classmethod
    def fit(cls, column: pd.Series) -> "Scale":
        values = cells.numbers(column)
        values = values[~np.isnan(values)]
        if len(np.unique(values)) < 2:
            return cls(0.0, 1.0, 0.0, 0.0)
        median = float(np.median(values))
        spread = 4 * float(np.median(np.abs(values - median)[values != median]))
        squashed = np.arcsinh((values - median) / spread)
        return cls(median, spread, float(squashed.mean()), float(squashed.std()))

    @property
    def row_names(self) -> tuple[str, ...]:
        return (UNKNOWN, "(number)")

    def encode(self, column: pd.Series) -> tuple[Ids, Array]:
        """Row 1 with the scaled number; for a missing one, row 0 with x = 1."""
        values = cells.numbers(column)
        squashed = np.arcsinh((values - self.median) / self.spread)
        x = (squashed - self.mean) / self.std if self.std else np.zeros_like(values)
        present = ~np.isnan(values)
        return present.astype(np.intp), np.where(present, x, 1)


@dataclass(frozen=True)
class Encoder:
    schema: Schema
    coders: tuple[Vocabulary | Scale, ...]  # one for each field

    @classmethod
    def fit(cls, frame: pd.DataFrame, schema: Schema, min_count: Count = 2) -> "Encoder":
        """Values met fewer than `min_count` times share the unknown row, and so train it.

        Every user and item keeps a row, since each must be told apart when recommending.
        """

        def fit_field(field: Field) -> Vocabulary | Scale:
            column = cells.column_of(frame, field.name)
            if field.kind == "numeric":
                return Scale.fit(column)
            is_id = field.name in (schema.user, schema.item)
            return Vocabulary.fit(column, field.kind == "multi", 1 if is_id else min_count)

        return cls(schema, tuple(fit_field(field) for field in schema.fields))

    @cached_property
    def layout(self) -> Layout:
        return Layout(tuple(len(coder.row_names) for coder in self.coders))

    def row_names(self) -> pd.MultiIndex:
        """The (field, value) that each row of a model's table stands for."""
        names = [("", "(padding)")]
        for field, coder in zip(self.schema.fields, self.coders, strict=True):
            names += [(field.name, value) for value in coder.row_names]
        return pd.MultiIndex.from_tuples(names, names=["field", "value"])

    def fields_without_unknowns(self, train: Features) -> list[slice]:
        """The table rows of each field of categories whose unknown row `train` never reads."""
        read = np.zeros(self.layout.n_rows, dtype=bool)
        for ids in (train.ids, *(bag.values for bag in train.bags)):
            read[ids] = True
        return [
            slice(offset, offset + len(coder.row_names))
            for coder, offset in zip(self.coders, self.layout.offsets, strict=True)
            if isinstance(coder, Vocabulary) and coder.values and not read[offset]
        ]

    def transform(self, frame: pd.DataFrame, warn_unknown: bool = False) -> Features:
        """Encode the fields, which are found by name."""
        fields = self.schema.fields
        ids = np.empty((len(frame), sum(field.kind != "multi" for field in fields)), np.int32)
        x = np.ones(ids.shape, np.float32)
        bags, n_unknown = [], {}
        for place, (field, coder) in enumerate(zip(fields, self.coders, strict=True)):
            column, offset = cells.column_of(frame, field.name), self.layout.offsets[place]
            if isinstance(coder, Scale):
                rows, x[:, place] = coder.encode(column)
                ids[:, place] = rows + offset
            elif field.kind == "multi":
                bag, n_unknown[field.name] = coder.encode_lists(column, offset)
                bags.append(bag)
            else:
                rows, n_unknown[field.name] = coder.encode(column)
                ids[:, place] = rows + offset
        if warn_unknown and any(n_unknown.values()):
            counted = ", ".join(f"{n:,} in {name!r}" for name, n in n_unknown.items() if n)
            warn(f"Values that were unseen or rare in training are scored as unknown: {counted}.")
        has_numbers = any(field.kind == "numeric" for field in fields)
        return Features(ids, x if has_numbers else None, tuple(bags))
