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
from . import row_intervals
from .base import Evaluation, Metrics, Targets, Task
from .row_intervals import FEWEST, Interval
from .scoring import logits


class RowTask(Task):
    @abstractmethod
    def measure(self, y: Array, scores: Array, users: Ids) -> Metrics: ...

    @abstractmethod
    def intervals(self, rows: Examples, scores: Array) -> dict[str, Interval | None]: ...

    def notes(self, rows: Examples) -> list[str]:
        return [f"There are too few rows to tell: {len(rows)}."] * (len(rows) < FEWEST)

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

    def intervals(self, outcomes: Array) -> dict[str, Interval | None]:
        return self.task.intervals(self.rows, outcomes)

    def notes(self) -> list[str]:
        return self.task.notes(self.rows)

    def require(self, metric: str) -> None:
        if metric == "auc" and not np.ptp(self.rows.y):
            raise InputError(
                "The validation rows are all of one class, so their AUC is undefined. Use "
                "monitor=logloss, or bring more rows."
            )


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

    def intervals(self, rows: Examples, scores: Array) -> dict[str, Interval | None]:
        measured, y = self.measure(rows.y, scores, rows.users), rows.y
        found = dict.fromkeys(measured, None) | {
            name: row_intervals.of_auc(value, y, users)
            for name, users in (("auc", 0 * rows.users), ("gauc", rows.users))
            if (value := measured.get(name)) is not None
        }
        losses = -np.log(np.where(y == 1, scores, 1 - scores).clip(1e-15))
        return found | {"logloss": row_intervals.of_mean(losses)}

    def notes(self, rows: Examples) -> list[str]:
        counts = {"positives": int(rows.y.sum()), "negatives": int((1 - rows.y).sum())}
        notes = [" and ".join(f"{n:,} {name}" for name, n in counts.items()) + "."]
        if not counts[rarer := min(counts, key=counts.__getitem__)]:
            return [f"{notes[0]} AUC is undefined without {rarer}."]
        if counts[rarer] < FEWEST:
            notes[0] += f" That is too few {rarer} to tell models apart."
        if rows.users.any():
            _, pairs = row_intervals.pairs_by_user(rows.y, rows.users)
            if not pairs.any():
                notes.append("GAUC is undefined, since no user has rows of both classes.")
            elif not pairs.all():
                skipped = f"{(pairs == 0).sum():,} of {len(pairs):,} users"
                notes.append(f"GAUC skips {skipped}, whose rows are all of one class.")
        return notes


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

    def intervals(self, rows: Examples, scores: Array) -> dict[str, Interval | None]:
        squared, absolute = (row_intervals.of_mean(np.abs(scores - rows.y) ** p) for p in (2, 1))
        return {"rmse": squared and (squared[0] ** 0.5, squared[1] ** 0.5), "mae": absolute}
