"""A table together with the meaning of its columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, cast

import pandas as pd

from ..errors import InputError
from ..nn.fields import Field, Kind, Owner
from . import cells, dates
from .inference import earlier_rows, infer_kinds, infer_owner, warn_of_unnamed_label
from .io.files import CHUNK_ROWS, TableFile
from .schema import Schema
from .splits import SplitName

ROW_NUMBERS = ("column0", "column00", "Unnamed: 0")  # a saved index, with no name above it
ColumnNames: TypeAlias = str | Sequence[str]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    frame: pd.DataFrame
    schema: Schema
    split: SplitName = "random"  # how it is split unless a setting says otherwise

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
    ) -> "Dataset":
        """Name the special columns. Every other one is a field, unless it is ignored."""
        frame = as_frame(table)

        def one(name: str | None) -> str | None:
            return None if name is None else str(cells.find_column(frame, name))

        def many(*groups: Any) -> list[str]:
            listed = (n for g in groups for n in (g if pd.api.types.is_list_like(g) else [g]))
            spread = (name for text in listed for name in _spread(frame, text))
            return [*dict.fromkeys(filter(None, map(one, spread)))]

        special = (label, rating, user, item, time, title)
        label, rating, user, item, time, title = map(one, special)
        if (
            not (label or rating)
            and (target := frame.attrs.get("target"))
            and "label" not in many(ignore)
        ):
            label, rating = ("label", None) if target == "label" else (None, "label")
        if label and rating:
            raise InputError("Name a label or a rating to predict, not both.")
        if not (label or rating or (user and item)):
            raise InputError(
                "Say what to predict: name a label (yes or no), a rating (a number), or just the "
                f"user and the item of a log. The columns are: {', '.join(map(str, frame))}."
            )
        no_field = {"label": label, "rating": rating, "title": title, "ignored": ignore}
        roles = {"user": user, "item": item, **no_field}
        kinds = {"categorical": many(categorical, user, item), "multi": multi, "numeric": numeric}
        owners = {"user": many(user_features, user), "item": many(item_features, item)}
        _assign({role: many(names) for role, names in roles.items()})
        _assign({"time": many(time), "target": many(label, rating), "id": many(user, item)})
        unused = {role: many(names) for role, names in no_field.items()}
        kind_of = _assign({kind: many(names) for kind, names in kinds.items()} | unused)
        kind_of = frame.attrs.get("kinds", {}) | kind_of  # a libFM file knows its own
        owner_of = _assign(owners | unused)

        ids: dict[Owner, str | None] = {"item": item, "user": user}
        repeats = {who: earlier_rows(cells.column_of(frame, n)) for who, n in ids.items() if n}
        names = sorted(map(str, frame.columns), key=str.casefold)  # whatever the file's order
        kind_of = dict.fromkeys(ROW_NUMBERS, "ignored") | kind_of
        # A separator at the end of each line makes an empty column.
        unsaid = [
            n
            for n in map(str, frame.columns)
            if n not in (*kind_of, time) and cells.column_of(frame, n).notna().any()
        ]
        guessed, fields = infer_kinds(frame, unsaid), []
        for name in names:
            if (kind := kind_of.get(name) or guessed.get(name, "time")) in (*unused, "time"):
                continue
            column = cells.column_of(frame, name)
            owner = owner_of.get(name) or (infer_owner(column, repeats) if repeats else "context")
            kind, weighted = ("multi", True) if kind == "weighted" else (kind, False)
            fields.append(Field(name, cast(Kind, kind), cast(Owner, owner), weighted))
        if not fields:
            raise InputError(f"No column of {cells.source_of(frame)} is left to learn from.")
        schema = Schema(tuple(fields), label, rating, user, item, time, title)
        if schema.task == "ranking":
            warn_of_unnamed_label(frame, [f for f in fields if f.name not in kind_of])
        if time and time not in kind_of:  # read whole, since a part might not show which is the day
            frame = frame.copy(deep=False)
            frame[cells.find_column(frame, time)] = dates.as_times(cells.column_of(frame, time))
        by_time: SplitName = "last" if schema.task == "ranking" else "time"
        return cls(frame, schema, by_time if time else "random")

    def columns(self) -> pd.DataFrame:
        """What each column is taken for: its kind, and for a field, whose it is."""
        schema, names = self.schema, [str(name) for name in self.frame.columns]
        words = {"categorical": "category", "multi": "list", "numeric": "number"}
        kinds = dict.fromkeys(names, "left out") | {f.name: words[f.kind] for f in schema.fields}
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


TableLike: TypeAlias = Dataset | pd.DataFrame | TableFile | str | PathLike[str]


def as_frame(table: TableLike) -> pd.DataFrame:
    if isinstance(table, Dataset):
        return table.frame
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, TableFile | str | PathLike):
        return _as_file(table).read()
    raise InputError(f"Give a DataFrame, a Dataset or a file's path, not {type(table).__name__}.")


def in_parts(table: TableLike) -> Iterator[pd.DataFrame]:
    """The rows in order, a bounded number at a time."""
    if isinstance(table, TableFile | str | PathLike):
        return _as_file(table).chunks()
    frame = as_frame(table)
    return (frame[start : start + CHUNK_ROWS] for start in range(0, max(1, len(frame)), CHUNK_ROWS))


def _as_file(table: TableFile | str | PathLike[str]) -> TableFile:
    return table if isinstance(table, TableFile) else TableFile(Path(table))


def _spread(frame: pd.DataFrame, name: Any) -> list[Any]:
    """A name, or for "A..B" the columns from A to B."""
    ends = str(name).split("..")
    if len(ends) != 2 or name in frame.columns:
        return [name]
    first, last = sorted(frame.columns.get_loc(cells.find_column(frame, end)) for end in ends)
    return list(frame.columns[first : last + 1])


def _assign(columns_by_part: dict[str, list[str]]) -> dict[str, str]:
    """Each column's part, given that it may have only one."""
    part_of: dict[str, str] = {}
    for part, columns in columns_by_part.items():
        for column in columns:
            if part_of.setdefault(column, part) != part:
                raise InputError(f"Column {column!r} can't be both {part_of[column]} and {part}.")
    return part_of
