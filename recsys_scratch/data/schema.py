"""What each column of a table means."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from ..errors import InputError
from ..nn.batch import Inputs
from ..nn.fields import Field

TaskName: TypeAlias = Literal["click", "rating", "ranking"]


@dataclass(frozen=True)
class Schema:
    """The fields, and the columns with a special part to play."""

    fields: tuple[Field, ...]
    label: str | None = None
    rating: str | None = None
    user: str | None = None
    item: str | None = None
    time: str | None = None
    title: str | None = None
    click_at: float | None = None  # if the label is a rating: the least that counts as a yes

    def __post_init__(self) -> None:
        # Models rely on this order: the user, the item, other single values, multi-valued fields.
        def place(field: Field) -> tuple[bool, bool, bool]:
            return field.name != self.user, field.name != self.item, field.kind == "multi"

        object.__setattr__(self, "fields", tuple(sorted(self.fields, key=place)))

    @property
    def task(self) -> TaskName:
        return "click" if self.label else "rating" if self.rating else "ranking"

    @property
    def target(self) -> str | None:
        return self.label or self.rating

    @property
    def has_ids(self) -> bool:
        return self.user is not None and self.item is not None

    @property
    def sized(self) -> set[str]:
        """The columns of whole numbers, which are two fields each: a category and a size."""
        return {field.size_of for field in self.fields if field.size_of}

    def keeping(self, *names: str | None) -> "Schema":
        """The same schema with only the named fields."""
        return replace(self, fields=tuple(field for field in self.fields if field.column in names))

    def require_history_columns(self) -> None:
        if not (self.has_ids and self.time):
            raise InputError("Histories need a user, an item and a time column to be named.")

    def for_inputs(self, inputs: Inputs, model: str) -> "Schema":
        """The fields that a model with these inputs reads. It is refused if it lacks a column."""
        if inputs == "history":
            self.require_history_columns()
        if inputs == "ids" and not self.has_ids:
            raise InputError(f"{model} needs both a user and an item column to be named.")
        return self.keeping(self.user, self.item) if inputs == "ids" else self

    def __str__(self) -> str:
        return ", ".join(f"{field.name} ({field.kind}, {field.owner})" for field in self.fields)
