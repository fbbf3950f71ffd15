"""The description of one input field."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["categorical", "multi", "numeric"]
Owner: TypeAlias = Literal["user", "item", "context"]


@dataclass(frozen=True)
class Field:
    """A column that models read. Its owner decides whether it changes with the item."""

    name: str
    kind: Kind = "categorical"
    owner: Owner = "context"
    weighted: bool = False  # for a list whose values bring their own x, as in libFM's "7:0.5"
    cased: bool = False  # whether "a" and "A" are two categories
    size_of: str | None = None  # for a number: the column of categories whose size it is

    @property
    def column(self) -> str:
        return self.size_of or self.name
