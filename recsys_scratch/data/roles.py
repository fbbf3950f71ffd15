"""The parts that a user gives to columns, matched to the table's own names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..errors import InputError
from . import cells

SPECIAL = ("label", "rating", "user", "item", "time", "title")


@dataclass(frozen=True)
class Roles:
    special: dict[str, str | None]  # the column for each of SPECIAL
    kinds: dict[str, str]  # by column: a kind of field, "label", "rating", "title" or "ignored"
    owners: dict[str, str]

    @classmethod
    def of(cls, header: pd.DataFrame, named: Mapping[str, Any]) -> "Roles":
        """`named` is by the keywords of `Dataset.from_table`."""

        def columns(*roles: str) -> list[str]:
            groups = (named[role] for role in roles if named[role] is not None)
            names = (n for g in groups for n in (g if pd.api.types.is_list_like(g) else [g]))
            return [cells.find_column(header, n) for text in names for n in _spread(header, text)]

        special = {role: next(iter(columns(role)), None) for role in SPECIAL}
        target = header.attrs.get("target")  # a libFM file knows its own columns
        if target and not columns("label", "rating") and "label" not in columns("ignore"):
            special[target], named = "label", {**named, target: "label"}
        if special["label"] and special["rating"]:
            raise InputError("Name a label or a rating to predict, not both.")
        if not (special["label"] or special["rating"] or (special["user"] and special["item"])):
            raise InputError(
                "Say what to predict: name a label (yes or no), a rating (a number), or just the "
                f"user and the item of a log. The columns are: {', '.join(header)}."
            )
        unused = {role: columns(role) for role in ("label", "rating", "title")}
        unused["ignored"] = columns("ignore")
        ids, targets = columns("user", "item"), columns("label", "rating")
        _assign({"user": columns("user"), "item": columns("item")} | unused)
        _assign({"time": columns("time"), "target": targets, "id": ids})
        kinds = {kind: columns(kind) for kind in ("categorical", "multi", "numeric")}
        kinds["categorical"] += ids
        owners = {side: columns(f"{side}_features", side) for side in ("user", "item")}
        known = header.attrs.get("kinds", {})
        return cls(special, known | _assign(kinds | unused), _assign(owners | unused))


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
