"""How good the default settings are: python -m benchmarks.quality PART DATA_FOLDER

Run r uses seed r and split r, for every model alike. The figures are of test rows, and times are
one core's.
"""

import argparse
import time
import warnings
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.record import record
from recsys_scratch import Dataset, DataWarning, Recommender, load_dataset, metrics
from recsys_scratch.comparison.parallel import in_parallel
from recsys_scratch.data import split_rows
from recsys_scratch.data.targets import targets
from recsys_scratch.models import MODELS

RUNS = 3
FIELD_MODELS = [n for n, m in MODELS.items() if m.inputs == "fields" and "click" in m.tasks]
PEER_MODELS = ("pnn", "wide_deep", "deep_cross", "deepfm", "nfm", "afm")
PEER_SIZES = (4, 16)  # its default embedding size, and ours
PATIENCE = 3


def boosted_trees(data: Dataset, run: int) -> float:
    """scikit-learn's, stopped early on our validation rows. It takes 255 categories at most."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    split = split_rows(data.frame, data.schema, data.split, run, None, None, data.may_hold_copies)
    X = data.frame[list({field.column: None for field in data.schema.fields})].copy()
    for name in X.select_dtypes(exclude="number"):
        common = X[name][split.train.index].value_counts().index[:254]
        X[name] = X[name].astype(object).where(X[name].isin(common)).astype("category")
    (X, y), (X_val, y_val), (X_test, y_test) = (
        (X.loc[p.index], targets(p, data.schema)) for p in split
    )
    fitted = [
        HistGradientBoostingClassifier(
            learning_rate=rate,
            max_leaf_nodes=leaves,
            max_iter=1000,
            early_stopping=True,
            random_state=run,
        ).fit(X, y, X_val=X_val, y_val=y_val)
        for rate, leaves in [(0.1, 31), (0.05, 8)]  # its defaults, and smaller trees
    ]
    best = max(fitted, key=lambda trees: trees.validation_score_[-1])
    return metrics.auc(y_test, best.predict_proba(X_test)[:, 1])


def measure(data: Dataset, job: tuple[str, dict, int]) -> list[dict]:
    """A model's figures. MF's come with the baselines'."""
    name, settings, run = job
    if name == "boosted trees":
        return [{"model": name, "auc": boosted_trees(data, run)}]
    start = time.perf_counter()
    model = Recommender(name, seed=run, split_seed=run, **settings).fit(data, progress=False)
    fitted = time.perf_counter()
    report = model.evaluate(baselines=name == "mf")
    times = {"fit_seconds": fitted - start, "test_seconds": time.perf_counter() - fitted}
    label = " ".join([name, *(f"{key}={value}" for key, value in settings.items())])
    others = [{"model": baseline, **found} for baseline, found in report.baselines.items()]
    return [{"model": label, **report, **times}, *others]


def means(data: Dataset, models: Iterable[str | tuple[str, dict]], runs: int = RUNS) -> dict:
    entries = [(model, {}) if isinstance(model, str) else model for model in models]
    jobs = [(*entry, run) for entry in entries for run in range(runs)]
    rows = [row for found in in_parallel(partial(measure, data), jobs) for row in found]
    table = pd.DataFrame(rows).groupby("model", sort=False).mean().round(4)
    print(table.to_string(), flush=True)
    return {model: row.dropna().to_dict() for model, row in table.iterrows()}


def field_tables(folder: Path) -> dict:
    datasets = {"ml-100k": tables.ml100k(folder, "click"), "adult": load_dataset("adult")}
    datasets |= {
        n: getattr(tables, n)(folder) for n in ("bank", "criteo", "flights", "credit", "loans")
    }
    result = {
        name: means(data, FIELD_MODELS + ["boosted trees"] * (name != "ml-100k"))
        for name, data in datasets.items()
    }
    ids = np.random.default_rng(0).integers(3000, size=len(datasets["flights"].frame))
    noisy = datasets["flights"].frame.assign(noise=[f"n{n}" for n in ids])
    return result | {
        "flights and random ids": means(
            Dataset.from_table(noisy, label="late"), ["fm", "pnn", "deepfm"]
        )
    }


def sparse(folder: Path) -> dict:
    result = {}
    for task in ("rating", "click"):
        for name, data in tables.sparse_ratings(folder, task).items():
            usable = (n for n, m in MODELS.items() if m.inputs != "history" or data.schema.time)
            result[f"{name}, {task}"] = means(data, (n for n in usable if task in MODELS[n].tasks))
    return result


def ranking(folder: Path) -> dict:
    """The models that run a row for each candidate are slow here, and get one run."""
    films, quick = load_dataset("movielens", "ranking"), ["ease", "mf", "als"]
    others = [n for n, m in MODELS.items() if "ranking" in m.tasks and n not in quick]
    return {
        "beauty": means(tables.beauty_log(folder), quick),
        "movielens": means(films, quick),
        "movielens, one run": means(films, [*reversed(others), "mf"], runs=1),
    }


def groceries(_: Path) -> dict:
    counting = [(name, {"counts": True}) for name in ("deepfm", "lr")]
    return means(load_dataset("groceries"), ["din", *counting, "deepfm", "lr"])


def deepctr(folder: Path) -> dict:
    from benchmarks.deepctr import early_stopped_auc

    result, data = {name: {} for name in PEER_MODELS}, tables.ml100k(folder, "click")
    for name, scores in result.items():
        for size in PEER_SIZES:
            aucs = [early_stopped_auc(name, data, size, PATIENCE, run, run) for run in range(RUNS)]
            scores[f"K={size}"] = {
                "mean": round(np.mean(aucs), 4),
                "runs": np.round(aucs, 4).tolist(),
            }
        print(name, scores, flush=True)
    return result


PARTS = {
    "tables": field_tables,
    "sparse": sparse,
    "ranking": ranking,
    "groceries": groceries,
    "deepctr": deepctr,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("folder", type=Path)
    part, folder = vars(parser.parse_args()).values()
    warnings.simplefilter("ignore", DataWarning)
    packages = {"deepctr": ["torch", "deepctr-torch"], "tables": ["scikit-learn"]}.get(part, [])
    command = f"python -m benchmarks.quality {part} DATA_FOLDER"
    record(f"quality-{part}", command, PARTS[part](folder), *packages)
