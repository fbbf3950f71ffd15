"""Training and scoring every entry of a comparison."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..data.schema import Schema
from ..errors import Diverged, InputError, unknown
from ..metrics import as_loss
from ..models import Model, model_class, model_name
from ..output import Progress
from ..recommender import Recommender
from ..tasks import Metrics
from ..tasks.baselines import fit_baselines
from ..tasks.prediction import RowTask
from ..tasks.ranking import VALIDATION_NEGATIVES
from ..tasks.report import Report
from ..training import settings
from ..training.history import History
from .results import Comparison

N_GROUPS = 20
MOST_TRIALS = 1000  # for one model
SHARED_BY_ALL = ("split", "split_seed", "monitor")  # trials that differ in these can't be compared


def compare(
    models: Sequence[str | type],
    data: Dataset,
    seeds: int = 3,
    progress: bool = True,
    tune: Mapping[str, Iterable[Any]] | None = None,
    **given: Any,
) -> Comparison:
    """Train each model, a name or a class, with each seed. A setting goes to those that have it.

    `tune` lists values for some settings. Each model tries every combination with seed 0, and
    keeps the one that validates best.
    """
    if not isinstance(data, Dataset):
        raise InputError("Give a Dataset: load_dataset(...), or Dataset.from_table(...).")
    counted = pd.api.types.is_integer(seeds) and seeds > 0
    if not (models and counted) or "seed" in {*given, *(tune or ())}:
        raise InputError("Name one model or more, and a number of seeds in place of a seed.")
    types = _by_name([models] if isinstance(models, str | type) else models)
    plans = _plans(types, data.schema, given, tune or {})
    runs, groups, trials, baselines = {}, [], [], dict[str, Metrics]()
    reports = {}
    total = sum(len(plan) + seeds - 1 for plan in plans.values())
    with Progress("comparing", total, progress) as counter:

        def fit(name: str, chosen: Mapping[str, Any], seed: int = 0) -> Recommender:
            model = Recommender(types[name], seed=seed, **chosen).fit(data, progress=False)
            if model.history.interrupted:  # a shortened run would be no fair entry
                raise KeyboardInterrupt
            counter.advance()
            return model

        for name, plan in plans.items():
            best, first, figures = _tuned(partial(fit, name), plan)
            for chosen, figure in zip(plan, figures, strict=True):
                tuned = {k: "none" if v is None else v for k, v in chosen.items() if k not in given}
                trials.append({"model": name, "valid": figure, **tuned})
            test = _TestRows(first)
            reports[name] = Report.of(test.whole, {name: test.task.scorer(first.model)}, "")
            if not baselines:
                scorers = fit_baselines(test.task, first.rows.train, first.rows.valid)
                for baseline, scorer in scorers.items():
                    baselines[baseline], by_group = test.measure(scorer)
                    groups.append(by_group.rename(baseline))
            for seed in range(seeds):
                model = fit(name, best, seed) if seed else first
                metrics, by_group = test.measure(model.fitted.task.scorer(model.model))
                runs[name, seed] = metrics | _costs(model)
                groups.append(by_group.rename(name))

    table = pd.DataFrame.from_dict(runs, orient="index", dtype=float).rename_axis(["model", "seed"])
    valid = table["valid"].groupby("model", sort=False).mean()
    tried = pd.DataFrame(trials, dtype=object).set_index("model")
    averaged = (
        f"means of {seeds} seed(s), with 95% margins" if seeds > 1 else "one seed, so no margins"
    )
    return Comparison(
        table,
        pd.DataFrame.from_dict(baselines, orient="index", dtype=float),
        tried.drop(columns="valid").assign(valid=tried["valid"].astype(float)),
        pd.DataFrame(groups).groupby(level=0).mean(),
        model.history.monitor,
        leader := min(plans, key=lambda name: as_loss(model.history.monitor, valid[name])),
        f"{model.describe_test(test.whole.protocol)}; {averaged}",
        reports[leader],
    )


def _by_name(models: Iterable[str | type]) -> dict[str, type[Model]]:
    types: dict[str, type[Model]] = {}
    for model in map(model_class, models):
        if types.setdefault(name := model_name(model), model) is not model:
            raise InputError(f"Two of the models are called {name}. Rename one of the classes.")
    return types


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

    def measure(self, scorer: Any) -> tuple[Metrics, pd.Series]:
        """The metrics, and each group's part in the first of them."""
        outcomes, G = self.whole.outcomes(scorer), len(self.members)
        metrics = self.whole.metrics(outcomes)
        if self.sampled or G == 1:  # a hit rate is a mean, so a group's part is its own
            by_group = _first([self.whole.metrics(outcomes, group) for group in self.members])
        else:
            without = _first([self.whole.metrics(outcomes, ~group) for group in self.members])
            by_group = G * _first([metrics])[0] - (G - 1) * without  # eq. 19.2
        if self.sampled:
            metrics |= {f"sampled {k}": v for k, v in self.sampled.measure(scorer).items()}
        return metrics, by_group


