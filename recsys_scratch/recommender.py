"""The front door: from a table to a trained, scored and saved model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd

from .data.conventions import Conventions, FrameOrFile, counting_unmatched, shared
from .data.dataset import Dataset, TableLike, unwrapped
from .data.encoded_split import EncodedSplit
from .data.encoder import Encoder
from .data.examples import Examples, features_of
from .data.interactions import Interactions
from .data.io.reading import Reading
from .data.splits import SPLIT_DESCRIPTIONS, Split, split_rows
from .errors import InputError, counting_unknowns, unknown, warn
from .models import Model, model_class, model_name
from .nn.types import Array
from .serving import inspection, model_file, recommending
from .tasks.baselines import fit_baselines
from .tasks.ranking_evaluation import candidate_pairs
from .tasks.report import Report
from .tasks.scoring import logits, made_ahead
from .training import settings, warm_start
from .training.fit import Interrupted, train
from .training.fitted import Fitted
from .training.history import History
from .training.vectors import VectorsLike, as_vectors

Start: TypeAlias = "Recommender | str | PathLike[str]"
Rows = TypeVar("Rows")


class Recommender:
    """A model's name or class, with its settings: `Recommender("fm", l2=0.1).fit(data)`."""

    def __init__(self, model: str | type, /, **given: Any) -> None:
        self._model_type = model_class(model)
        self._given = settings.parse(self._model_type, given)
        self.name = model_name(self._model_type)
        self._fitted: Fitted | None = None
        self._split: Split | None = None
        self._rows: EncodedSplit | None = None

    def fit(
        self,
        data: TableLike,
        *,
        valid: TableLike | None = None,
        test: TableLike | None = None,
        start: "Start | Sequence[Start]" = (),
        vectors: Mapping[str, VectorsLike] | None = None,
        progress: bool = True,
        **columns: Any,
    ) -> Self:
        """Split the rows, train a new model, and keep the epoch that validates best.

        `data` is a Dataset, or a DataFrame or file with its `columns` named as for
        `Dataset.from_table`. Validation and test rows are held out of it unless given.
        `start` is a trained first stage or its file, or a list of them. `vectors` starts
        embeddings, by field.
        """
        roles = settings.accepted_by(Dataset.from_table)
        reading = {name: columns[name] for name in settings.accepted_by(Reading) if name in columns}
        for name in columns.keys() - roles - reading.keys():
            raise InputError(f"{unknown('column role', name, roles)} Settings go to Recommender.")
        described = isinstance(data, Dataset) and columns.keys() <= reading.keys()
        dataset = cast(Dataset, data) if described else Dataset.from_table(data, **columns)
        listed = [start] if isinstance(start, Recommender | str | PathLike) else start or ()
        stages = [(s if isinstance(s, Recommender) else self.load(s)).fitted for s in listed]
        stages = warm_start.in_order(self._model_type, stages)
        starting = {field: as_vectors(field, table) for field, table in (vectors or {}).items()}
        given = warm_start.settings_implied(self._model_type, self._given, stages, starting)
        chosen = settings.resolve(self._model_type, dataset.schema.task, given)
        schema = dataset.schema.for_inputs(self._model_type.inputs, self.name)

        how = chosen["split"] or dataset.split
        conventions = dataset.conventions
        valid, test = [
            None if part is None else conventions.parsed(unwrapped(part), schema, True, **reading)
            for part in (valid, test)
        ]
        seed, copies = chosen["split_seed"], dataset.may_hold_copies
        split = split_rows(dataset.frame, dataset.schema, how, seed, valid, test, copies)
        encoder = settings.build(Encoder.fit, chosen, split.train, schema)
        rows = EncodedSplit.of(split, encoder, self._model_type.inputs)
        for stage in stages:
            warm_start.require_same_rows(stage, chosen, rows, dataset.split)
        try:
            fitted = train(self._model_type, given, rows, stages, starting, progress)
        except Interrupted as stop:
            stop.first_stages = [replace(s, conventions=conventions) for s in stop.first_stages]
            raise
        if fitted.history.interrupted:
            warn(f"Training was interrupted. The model keeps epoch {fitted.history.kept_epoch}.")
        self._fitted = replace(fitted, conventions=conventions.for_schema(schema))
        self._split, self._rows = split, rows
        self._split_name = f"{SPLIT_DESCRIPTIONS.get(how)} split" if test is None else "given"
        return self

    def predict(
        self,
        data: TableLike,
        *,
        users: FrameOrFile | None = None,
        items: FrameOrFile | None = None,
        **reading: Any,
    ) -> Array:
        """A score for each row: a probability, a rating, or for ranking a logit.

        `users` and `items` add to the side tables that the model remembers. The other keywords are
        those of `read_table`.
        """
        encoder, conventions = self.encoder, self._conventions(users, items, reading)
        with counting_unknowns() as unknowns, counting_unmatched() as unmatched:
            frames = (
                conventions.prepared(part, encoder.schema, unmatched, encoder.timed)
                for part in conventions.parts(unwrapped(data), **reading)
            )
            parts = (features_of(f, encoder, self.fitted.catalogue, unknowns) for f in frames)
            z = [logits(self.model, part) for part in made_ahead(parts)]
        return self.fitted.task.link(np.concatenate(z))

    def evaluate(
        self,
        data: TableLike | None = None,
        *,
        baselines: bool = False,
        sampled: int | None = None,
        candidates: TableLike | None = None,
        users: FrameOrFile | None = None,
        items: FrameOrFile | None = None,
        **reading: Any,
    ) -> Report:
        """Metrics on `data`, or on the test rows of the last `fit`.

        Ranking is over the full catalogue, against `sampled` unseen items for each row, or
        against the items that a table of `candidates` lists for each user. The other keywords are
        those of `predict`.
        """
        if sampled is not None and sampled < 1:
            raise InputError(f"sampled counts each row's negatives, so it can't be {sampled}.")
        conventions, timed = self._conventions(users, items, reading), self.encoder.timed
        if data is None:
            frame = self.split.test
        else:
            frame = conventions.parsed(unwrapped(data), self.encoder.schema, timed, **reading)
        if frame.empty:
            raise InputError("There are no rows to evaluate on: give some, or fit with test rows.")
        task, catalogue = self.fitted.task, self.fitted.catalogue
        against: int | Interactions | None = sampled
        if candidates is not None:
            if sampled or self.encoder.schema.task != "ranking" or not catalogue:
                raise InputError(
                    "Candidates apply to the ranking task, in place of sampled negatives."
                )
            listed = conventions.read(unwrapped(candidates), **shared(reading))
            against = candidate_pairs(frame, listed, self.encoder.schema, catalogue)
        with counting_unknowns() as counts:
            rows = (
                self.rows.test
                if data is None
                else Examples.encode(frame, self.encoder, catalogue, counts)
            )
        test = task.test(rows, against)
        scorers = fit_baselines(task, self.rows.train, self.rows.valid) if baselines else {}
        protocol = ", ".join(filter(None, [f"{len(frame):,} rows", test.protocol]))
        protocol = self.describe_test(test.protocol) if data is None else protocol
        scorers = {self.name: task.scorer(self.model), **scorers}
        return Report.of(test, {name: test.outcomes(s) for name, s in scorers.items()}, protocol)

    def _conventions(
        self, users: FrameOrFile | None, items: FrameOrFile | None, reading: Mapping[str, Any]
    ) -> Conventions:
        tables = {"user": users, "item": items}
        return self.fitted.conventions.updated(self.encoder.schema, tables, **reading)

    def describe_test(self, protocol: str = "") -> str:
        """The test rows of the last `fit` in words, with the protocol that they are scored by."""
        rows = f"{len(self.split.test):,} test rows ({self._split_name})"
        return f"{rows}, {protocol}" if protocol else rows

    def recommend(
        self,
        user: Any = None,
        k: int = 10,
        *,
        items: Iterable[Any] | None = None,
        repeats: bool | None = None,
    ) -> pd.DataFrame:
        """The k best unseen items for a user, or for a new user who likes `items`.

        The columns are `item`, `score` and, if known, `title`. With `repeats`, the user's own items
        are candidates too; by default that follows the setting of the same name.
        """
        if (user is None) == (items is None):
            raise InputError("Name either a user, or the items that a new user likes.")
        if items is None:
            return recommending.for_user(self.fitted, user, k, repeats)
        return recommending.for_items(self.fitted, items, k, repeats)

    def recommend_all(self, k: int = 10, *, repeats: bool | None = None) -> pd.DataFrame:
        """The list of every user who has training rows, with a `user` column in front."""
        return recommending.for_everyone(self.fitted, k, repeats)

    def similar_items(self, item: Any, k: int = 10) -> pd.DataFrame:
        """The k items whose embeddings are nearest to this one's. `score` is the cosine."""
        return recommending.similar_items(self.fitted, item, k)

    def embeddings(self, field: str | None = None) -> pd.DataFrame:
        """A learned vector for each value of a field, by default for each item."""
        return inspection.embeddings(self.fitted, field)

    def attention(self, data: TableLike) -> pd.DataFrame:
        """AFM's weight for each pair of fields, or DIN's or DIEN's for each event of a history."""
        encoder, conventions = self.encoder, self.fitted.conventions
        with counting_unmatched() as unmatched:
            frame = conventions.read(unwrapped(data))
            frame = conventions.prepared(frame, encoder.schema, unmatched, encoder.timed)
        return inspection.attention(self.fitted, frame)

    def crosses(self) -> pd.DataFrame:
        """Wide & Deep's crosses with a weight other than zero, the largest first."""
        return inspection.crosses(self.fitted)

    def save(self, path: str | PathLike[str]) -> None:
        model_file.save(self.fitted, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str], model: type | None = None) -> Self:
        """Open a saved model. One of your own needs its class, since a file holds no code."""
        fitted = model_file.load(Path(path), model_class(model) if model else None)
        recommender = cls(type(fitted.model), **fitted.settings)
        recommender._fitted = fitted
        return recommender

    @property
    def fitted(self) -> Fitted:
        if self._fitted is None:
            raise InputError("The model isn't trained yet: call fit first.")
        return self._fitted

    @property
    def model(self) -> Model:
        """The NumPy model, with its parameters."""
        return self.fitted.model

    @property
    def encoder(self) -> Encoder:
        return self.fitted.encoder

    @property
    def history(self) -> History:
        return self.fitted.history

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting that the last `fit` used."""
        return dict(self.fitted.settings)

    @property
    def split(self) -> Split:
        """The training, validation and test rows of the last `fit`."""
        return _from_a_fit(self._split)

    @property
    def rows(self) -> EncodedSplit:
        """The same rows, encoded."""
        return _from_a_fit(self._rows)

    def __repr__(self) -> str:
        given = "".join(f", {name}={value!r}" for name, value in self._given.items())
        return f"Recommender({self.name!r}{given})"


def _from_a_fit(rows: Rows | None) -> Rows:
    if rows is None:
        raise InputError("This needs the rows of a call to fit; a model file has none.")
    return rows
