"""One fit of a comparison, and its figures. It may run in another process."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..errors import Diverged, InputError
from ..models import Model
from ..nn.types import Array
from ..recommender import Recommender
from ..tasks import Metrics
from ..tasks.baselines import fit_baselines
from ..tasks.prediction import RowTask
from ..tasks.ranking import VALIDATION_NEGATIVES
from ..tasks.report import Report
from ..training.history import History

N_GROUPS = 20


class Trial(NamedTuple):
    name: str
    settings: Mapping[str, Any]
    seed: int = 0
    with_baselines: bool = False


class Measured(NamedTuple):
    metrics: Metrics
    by_group: pd.Series  # each group of test rows' part in the first metric


class TrialResult(NamedTuple):
    test: Measured
    costs: Metrics  # the validation figure, the seconds and the weights
    monitor: str
    report: Report
    baselines: dict[str, Measured]


def run_trial(
    types: Mapping[str, type[Model]], data: Dataset, trial: Trial
) -> TrialResult | Diverged:
    try:
        model = Recommender(types[trial.name], seed=trial.seed, **trial.settings)
        history = model.fit(data, progress=False).history
    except Diverged as error:
        return error
    if history.interrupted:  # a shortened run would be no fair entry
        raise KeyboardInterrupt
    test, rows = _TestRows(model), model.rows
    outcomes = test.whole.outcomes(scorer := test.task.scorer(model.model))
    scorers = fit_baselines(test.task, rows.train, rows.valid) if trial.with_baselines else {}
    weights = sum(p.value.size for p in model.model.parameters().values())
    return TrialResult(
        test.measure(scorer, outcomes),
        {"valid": history.kept_value, "seconds": _seconds(history), "weights": weights},
        history.monitor,
        Report.of(test.whole, {trial.name: outcomes}, model.describe_test(test.whole.protocol)),
        {name: test.measure(s, test.whole.outcomes(s)) for name, s in scorers.items()},
    )


class _TestRows:
    """A fit's test rows, whole and in groups that keep each user's rows together."""

    def __init__(self, model: Recommender) -> None:
        if not len(rows := model.rows.test):
            raise InputError("This split leaves no test rows to compare the models on.")
        self.task = task = model.fitted.task
        self.whole = task.test(rows)
        self.sampled = None if isinstance(task, RowTask) else task.test(rows, VALIDATION_NEGATIVES)
        owners = pd.factorize(rows.users)[0] if rows.users.any() else np.arange(len(rows))
        self.members = [owners % N_GROUPS == g for g in range(min(N_GROUPS, owners.max() + 1))]

    def measure(self, scorer: Any, outcomes: Array) -> Measured:
        G = len(self.members)
        metrics = self.whole.metrics(outcomes)
        if self.sampled or G == 1:  # a hit rate is a mean, so a group's part is its own
            by_group = _first([self.whole.metrics(outcomes, group) for group in self.members])
        else:
            without = _first([self.whole.metrics(outcomes, ~group) for group in self.members])
            by_group = G * _first([metrics])[0] - (G - 1) * without  # eq. 19.2
        if self.sampled:
            metrics |= {f"sampled {k}": v for k, v in self.sampled.measure(scorer).items()}
        return Measured(metrics, by_group)


def _first(measured: list[Metrics]) -> pd.Series:
    return pd.DataFrame(measured, dtype=float).iloc[:, 0]


def _seconds(history: History) -> float:
    """Of training, first stages included, without the validation."""
    return sum(e["seconds"] or 0 for e in history.epochs) + sum(map(_seconds, history.first_stages))
