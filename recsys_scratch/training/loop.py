"""The one training loop."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le
from tqdm import tqdm

from ..data.examples import Examples
from ..errors import Diverged
from ..models.base import Model, Objective
from ..nn.optimizers import Optimizer
from ..nn.parameter import Mode
from ..nn.types import Count, Rng
from ..output import can_redraw, note
from ..tasks import Metrics, Task
from ..tasks.sampling import draw_epoch
from .history import History


@dataclass(frozen=True)
class Schedule:
    epochs: Count = 100  # at most
    batch_size: Count = 256
    patience: Count | None = 3  # epochs without a new best; None runs them all and keeps the last
    rate_decay: Annotated[float, Gt(0), Le(1)] = 1.0  # applied after each such epoch
    anneal: bool = False  # whether the rate falls in a straight line, to zero after `epochs`

    def rate_factor(self, epoch: int, stale: bool) -> float:
        """What the rate is multiplied by after an epoch."""
        left = self.epochs - epoch
        return (self.rate_decay if stale else 1) * (
            left / (left + 1) if self.anneal and left else 1
        )


@dataclass(frozen=True)
class Trainer:
    model: Model
    task: Task
    optimizers: Sequence[Optimizer]  # each with its own part of the parameters
    schedule: Schedule
    rng: Rng
    progress: bool = False

    def run_epoch(self, rows: Examples, title: str = "") -> float:
        """Forward, backward and a step for each batch. Returns the mean loss."""
        model, size = self.model, self.schedule.batch_size
        batches = draw_epoch(
            model.sampling, self.task, rows, size, self.rng, model.shares_negatives
        )
        objective, mode, total = Objective(self.model, self.task.criterion), Mode(self.rng), 0.0
        with np.errstate(all="ignore"):  # a broken loss is reported below
            for batch in tqdm(
                batches, title, leave=False, disable=not (self.progress and can_redraw())
            ):
                loss, cache = objective.forward(batch, mode)
                if not math.isfinite(loss):
                    raise diverged(loss, self.optimizers[0])
                objective.backward(1.0, cache)
                for optimizer in self.optimizers:
                    optimizer.after_batch(len(batch))
                total += loss
            for optimizer in self.optimizers:
                optimizer.after_epoch()
        return total / len(batches)

    def fit(self, rows: Examples, validate: Callable[[], Metrics]) -> History:
        """Run epochs until validation stops improving, then go back to the best one."""
        history, patience, best = History(self.task.monitor), self.schedule.patience, None
        try:
            for epoch in range(1, self.schedule.epochs + 1):
                start = time.perf_counter()
                loss = self.run_epoch(rows, next_title(history))
                history.epochs.append(
                    {"loss": loss, "seconds": time.perf_counter() - start, **validate()}
                )
                if self.progress and not can_redraw():
                    note(history.describe_last())
                stale = epoch - history.best_epoch
                if stale == 0 or patience is None:
                    best, history.kept_epoch = self.model.state_dict(), epoch
                if stale == patience:
                    break
                if (factor := self.schedule.rate_factor(epoch, stale > 0)) < 1:
                    for optimizer in self.optimizers:
                        optimizer.scale_rate(factor)
        except KeyboardInterrupt:
            if best is None:
                raise
            history.interrupted = True
        assert best is not None
        self.model.load_state_dict(best)
        self.model.clear_grads()
        return history


def next_title(history: History) -> str:
    value = history.epochs[-1][history.monitor] if history.epochs else None
    last = "" if value is None else f" (validation {history.monitor} {value:.4f})"
    return f"epoch {len(history) + 1}{last}"


def diverged(loss: float, optimizer: Optimizer) -> Diverged:
    return Diverged(
        f"The loss became {loss} at step {optimizer.steps + 1}. Try a learning_rate well below "
        f"{optimizer.learning_rate:g}."
    )
