"""The front door: from a table to a trained, scored and saved model."""

from os import PathLike
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from . import recommending, settings, storage
from .baselines import fit_baselines
from .data.catalogue import Catalogue
from .data.dataset import Dataset, TableLike, as_frame
from .data.encoder import Encoder
from .data.examples import Examples
from .data.splits import SPLIT_DESCRIPTIONS, Split, split_rows
from .errors import InputError, unknown
from .fitted import Fitted
from .history import History
from .models import Model, model_class
from .nn.optimizers import OPTIMIZERS
from .nn.penalty import Penalty
from .nn.types import Array
from .report import Report
from .scoring import logits
from .tasks import TASKS, Metrics, Targets
from .training import Schedule, Trainer


class Recommender:
    """A model by name, with its settings: `Recommender("deepfm", embedding_dim=8).fit(data)`."""

    def __init__(self, model: str, /, **given: Any) -> None:
        self._model_type = model_class(model)
        self._given = settings.parse(self._model_type, given)
        self.name = model.lower()
        self._fitted: Fitted | None = None
        self._split: Split | None = None
        self._split_name = ""

    def fit(
        self,
        data: TableLike,
        *,
        valid: TableLike | None = None,
        test: TableLike | None = None,
        progress: bool = True,
        **columns: Any,
    ) -> Self:
        """Split the rows, train from scratch, and keep the epoch that validates best.

        `data` is a Dataset, or a DataFrame or file with its `columns` named as for
        `Dataset.from_table`. Validation and test rows are held out of it unless given.
        """
        roles = settings.accepted_by(Dataset.from_table)
        for name in columns.keys() - roles:
            raise InputError(f"{unknown('column role', name, roles)} Settings go to Recommender.")
        described = isinstance(data, Dataset) and not columns
        dataset = cast(Dataset, data) if described else Dataset.from_table(data, **columns)
        schema = dataset.schema
        chosen = settings.resolve(self._model_type, schema.task, self._given)
        if self._model_type.ids_only:
            if not schema.has_ids:
                raise InputError(f"{self.name} needs both a user and an item column to be named.")
            schema = schema.keeping(schema.user, schema.item)

        how = chosen["split"] or dataset.split
        held_out = [None if part is None else as_frame(part) for part in (valid, test)]
        split = split_rows(dataset.frame, schema, how, chosen["split_seed"], *held_out)
        encoder = settings.build(Encoder.fit, chosen, split.train, schema)
        catalogue = Catalogue.build(split, encoder) if schema.has_ids else None
        # The test rows are encoded too, so that a bad cell is found before the training.
        train_rows, valid_rows, _ = (Examples.encode(part, encoder, catalogue) for part in split)

        rng = np.random.default_rng(chosen["seed"])
        task = settings.build(TASKS[schema.task], chosen, Targets.of(train_rows.y), catalogue)
        model = settings.build(self._model_type, chosen, encoder.layout, rng)
        model.bias.value[...] = task.base_logit
        parameters = model.parameters().values()
        optimizer = settings.build(OPTIMIZERS[chosen["optimizer"]], chosen, parameters)
        penalty, schedule = settings.build(Penalty, chosen), settings.build(Schedule, chosen)
        validation, scorer = task.validation(valid_rows), task.scorer(model)
        untrained = encoder.fields_without_unknowns(train_rows.features)

        def validate() -> Metrics:
            model.average_unknowns(untrained)
            return validation.measure(scorer)

        trainer = Trainer(model, task, optimizer, penalty, schedule, rng, progress)
        history = trainer.fit(train_rows, validate)

        self._fitted = Fitted(self.name, chosen, encoder, catalogue, task, model, history)
        self._split = split
        self._split_name = f"{SPLIT_DESCRIPTIONS[how]} split" if test is None else "given"
        return self

    def predict(self, data: TableLike) -> Array:
        """A score for each row: a probability, a rating, or for ranking a logit."""
        features = self.encoder.transform(as_frame(data), warn_unknown=True)
        return self.fitted.task.link(logits(self.model, features))

    def evaluate(
        self, data: TableLike | None = None, *, baselines: bool = False, sampled: int | None = None
    ) -> Report:
        """Metrics on `data`, or on the test rows of the last `fit`.

        Ranking is over the full catalogue, or against `sampled` unseen items for each row.
        """
        if sampled is not None and sampled < 1:
            raise InputError(f"sampled counts each row's rivals, so it can't be {sampled}.")
        frame = self.split.test if data is None else as_frame(data)
        if frame.empty:
            raise InputError("There are no rows to evaluate on: give some, or fit with test rows.")
        task, rivals = self.fitted.task, {}
        test = task.test(self._examples(frame, warn_unknown=data is not None), sampled)
        if baselines:
            rivals = fit_baselines(task, *map(self._examples, self.split[:2]))
        origin = f"test rows ({self._split_name})" if data is None else "rows"
        return Report(
            self.name,
            test.measure(task.scorer(self.model)),
            ", ".join(filter(None, [f"{len(frame):,} {origin}", test.protocol])),
            {name: test.measure(scorer) for name, scorer in rivals.items()},
        )

    def recommend(self, user: Any, k: int = 10) -> pd.DataFrame:
        """The user's k best unseen items: columns `item`, `score` and, if known, `title`."""
        return recommending.recommend(self.fitted, user, k)

    def save(self, path: str | PathLike[str]) -> None:
        storage.save(self.fitted, Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        fitted = storage.load(Path(path))
        recommender = cls(fitted.name, **fitted.settings)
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
        if self._split is None:
            raise InputError("This needs the rows of a call to fit; a model file has none.")
        return self._split

    def _examples(self, frame: pd.DataFrame, warn_unknown: bool = False) -> Examples:
        return Examples.encode(frame, self.encoder, self.fitted.catalogue, warn_unknown)

    def __repr__(self) -> str:
        given = "".join(f", {name}={value!r}" for name, value in self._given.items())
        return f"Recommender({self.name!r}{given})"
