"""The two tasks in which each row has a target of its own: clicks and ratings."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .. import metrics
from ..data.catalogue import Catalogue
from ..data.examples import Examples
from ..data.interactions import Interactions
from ..errors import InputError
from ..models import Model
from ..nn.activations import sigmoid
from ..nn.losses import LogLoss, SquaredError
from ..nn.types import Array, Ids, Mask
from .base import Evaluation, Metrics, Targets, Task
from .scoring import logits


class RowTask(Task):
    @abstractmethod
    def measure(self, y: Array, scores: Array, users: Ids) -> Metrics: ...

    def scorer(self, model: Model) -> Callable[[Examples], Array]:
        return lambda rows: self.link(logits(model, rows.features))

    def test(self, rows: Examples, negatives: int | Interactions | None = None) -> Evaluation:
        if negatives:
            raise InputError("Sampled negatives and candidates apply to the ranking task only.")
        return RowEvaluation(self, rows)


@dataclass
class RowEvaluation(Evaluation):
    task: RowTask
    rows: Examples

    def outcomes(self, scorer: Callable[[Examples], Array]) -> Array:
        return scorer(self.rows)

    def metrics(self, outcomes: Array, counted: Mask | slice = slice(None)) -> Metrics:
        return self.task.measure(self.rows.y[counted], outcomes[counted], self.rows.users[counted])


class Click(RowTask):
    """Click-through rate (CTR) prediction: the probability of a yes."""

    criterion = LogLoss()

    def __init__(
        self,
        targets: Targets,
        catalogue: Catalogue | None,
        monitor: Literal["logloss", "auc"] = "logloss",
    ) -> None:
        self.targets, self.monitor = targets, monitor
        self.base_logit = float(np.log(targets.mean) - np.log1p(-targets.mean))

    def link(self, z: Array) -> Array:
        return sigmoid(z)[0]

    def measure(self, y: Array, scores: Array, users: Ids) -> Metrics:
        result = {"auc": metrics.auc(y, scores), "logloss": metrics.log_loss(y, scores)}
        if users.any():
            result["gauc"] = metrics.gauc(y, scores, users)
        return result


class Rating(RowTask):
    """Predict a number. The model learns it standardised, so the defaults suit any scale."""

    criterion = SquaredError()
    monitor = "rmse"

    def labels(self, y: Array) -> Array:
        return (y - self.targets.mean) / (self.targets.std or 1)

    def link(self, z: Array) -> Array:
        return (self.targets.mean + self.targets.std * z).clip(self.targets.low, self.targets.high)

    def measure(self, y: Array, scores: Array, users: Ids) -> Metrics:
        return {"rmse": metrics.rmse(y, scores), "mae": metrics.mae(y, scores)}
