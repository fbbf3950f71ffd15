"""Pooled base, DIN and DIEN: python -m benchmarks.histories {planted,ours,deepctr} DATA_FOLDER

Five seeds each. The figures are test AUCs, of the epoch with the best validation AUC.
"""

import argparse
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks import tables
from benchmarks.deepctr import early_stopped_auc
from benchmarks.record import record
from recsys_scratch import DataWarning, Recommender, load_dataset, metrics
from recsys_scratch.comparison.parallel import in_parallel
from recsys_scratch.data import Dataset, planted_order, planted_relevance
from recsys_scratch.tasks.intervals import summarise

SEEDS, HISTORY, PATIENCE = range(5), 20, 2
PLANTED = {
    "prior": 0,
    "learning_rate": 0.005,
    "init_std": 0.3,
    "monitor": "auc",
    "patience": PATIENCE,
}
VARIANTS = {
    "sum pooling": ("din", {"pooling": "sum"}),
    "mean pooling": ("din", {"pooling": "mean"}),
    "din": ("din", {}),
    "dien": ("dien", {}),
}


def summary(aucs: dict[str, list[float]]) -> dict:
    table = summarise(pd.Series(aucs).explode().astype(float).to_frame("auc")).round(4)
    print(table, flush=True)
    return {
        name: {"mean": mean, "margin": margin, "runs": [round(auc, 4) for auc in aucs[name]]}
        for name, (mean, margin) in table.iterrows()
    }


def planted(folder: Path) -> dict:
    """Each seed draws a new log. Every model has the same learning rate."""
    logs = {"relevance": planted_relevance, "order": planted_order}
    logs["order, shuffled"] = partial(planted_order, shuffled=True)
    result = {}
    for log, generator in logs.items():
        aucs = {variant: [] for variant in [*VARIANTS, "best possible"]}
        for seed in SEEDS:
            train, valid, test = generator(seed=seed)
            aucs["best possible"].append(metrics.auc(test["click"], test["probability"]))
            for variant, (name, settings) in VARIANTS.items():
                model = Recommender(name, seed=seed, **settings, **PLANTED)
                aucs[variant].append(
                    model.fit(train, valid=valid, test=test, progress=False).evaluate()["auc"]
                )
        result[log] = summary(aucs)
    return result


def real_logs(folder: Path) -> dict[str, Dataset]:
    films = load_dataset("movielens").keeping("year")
    return {
        "movielens": Dataset(films.frame, films.schema, "time"),
        "beauty": tables.beauty(folder),
    }


def ours(folder: Path) -> dict:
    def auc(data: Dataset, job: tuple[str, int]) -> float:
        (name, settings), seed = VARIANTS[job[0]], job[1]
        model = Recommender(name, seed=seed, monitor="auc", patience=PATIENCE, **settings)
        return model.fit(data, progress=False).evaluate()["auc"]

    result, jobs = {}, list(product(VARIANTS, SEEDS))
    for log, data in real_logs(folder).items():
        aucs = dict(zip(jobs, in_parallel(partial(auc, data), jobs), strict=True))
        result[log] = summary({name: [aucs[name, seed] for seed in SEEDS] for name in VARIANTS})
    return result


def deepctr(folder: Path) -> dict:
    def auc(data: Dataset, name: str, seed: int) -> float:
        return early_stopped_auc(name, data, 16, PATIENCE, seed, history=HISTORY)

    return {
        log: summary({name: [auc(data, name, s) for s in SEEDS] for name in ("din", "dien")})
        for log, data in real_logs(folder).items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=["planted", "ours", "deepctr"])
    parser.add_argument("folder", type=Path)
    side, folder = vars(parser.parse_args()).values()
    warnings.simplefilter("ignore", DataWarning)
    packages = ["torch", "deepctr-torch"] if side == "deepctr" else []
    command = f"python -m benchmarks.histories {side} DATA_FOLDER"
    record(f"histories-{side}", command, globals()[side](folder), *packages)
