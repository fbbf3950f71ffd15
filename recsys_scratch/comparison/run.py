"""Training and scoring every entry of a comparison."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import psutil
from joblib import cpu_count

from ..data.dataset import Dataset
from ..data.schema import Schema
from ..errors import Diverged, InputError, unknown, warn
from ..metrics import as_loss
from ..models import MODELS, Model, model_class, model_name
from ..output import Progress
from ..training import settings
from .parallel import in_parallel
from .results import Comparison
from .trials import Trial, TrialResult, run_trial

WORTH_PROCESSES = 100_000  # rows, times fits
FIT_BYTES, BYTES_PER_CELL = (
    5e8,
    40,
)  # about what a worker needs, and more for each cell of the table
MOST_TRIALS = 1000  # for one model
SHARED_BY_ALL = ("split", "split_seed", "monitor")  # trials that differ in these can't be compared


def compare(
    models: Sequence[str | type],
    data: Dataset,
    seeds: int = 3,
    progress: bool = True,
    tune: Mapping[str, Iterable[Any]] | None = None,
    workers: int | None = None,
    **given: Any,
) -> Comparison:
    """Train each model, a name or a class, with each seed. A setting goes to those that have it.

    `tune` lists values for some settings. Each model tries every combination with seed 0, and
    keeps the one that validates best. Fits run one to a core, or on `workers` processes.
    """
    if not isinstance(data, Dataset):
        raise InputError("Give a Dataset: load_dataset(...), or Dataset.from_table(...).")
    counted = pd.api.types.is_integer(seeds) and seeds > 0
    if not (models and counted) or "seed" in {*given, *(tune or ())}:
        raise InputError("Name one model or more, and a number of seeds in place of a seed.")
    types = _by_name([models] if isinstance(models, str | type) else models)
    plans = _plans(types, data.schema, given, tune or {})
    total = sum(len(plan) + seeds - 1 for plan in plans.values())
    own = [model for model in types.values() if model not in MODELS.values()]
    workers = _workers(data, total) if workers is None else workers
    run = partial(in_parallel, partial(run_trial, types, data), workers=workers, classes=own)
    results, interrupted = defaultdict[str, list[TrialResult | Diverged]](list), False
    with Progress("comparing", total, progress) as counter:

        def run_all(trials: list[Trial]) -> None:
            for trial, result in zip(trials, run(trials), strict=True):
                results[trial.name].append(result)
                counter.advance()

        # A model with nothing to tune needn't wait for its first seed.
        tuned = {name: plan for name, plan in plans.items() if len(plan) > 1}
        trials = [
            Trial(name, chosen, seed, with_baselines=name == next(iter(plans)) and not seed)
            for name, plan in plans.items()
            for chosen in plan
            for seed in range(1 if name in tuned else seeds)
        ]
        try:
            run_all(trials)
            best = {name: plan[_best_trial(results[name])] for name, plan in tuned.items()}
            run_all([Trial(name, best[name], seed) for name in best for seed in range(1, seeds)])
        except KeyboardInterrupt:
            plans = {
                n: plan for n, plan in plans.items() if len(results[n]) == len(plan) + seeds - 1
            }
            if not plans:
                raise
            warn(f"The comparison was interrupted. These models had finished: {', '.join(plans)}.")
            interrupted = True
    return _comparison(plans, results, given, interrupted)


def _workers(data: Dataset, n_fits: int) -> int:
    """One for each core that the memory allows, unless starting them would outlast the work."""
    if len(data.frame) * n_fits < WORTH_PROCESSES:
        return 1
    room = psutil.virtual_memory().available // (FIT_BYTES + BYTES_PER_CELL * data.frame.size)
    return int(np.clip(room, 1, cpu_count()))


def _best_trial(results: Sequence[TrialResult | Diverged]) -> int:
    """The place of the one that validates best. If all diverged, that is the error."""
    losses = {
        place: as_loss(result.monitor, result.costs["valid"])
        for place, result in enumerate(results)
        if not isinstance(result, Diverged)
    }
    return min(losses, key=losses.__getitem__) if losses else 0


def _comparison(
    plans: Mapping[str, list[dict[str, Any]]],
    results: Mapping[str, list[TrialResult | Diverged]],
    given: Mapping[str, Any],
    interrupted: bool,
) -> Comparison:
    """A model's results are its trials with seed 0, and then the best one's other seeds."""
    runs, trials = {}, []
    for name, plan in plans.items():
        tried, repeated = results[name][: len(plan)], results[name][len(plan) :]
        for chosen, result in zip(plan, tried, strict=True):
            tuned = {k: "none" if v is None else v for k, v in chosen.items() if k not in given}
            figure = None if isinstance(result, Diverged) else result.costs["valid"]
            trials.append({"model": name, "valid": figure, **tuned})
        for seed, result in enumerate([tried[_best_trial(tried)], *repeated]):
            if isinstance(result, Diverged):
                raise result
            runs[name, seed] = result
    finished = (r for found in results.values() for r in found if not isinstance(r, Diverged))
    baselines, monitor = next(r.baselines for r in finished if r.baselines), runs[name, 0].monitor
    figures = {key: run.test.metrics | run.costs for key, run in runs.items()}
    table = pd.DataFrame.from_dict(figures, orient="index", dtype=float).rename_axis(
        ["model", "seed"]
    )
    groups = [found.by_group.rename(name) for name, found in baselines.items()]
    groups += [run.test.by_group.rename(name) for (name, _), run in runs.items()]
    valid, seeds = table["valid"].groupby("model", sort=False).mean(), len(runs) // len(plans)
    leader = min(plans, key=lambda name: as_loss(monitor, valid[name]))
    tuning = pd.DataFrame(trials, dtype=object).set_index("model")
    averaged = (
        f"means of {seeds} seed(s), with 95% margins" if seeds > 1 else "one seed, so no margins"
    )
    return Comparison(
        table,
        pd.DataFrame.from_dict({n: b.metrics for n, b in baselines.items()}, "index", dtype=float),
        tuning.drop(columns="valid").assign(valid=tuning["valid"].astype(float)),
        pd.DataFrame(groups).groupby(level=0).mean(),
        monitor,
        leader,
        f"{runs[leader, 0].report.protocol}; {averaged}",
        runs[leader, 0].report,
        interrupted,
    )


def _by_name(models: Iterable[str | type]) -> dict[str, type[Model]]:
    types: dict[str, type[Model]] = {}
    for model in map(model_class, models):
        if types.setdefault(name := model_name(model), model) is not model:
            raise InputError(f"Two of the models are called {name}. Rename one of the classes.")
    return types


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
    unused = settings.unused(model, settings.resolve(model, task, {}) | _with_loss(taken))
    taken = {key: value for key, value in taken.items() if key not in unused}
    settings.resolve(model, task, taken)
    return taken


def _with_loss(taken: Mapping[str, Any]) -> dict[str, Any]:
    """Negatives of a row's own, with no loss named, mean the log loss."""
    return {"loss": "log", **taken} if "negatives" in taken else dict(taken)
