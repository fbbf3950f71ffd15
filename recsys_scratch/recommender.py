"""The front door: from a table to a trained, scored and saved model."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd

from .data.dataset import Dataset, TableLike, as_frame, in_parts
from .data.encoded_split import EncodedSplit
from .data.encoder import Encoder
from .data.examples import Examples, features_of
from .data.interactions import Interactions
from .data.splits import SPLIT_DESCRIPTIONS, Split, split_rows
from .errors import InputError, counting_unknowns, unknown
from .models import Model, model_class, model_name
from .nn.types import Array
from .serving import inspection, model_file, recommending
from .tasks.baselines import fit_baselines
from .tasks.ranking_evaluation import candidate_pairs
from .tasks.report import Report
from .tasks.scoring import logits
from .training import settings, warm_start
from .training.fit import train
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
        for name in columns.keys() - roles:
            raise InputError(f"{unknown('column role', name, roles)} Settings go to Recommender.")
        described = isinstance(data, Dataset) and not columns
        dataset = cast(Dataset, data) if described else Dataset.from_table(data, **columns)
        listed = [start] if isinstance(start, Recommender | str | PathLike) else start or ()
        stages = [(s if isinstance(s, Recommender) else self.load(s)).fitted for s in listed]
        stages = warm_start.in_order(self._model_type, stages)
        starting = {field: as_vectors(field, table) for field, table in (vectors or {}).items()}
        given = warm_start.settings_implied(self._model_type, self._given, stages, starting)
        chosen = settings.resolve(self._model_type, dataset.schema.task, given)
        schema = dataset.schema.for_inputs(self._model_type.inputs, self.name)

        how = chosen["split"] or dataset.split
        held_out = [None if part is None else as_frame(part) for part in (valid, test)]
        split = split_rows(dataset.frame, schema, how, chosen["split_seed"], *held_out)
        encoder = settings.build(Encoder.fit, chosen, split.train, schema)
        rows = EncodedSplit.of(split, encoder, self._model_type.inputs)
        for stage in stages:
            warm_start.require_same_rows(stage, chosen, rows, dataset.split)
        self._fitted = train(self._model_type, given, rows, stages, starting, progress)
        self._split, self._rows = split, rows
        self._split_name = f"{SPLIT_DESCRIPTIONS.get(how)} split" if test is None else "given"
        return self

    def predict(self, data: TableLike) -> Array:
        """A score for each row: a probability, a rating, or for ranking a logit."""
        with counting_unknowns() as counts:
            parts = (
                features_of(p, self.encoder, self.fitted.catalogue, counts) for p in in_parts(data)
            )
            return self.fitted.task.link(np.concatenate([logits(self.model, p) for p in parts]))

    def evaluate(
        self,
        data: TableLike | None = None,
        *,
        baselines: bool = False,
        sampled: int | None = None,
        candidates: TableLike | None = None,
    ) -> Report:
        """Metrics on `data`, or on the test rows of the last `fit`.

        Ranking is over the full catalogue, against `sampled` unseen items for each row, or
        against the items that a table of `candidates` lists for each user.
        """
        if sampled is not None and sampled < 1:
            raise InputError(f"sampled counts each row's negatives, so it can't be {sampled}.")
        frame = self.split.test if data is None else as_frame(data)
        if frame.empty:
            raise InputError("There are no rows to evaluate on: give some, or fit with test rows.")
        task, catalogue = self.fitted.task, self.fitted.catalogue
        against: int | Interactions | None = sampled
        if candidates is not None:
            if sampled or self.encoder.schema.task != "ranking" or not catalogue:
                raise InputError(
                    "Candidates apply to the ranking task, in place of sampled negatives."
                )
            against = candidate_pairs(frame, as_frame(candidates), self.encoder.schema, catalogue)
        with counting_unknowns() as counts:
            rows = (
                self.rows.test
                if data is None
                else Examples.encode(frame, self.encoder, catalogue, counts)
            )
        test = task.test(rows, against)
        scorers = fit_baselines(task, self.rows.train, self.rows.valid) if baselines else {}
        protocol = ", ".join(filter(None, [f"{len(frame):,} rows", test.protocol]))
        return Report(
            self.name,
            test.measure(task.scorer(self.model)),
            self.describe_test(test.protocol) if data is None else protocol,
            {name: test.measure(scorer) for name, scorer in scorers.items()},
        )

    def describe_test(self, protocol: str = "") -> str:
        """The test rows of the last `fit` in words, with the protocol that they are scored by."""
        rows = f"{len(self.split.test):,} test rows ({self._split_name})"
        return f"{rows}, {protocol}" if protocol else rows

    def recommend(
        self, user: Any = None, k: int = 10, *, items: Iterable[Any] | None = None
    ) -> pd.DataFrame:
        """The k best unseen items for a user, or for a new user who likes `items`.

        The columns are `item`, `score` and, if known, `title`.
        """
        if (user is None) == (items is None):
            raise InputError("Name either a user, or the items that a new user likes.")
        if items is None:
            return recommending.for_user(self.fitted, user, k)
        return recommending.for_items(self.fitted, items, k)

    def recommend_all(self, k: int = 10) -> pd.DataFrame:
        """The list of every user who has training rows, with a `user` column in front."""
        return recommending.for_everyone(self.fitted, k)

    def similar_items(self, item: Any, k: int = 10) -> pd.DataFrame:
        """The k items whose embeddings are nearest to this one's. `score` is the cosine."""
        return recommending.similar_items(self.fitted, item, k)

    def embeddings(self, field: str | None = None) -> pd.DataFrame:
        """A learned vector for each value of a field, by default for each item."""
        return inspection.embeddings(self.fitted, field)

    def attention(self, data: TableLike) -> pd.DataFrame:
        """AFM's weight for each pair of fields, or DIN's or DIEN's for each event of a history."""
        return inspection.attention(self.fitted, as_frame(data))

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
