"""A table together with the meaning of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import pandas as pd

from ..errors import InputError
from . import cells
from .conventions import Conventions, FrameOrFile, shared
from .preparation import Preparation
from .roles import SPECIAL
from .schema import Schema
from .side_tables import Side
from .splits import SplitName

ColumnNames: TypeAlias = str | Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    frame: pd.DataFrame
    schema: Schema
    split: SplitName = "random"  # how it is split unless a setting says otherwise
    conventions: Conventions = field(default_factory=Conventions)
    may_hold_copies: bool = True  # if not, rows that are alike are known to be different events

    @classmethod
    def from_table(
        cls,
        table: "TableLike",
        *,
        label: str | None = None,
        rating: str | None = None,
        user: str | None = None,
        item: str | None = None,
        time: str | None = None,
        title: str | None = None,
        user_features: ColumnNames = (),
        item_features: ColumnNames = (),
        categorical: ColumnNames = (),
        multi: ColumnNames = (),
        numeric: ColumnNames = (),
        ignore: ColumnNames = (),
        users: FrameOrFile | None = None,
        items: FrameOrFile | None = None,
        click_at: float | None = None,
        min_events: int | None = None,
        task: str | None = None,
        **reading: Any,
    ) -> "Dataset":
        """Name the special columns. Every other one is a field, unless it is ignored.

        `users` and `items` are tables of attributes to join. `click_at` turns the rating into a
        label, and `task="ranking"` keeps a label's positive rows alone. `min_events` keeps the
        users and items with that many rows. The other keywords are those of `read_table`.
        """
        named: dict[str, Any] = dict(
            zip(SPECIAL, (label, rating, user, item, time, title), strict=True),
            user_features=user_features,
            item_features=item_features,
            categorical=categorical,
            multi=multi,
            numeric=numeric,
            ignore=ignore,
        )
        read = Conventions().read
        given: dict[Side, FrameOrFile | None] = {"user": users, "item": items}
        sides = {side: read(t, **shared(reading)) for side, t in given.items() if t is not None}
        steps = Preparation(read(unwrapped(table), **reading), sides, named)
        steps.parse_columns(click_at)
        if task == "ranking" and steps.special["label"]:
            steps.keep_positives(click_at)
        if min_events is not None:
            steps.keep_active(min_events)
        steps.join()
        schema = steps.schema(click_at)
        if task not in (None, schema.task):
            raise InputError(
                f"These columns set the {schema.task} task. For a file, --label chooses click, "
                "--rating chooses rating, and neither chooses ranking."
            )
        by_time: SplitName = "last" if schema.task == "ranking" else "time"
        return cls(steps.frame, schema, by_time if schema.time else "random", steps.conventions)

    def columns(self) -> pd.DataFrame:
        """What each column is taken for: its kind, and for a field, whose it is."""
        schema, names = self.schema, [str(name) for name in self.frame.columns]
        words = {"categorical": "category", "multi": "list", "numeric": "number"}
        kinds = dict.fromkeys(names, "left out") | {f.column: words[f.kind] for f in schema.fields}
        kinds |= {f.size_of: "category and number" for f in schema.fields if f.size_of}
        roles = {"label": schema.label, "rating": schema.rating, "time": schema.time}
        roles |= {"title": schema.title, "user id": schema.user, "item id": schema.item}
        kinds |= {name: role for role, name in roles.items() if name}
        owners = {field.name: field.owner for field in schema.fields}
        table = {"kind": kinds.values(), "goes with": [owners.get(name, "") for name in names]}
        return pd.DataFrame(table, pd.Index(names, name="column"))

    def keeping(self, *fields: str) -> "Dataset":
        """The same rows with only the named fields, besides the user and the item."""
        names = [str(cells.find_column(self.frame, name)) for name in fields]
        return replace(self, schema=self.schema.keeping(self.schema.user, self.schema.item, *names))

    def __repr__(self) -> str:
        return f"Dataset({len(self.frame):,} rows, {self.schema.task} task; {self.schema})"


TableLike: TypeAlias = Dataset | FrameOrFile


def unwrapped(table: TableLike) -> FrameOrFile:
    return table.frame if isinstance(table, Dataset) else table
