"""What a task supplies: examples to train on, a loss, scores for users, and metrics."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..data.catalogue import Catalogue
from ..data.examples import Examples
from ..data.features import Features
from ..data.interactions import Interactions
from ..models import Model
from ..nn.batch import Negatives
from ..nn.losses import Loss
from ..nn.types import Array, Ids, Mask, Rng
from .row_intervals import Interval

Metrics: TypeAlias = dict[str, float | None]


@dataclass(frozen=True)
class Targets:
    """What the training targets look like."""

    mean: float
    std: float
    low: float
    high: float

    @classmethod
    def of(cls, y: Array) -> "Targets":
        return cls(float(y.mean()), float(y.std()), float(y.min()), float(y.max()))


class Draw(NamedTuple):
    """One epoch's examples."""

    rows: Ids  # the training row that each example comes from
    take: Callable[[Ids], tuple[Features, Array]]  # some examples' features and labels


class Evaluation(ABC):
    """Held-out rows with a protocol. A scorer is anything shaped like `Task.scorer(model)`."""

    protocol = ""

    @abstractmethod
    def outcomes(self, scorer: Any) -> Array:
        """A number for each row: its score, or its item's rank."""

    @abstractmethod
    def metrics(self, outcomes: Array, counted: Mask | slice = slice(None)) -> Metrics: ...

    @abstractmethod
    def intervals(self, outcomes: Array) -> dict[str, Interval | None]: ...

    @abstractmethod
    def notes(self) -> list[str]:
        """What a reader of the metrics should know: what is left out, too few or undefined."""

    def require(self, metric: str) -> None:
        """Refuse validation rows that can't tell one epoch from another."""
        return

    def measure(self, scorer: Any) -> Metrics:
        return self.metrics(self.outcomes(scorer))


class Task(ABC):
    """Built as `Task(targets, catalogue, **settings)`."""

    criterion: Loss
    monitor: str  # the validation metric that early stopping watches
    repeats = False  # whether a user's own items are candidates
    base_logit = 0.0  # the best constant logit, where the model's bias starts

    def __init__(self, targets: Targets, catalogue: Catalogue | None) -> None:
        self.targets = targets

    def labels(self, y: Array) -> Array:
        """From targets to what the model learns."""
        return y

    def link(self, z: Array) -> Array:
        """From logits to the scores that users see."""
        return z

    def rows_alone(self, rows: Examples) -> Draw:
        labels = self.labels(rows.y).astype(np.float32)
        return Draw(np.arange(len(rows)), lambda part: (rows.features.take(part), labels[part]))

    def draw(self, rows: Examples, rng: Rng) -> Draw:
        return self.rows_alone(rows)

    def shared_draw(self, rng: Rng) -> Callable[[], Negatives] | None:
        """Draws the negatives for a batch, if the loss can share them."""
        return None

    @abstractmethod
    def scorer(self, model: Model) -> Any: ...

    @abstractmethod
    def test(self, rows: Examples, negatives: int | Interactions | None = None) -> Evaluation: ...

    def validation(self, rows: Examples, by_product: bool = False) -> Evaluation:
        """`by_product` says that the scorer ranks a catalogue cheaply, by a matrix product."""
        return self.test(rows)
