"""What a model is given: the table's layout once, and a batch of sparse rows at each step."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..errors import unknown
from .fields import Field
from .rows import Lookup
from .sequences import PackedSequence
from .types import Array, Ids

PADDING = 0  # the table row that empty slots point to
USER, ITEM = 0, 1  # their fields and slots, in a table that has both

# What a batch holds: every field; the user and the item alone; or every field and a UserHistory.
Inputs: TypeAlias = Literal["fields", "ids", "history"]
# How training draws its batches. `tasks.sampling` describes each.
Sampling: TypeAlias = Literal[
    "pointwise", "pairwise", "in_batch", "next_item", "by_user", "by_item"
]


@dataclass(frozen=True)
class Layout:
    """How the fields share one table: the padding row, then `sizes[f]` rows for each field.

    A field's first row stands for a value that is missing or unknown.
    """

    sizes: tuple[int, ...]
    fields: tuple[Field, ...] = ()  # if left out: categories, named by their places
    history: int = 0  # the most events in a UserHistory

    def __post_init__(self) -> None:
        if not self.fields:
            object.__setattr__(self, "fields", tuple(Field(str(f)) for f in range(self.n_fields)))

    @property
    def n_fields(self) -> int:
        return len(self.sizes)

    @property
    def n_rows(self) -> int:
        return 1 + sum(self.sizes)

    @cached_property
    def offsets(self) -> Ids:
        """Each field's first row."""
        return np.cumsum([1, *self.sizes[:-1]])

    @cached_property
    def item_fields(self) -> Ids:
        """The fields that change with the item: its id first, then its attributes."""
        return np.flatnonzero([field.owner == "item" for field in self.fields])

    def known_rows(self, field: int) -> Ids:
        """A field's rows of the table, without the unknown one."""
        return self.offsets[field] + np.arange(1, self.sizes[field])

    def place(self, name: str) -> int:
        """The field called `name`; failing that, one that differs only in case or spacing."""
        names = [field.name for field in self.fields]
        for spell in (str, lambda text: str(text).strip().casefold()):
            if spell(name) in (spelled := list(map(spell, names))):
                return spelled.index(spell(name))
        raise unknown("field", str(name), names)


class UserHistory(NamedTuple):
    """The earlier events of each row's user, in order."""

    items: "Batch"  # the item's own fields, for each distinct item
    events: Ids  # (N,): each packed event's row of `items`
    packed: PackedSequence
    negatives: Ids | None = None  # (N,): a negative sample for each event, if they are drawn


class Negatives(NamedTuple):
    """C sampled items that all the rows of a batch share."""

    items: "Batch"  # their own fields
    log_q: Array  # (C,): the log of how often each is expected in such a draw


@dataclass(eq=False)
class Batch:
    """B sparse feature vectors, each as S slots of (feature id, value x).

    A category has x = 1, a number has its scaled value, each of the n values in a multi-valued
    cell has x = 1/n, and padding has x = 0.
    """

    ids: Ids  # (B, S)
    x: Array | None = None  # (B, S); None when every x is 1
    field_of_slot: Ids | None = None  # (S,); None when each field has one slot
    labels: Array | None = None  # in training: (B,), or (B, L) for several labels
    history: UserHistory | None = None
    negatives: Negatives | None = None  # under loss=softmax, for a model that `shares_negatives`

    def __post_init__(self) -> None:
        self.lookup = Lookup(self.ids)
        self.ids = self.lookup.ids

    def ids_of(self, field: int) -> Ids:
        """The slots of one field.  -> (B, its slots)"""
        if self.field_of_slot is None:
            return self.ids[:, field : field + 1]
        return self.ids[:, self.field_of_slot == field]

    def __len__(self) -> int:
        return len(self.ids)


class TrainingSet(NamedTuple):
    """What `prepare` sees of the training rows."""

    ids: Ids  # (rows, single-valued fields)
    labels: Array  # (rows,): 0 or 1, standardised ratings, or all ones for implicit feedback
    base_logit: float  # the best constant prediction
    batches: Callable[[], Iterable[Batch]]  # draws one epoch, as training will
