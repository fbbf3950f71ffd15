"""The users and items that a model knows, and how to put another item in a row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..nn.types import Array, Ids
from . import cells, dates
from .counts import EventCounts
from .encoder import Encoder
from .features import Features, Moments
from .histories import TEST, Events, with_histories
from .interactions import NO_ITEM, Interactions
from .schema import Schema
from .spelling import TextIndex
from .splits import Split
from .targets import targets


@dataclass(frozen=True)
class Names:
    """Users and items are numbered by their place in these lists."""

    users: tuple[str, ...]  # those with training rows first, then those only held out
    items: tuple[str, ...]  # those with training rows
    titles: tuple[str, ...] | None
    integer_items: bool  # whether the table held item ids as integers
    integer_users: bool = False

    @cached_property
    def user_index(self) -> TextIndex:
        return TextIndex(self.users, cased=True)

    @cached_property
    def item_index(self) -> TextIndex:
        return TextIndex(self.items, cased=True)

    def of_users(self, numbers: Ids) -> Array:
        """The users' ids, as the table held them."""
        return _as_given(self.users, numbers, self.integer_users)

    def of_items(self, numbers: Ids) -> Array:
        return _as_given(self.items, numbers, self.integer_items)

    def table(self, items: Ids, **columns: Array) -> pd.DataFrame:
        """The items' ids, the given columns, and any titles."""
        frame = pd.DataFrame({"item": self.of_items(items), **columns})
        return frame.assign(title=[self.titles[item] for item in items]) if self.titles else frame

    def numbers(self, users: pd.Series, items: pd.Series) -> tuple[Ids, Ids]:
        """New users are numbered after the known ones. A new item is NO_ITEM."""
        user_codes, distinct_users = cells.texts(users)
        places = self.user_index.find(distinct_users)
        places[places < 0] = len(self.users) + np.arange((places < 0).sum())
        item_codes, distinct_items = cells.texts(items)
        return places[user_codes], self.item_index.find(distinct_items)[item_codes]


