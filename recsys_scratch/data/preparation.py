"""From tables as they come to one parsed table with a schema."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..nn.fields import Field, Kind, Owner
from . import cells, inference
from .conventions import Conventions, counting_unmatched, parse, reading_of
from .inference import ColumnKind
from .roles import Roles
from .schema import Schema
from .side_tables import Side, SideTable, keyed
from .targets import labels

NO_FIELD = ("label", "rating", "title", "time", "ignored")


class Preparation:
    """The steps of `Dataset.from_table`. Each column is parsed once, in the table that holds it."""

    def __init__(
        self, events: pd.DataFrame, sides: Mapping[Side, pd.DataFrame], named: Mapping[str, Any]
    ) -> None:
        self.frame, self.sides = events.rename(columns=str), dict[Side, pd.DataFrame]()
        header = self.frame.iloc[:0]
        for side, table in sides.items():
            if named[side] is None:
                raise InputError(f"To join a table of {side}s, name the events' --{side} column.")
            key = cells.find_column(self.frame, named[side])
            self.sides[side] = keyed(table, side, key, header.columns)
            header = header.assign(**dict.fromkeys(self.sides[side].columns))
        roles = Roles.of(header, named)
        self.named, self.special = roles.kinds, roles.special
        self.kinds, self.owners = dict(roles.kinds), dict(roles.owners)
        self.conventions = Conventions(
            replace(reading_of(events), separator=events.attrs.get("separator"), encoding=None)
        )

    def parse_columns(self, click_at: float | None) -> None:
        if click_at is not None and not self.special["rating"]:
            raise InputError("--click-at turns a rating into a click, so name the --rating.")
        for table in (self.frame, *self.sides.values()):
            for name in table.columns:
                table[name] = self._parsed(cells.column_of(table, name))
        for name in self.frame.attrs.get("index", ()):  # it labels the rows, unless it is named
            if name not in self.named and self.kinds.get(name) != "time":
                self.kinds[name] = "ignored"
        if click_at is not None:
            self.special |= {"label": self.special["rating"], "rating": None}

    def _parsed(self, column: pd.Series) -> pd.Series:
        name, given = str(column.name), reading_of(column)
        if name not in self.kinds:
            known = (
                "time" if name == self.special["time"] else "ignored" * (name in cells.SAVED_INDEX)
            )
            self.kinds[name] = known or inference.infer_kind(column, given.date_format)
        kind = "numeric" if self.kinds[name] == "rating" else self.kinds[name]
        if kind not in ("numeric", "multi"):
            return column
        try:
            parsed, spelling = parse(column, cast(ColumnKind, kind), given)
        except InputError:
            if name in self.named:
                raise
            return column  # the encoder refuses it in the same words, if a model reads it
        self.conventions.spellings[name] = spelling or ""
        if kind == "numeric" and name not in self.named:
            self.kinds[name] = inference.kind_of_numbers(parsed.to_numpy(float, na_value=np.nan))
        return column if self.kinds[name] == "time" else parsed

    def join(self) -> None:
        with counting_unmatched() as unmatched:
            for side, table in self.sides.items():
                key = str(self.special[side])
                self.owners = dict.fromkeys(table.columns, side) | self.owners
                used = table[[name for name in table if self.kinds[name] != "ignored"]]
                joined = SideTable.of(used, side, key)
                joined.require_a_match(self.frame)
                self.frame = joined.join(self.frame, unmatched)
                self.conventions = replace(
                    self.conventions, sides=(*self.conventions.sides, joined)
                )

    def keep_positives(self, click_at: float | None) -> None:
        """Turn labelled rows into implicit feedback."""
        label, self.special["label"] = str(self.special["label"]), None
        self.frame = self.frame[labels(self.frame[label], click_at) == 1]
        self.conventions = replace(self.conventions, positives=(label, click_at))
        if self.frame.empty or not (self.special["user"] and self.special["item"]):
            raise InputError("Ranking needs a user, an item and some positive rows.")

    def keep_active(self, min_events: int) -> None:
        """The k-core: dropping an item can leave a user with too few rows, so it is repeated."""
        names = [name for name in (self.special["user"], self.special["item"]) if name]
        if not names or min_events < 1:
            raise InputError("--min-events is 1 or more, and needs a --user or an --item.")
        sides, rows = [cells.codes(self.frame[n], True) for n in names], np.arange(len(self.frame))
        while True:
            enough = np.all([np.bincount(c[rows])[c[rows]] >= min_events for c in sides], axis=0)
            if not len(rows := rows[enough]):
                raise InputError(f"No rows are left with --min-events {min_events}. Lower it.")
            if enough.all():
                break
        self.frame = self.frame.iloc[rows]

    def schema(self, click_at: float | None) -> Schema:
        ids: dict[Owner, str | None] = {"item": self.special["item"], "user": self.special["user"]}
        repeats = {side: inference.earlier_rows(self.frame[n]) for side, n in ids.items() if n}
        places, n_values = {}, {}
        for name in self.frame.columns:
            if self.kinds[name] == "time" or self.kinds[name] not in NO_FIELD:
                codes = cells.codes(self.frame[name], cased=False)
                self.owners.setdefault(name, inference.infer_owner(codes, repeats))
                places[name] = inference.place_of(self.frame[name], codes)
                n_values[name] = codes.max() + 1
        self._settle_times(n_values)
        fields = [f for name in sorted(places, key=places.__getitem__) for f in self._fields(name)]
        if not fields:
            raise InputError(f"No column of {cells.source_of(self.frame)} is left to learn from.")
        threshold = click_at if self.special["label"] else None
        schema = Schema(tuple(fields), **self.special, click_at=threshold)
        if schema.task == "ranking" and not self.conventions.positives:
            inferred = (field for field in fields if field.name not in self.named)
            inference.warn_of_unnamed_label(self.frame, inferred)
        return schema

    def _settle_times(self, n_values: Mapping[str, int]) -> None:
        """The one column of event times is the time. Other dates are categories if they are few."""
        dated = [name for name in n_values if self.kinds[name] == "time"]
        of_events = [
            name
            for name in dated
            if self.owners[name] == "context"
            and n_values[name] > 2
            and cells.filled(self.frame[name]).mean() > 0.9
        ]
        if not self.special["time"] and len(of_events) > 1:
            raise InputError(
                f"The columns {', '.join(map(repr, of_events))} all hold times. Name the one at "
                "which a row happened as the --time, or --ignore them for a random split."
            )
        time = self.special["time"] = self.special["time"] or next(iter(of_events), None)
        for name in dated:
            if name == time:
                self.frame[name], spelling = parse(self.frame[name], "time", reading_of(self.frame))
                self.conventions.spellings[name] = spelling or ""
            elif n_values[name] <= inference.FEW:
                self.kinds[name] = "categorical"
            else:
                warn(
                    f"Column {name!r} holds times, and is left out. Name it as the --time to split "
                    "by it, or as --categorical or --numeric to learn from it."
                )

    def _fields(self, name: str) -> list[Field]:
        kind, owner = self.kinds[name], cast(Owner, self.owners[name])
        if kind == "whole":
            size = Field(f"{name} (size)", "numeric", owner, size_of=name)
            return [Field(name, "categorical", owner), size]
        if kind == "weighted":
            return [Field(name, "multi", owner, weighted=True)]
        if self.named.get(name) == "categorical" and name not in self.special.values():
            apart, merged = (cells.codes(self.frame[name], cased).max() for cased in (True, False))
            return [Field(name, "categorical", owner, cased=bool(apart > merged))]
        return [] if kind in NO_FIELD else [Field(name, cast(Kind, kind), owner)]