def _first(measured: list[Metrics]) -> pd.Series:
    return pd.DataFrame(measured, dtype=float).iloc[:, 0]


def _tuned(
    fit: Callable[[Mapping[str, Any]], Recommender], plan: list[dict[str, Any]]
) -> tuple[dict[str, Any], Recommender, list[float | None]]:
    """The best settings, their model, and each trial's validation figure: None if it diverged."""
    best, figures = None, list[float | None]()
    for chosen in plan:
        try:
            model = fit(chosen)
        except Diverged:
            if best is None and chosen is plan[-1]:
                raise
            figures.append(None)
            continue
        figures.append(model.history.kept_value)
        if best is None or _kept_loss(model.history) < _kept_loss(best[1].history):
            best = chosen, model
    assert best
    return *best, figures


def _plans(
    types: Mapping[str, type[Model]],
    schema: Schema,
    given: Mapping[str, Any],
    tune: Mapping[str, Iterable[Any]],
) -> dict[str, list[dict[str, Any]]]:
    """The settings of each model's trials. Every mistake is found before any training."""
    grid = {
        key: [*values] if pd.api.types.is_list_like(values) else [] for key, values in tune.items()
    }
    for key, values in grid.items():
        if key in given or key in SHARED_BY_ALL or not values:
            raise InputError(
                f"To tune {key}, list its values and don't also set it. "
                f"{', '.join(SHARED_BY_ALL)} can't be tuned."
            )
    if np.prod([len(values) for values in grid.values()], dtype=float) > MOST_TRIALS:
        raise InputError(f"That is more than {MOST_TRIALS:,} combinations to try. Tune fewer.")
    points = [
        {**given, **dict(zip(grid, values, strict=True))} for values in product(*grid.values())
    ]
    plans = {}
    for name, model in types.items():
        schema.for_inputs(model.inputs, name)
        trials = [_taken_by(model, schema.task, point) for point in points]
        plans[name] = [trial for n, trial in enumerate(trials) if trial not in trials[:n]]
    taken = {key for plan in plans.values() for trial in plan for key in trial}
    for key in {*given, *grid} - taken:
        known = {key for model in types.values() for key in settings.names_for(model)}
        raise unknown("setting of these models called", key, sorted(known - {key, "seed"}))
    return plans


def _taken_by(model: type[Model], task: str, point: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that this model has, and that have an effect on it."""
    known = settings.names_for(model)
    taken = settings.parse(model, {key: value for key, value in point.items() if key in known})
    unused = settings.unused(model, settings.resolve(model, task, {}) | taken)
    taken = {key: value for key, value in taken.items() if key not in unused}
    settings.resolve(model, task, taken)
    return taken


def _kept_loss(history: History) -> float:
    return as_loss(history.monitor, history.kept_value)


def _costs(model: Recommender) -> Metrics:
    weights = sum(p.value.size for p in model.model.parameters().values())
    history = model.history
    return {"valid": history.kept_value, "seconds": _seconds(history), "weights": weights}


def _seconds(history: History) -> float:
    """Of training, first stages included, without the validation."""
    return sum(e["seconds"] or 0 for e in history.epochs) + sum(map(_seconds, history.first_stages))