@dataclass(frozen=True)
class Catalogue:
    names: Names
    item_fields: Ids  # the fields that belong to the item
    item_rows: Features  # each item's last training row, for its attributes
    user_rows: Features  # each user's last training row, for their attributes and context
    popularity: Ids  # each item's count of training rows, without the unclicked
    trained: Interactions  # the pairs in the training rows
    seen: Interactions  # the pairs in all the rows
    events: Events | None = None  # the positive ones, if the encoder has histories or counts
    counts: EventCounts | None = None

    @classmethod
    def build(cls, split: Split, encoder: Encoder) -> "Catalogue":
        schema = encoder.schema
        assert schema.user and schema.item
        user_column, item_column = schema.user, schema.item

        def ids(frame: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
            return cells.column_of(frame, user_column), cells.column_of(frame, item_column)

        train = split.train
        if schema.time:
            order = np.argsort(dates.times(cells.column_of(train, schema.time)), kind="stable")
            train = train.iloc[order]
        known_users, known_items = (coder.row_names[1:] for coder in encoder.coders[:2])
        held_out = {user for part in split[1:] for user in cells.texts(ids(part)[0])[1]}
        others = np.array(sorted(held_out - {""}), dtype=object)
        is_new = TextIndex(known_users, cased=True).find(others.tolist()) < 0
        all_users = (*known_users, *others[is_new])
        integer_users, integer_items = (
            pd.api.types.infer_dtype(np.asarray(column.dropna().drop_duplicates())) == "integer"
            for column in ids(train)
        )
        names = Names(all_users, known_items, None, integer_items, integer_users)

        users, items = names.numbers(*ids(train))
        item_rows = train.iloc[_last_rows(items, len(known_items))]
        user_rows = train.iloc[_last_rows(users, len(known_users))]
        if schema.title:
            titles = tuple(map(cells.as_text, cells.column_of(item_rows, schema.title)))
            names = replace(names, titles=titles)
        liked = items >= 0
        if schema.label:
            liked &= targets(train, schema) == 1
        trained = Interactions.of(users, items, len(known_items))
        numbered = [(users, items), *(names.numbers(*ids(part)) for part in split[1:])]
        seen = trained.plus(*map(np.concatenate, zip(*numbered[1:], strict=True)))
        catalogue = cls(
            names,
            encoder.layout.item_fields,
            encoder.transform(item_rows),
            encoder.transform(user_rows),
            np.bincount(items[liked], minlength=len(known_items)),
            trained,
            seen,
            _events((train, *split[1:]), numbered, schema) if encoder.timed else None,
        )
        return catalogue.counting(encoder)

    def counting(self, encoder: Encoder) -> "Catalogue":
        """With its events sorted for the encoder's count features, if it has any."""
        if not (encoder.counts and self.events):
            return self
        return replace(self, counts=EventCounts(self.events, self.item_rows, encoder))

    @property
    def n_items(self) -> int:
        return len(self.names.items)

    def numbers(self, frame: pd.DataFrame, schema: Schema) -> tuple[Ids, Ids]:
        """Each row's user and item."""
        assert schema.user and schema.item
        return self.names.numbers(*(cells.column_of(frame, n) for n in (schema.user, schema.item)))

    def with_items(self, rows: Features, items: Ids) -> Features:
        """The same users in the same contexts, facing other items with their own attributes."""
        rows = rows.replacing(self.item_fields, self.item_rows.take(items))
        if self.counts and rows.moments:
            return self.counts.with_counts(rows, len(rows.bags) - 2 * len(self.counts.fields))
        return rows

    def with_histories(
        self, rows: Features, users: Ids, times: Array, encoder: Encoder, part: int = TEST
    ) -> Features:
        """The rows with what their users did before those times, as far as `part` may see."""
        assert self.events
        if encoder.history:
            spans = self.events.up_to(part).before(users, times, encoder.history)
            rows = with_histories(rows, spans, encoder, self.item_rows)
        if self.counts:
            rows = replace(rows, moments=Moments(users, times, part))
            rows = self.counts.with_counts(rows, len(rows.bags))
        return rows

    def with_newcomer(self, items: Ids, encoder: Encoder) -> "Catalogue":
        """With one more user, numbered last, whose events are these items in order, just now."""
        assert self.events
        old, n = self.events, len(items)
        latest = old.times.max(initial=0)
        times = latest + 2 * np.spacing(abs(latest) + 1) * np.arange(n)
        events = Events.of(
            np.append(old.users, np.full(n, len(self.names.users))),
            np.append(old.times, times),
            np.append(old.items, items),
            np.append(old.parts, np.full(n, TEST, np.int8)),
        )
        return replace(self, events=events).counting(encoder)

    def rows_now(self, users: Ids, encoder: Encoder) -> Features:
        """The users' last training rows, with any history brought up to date."""
        rows, now = self.user_rows.take(users), np.full(len(users), np.inf)
        return self.with_histories(rows, users, now, encoder) if self.events else rows


def _events(
    frames: Sequence[pd.DataFrame], numbered: Sequence[tuple[Ids, Ids]], schema: Schema
) -> Events:
    """Every row that isn't a "no", and has a user and an item with training rows."""
    assert schema.time and schema.user
    columns = []
    for part, (frame, (users, items)) in enumerate(zip(frames, numbered, strict=True)):
        kept = (items != NO_ITEM) & cells.filled(cells.column_of(frame, schema.user))
        if schema.label:
            kept &= targets(frame, schema) == 1
        times = dates.times(cells.column_of(frame, schema.time))
        columns.append((users[kept], times[kept], items[kept], np.full(kept.sum(), part, np.int8)))
    return Events.of(*map(np.concatenate, zip(*columns, strict=True)))


def _as_given(ids: Sequence[str], numbers: Ids, integers: bool) -> Array:
    texts = [ids[number] for number in numbers.tolist()]
    return (
        pd.Series([*map(int, texts)]).to_numpy() if integers and texts else np.array(texts, object)
    )


def _last_rows(numbers: Ids, n: int) -> Ids:
    """The last place at which each of 0 to n - 1 occurs."""
    last, places = np.zeros(n, np.intp), np.flatnonzero((numbers >= 0) & (numbers < n))
    np.maximum.at(last, numbers[places], places)
    return last
