"""How good the default settings are: python -m benchmarks.quality {ours,deepctr} DATA_FOLDER

Run r uses seed r and split r, for every model alike. The figures are test AUCs.
"""

import argparse
import warnings
from pathlib import Path
from statistics import mean

from benchmarks import tables
from benchmarks.deepctr import early_stopped_auc
from benchmarks.record import record
from recsys_scratch import DataWarning, Recommender, load_dataset
from recsys_scratch.models import MODELS

RUNS = {"ml-100k": 3, "adult": 3, "bank": 10, "criteo": 10}  # small test sets need more splits
PEER_MODELS = ("pnn", "wide_deep", "deep_cross", "deepfm", "nfm", "afm")
PEER_SIZES = (4, 16)  # its default embedding size, and ours
PATIENCE = 3


def summary(aucs: list[float]) -> dict:
    return {"mean": round(mean(aucs), 4), "runs": [round(auc, 4) for auc in aucs]}


def is_field_model(model: type) -> bool:
    return model.inputs == "fields" and "click" in model.tasks


def ours(folder: Path) -> dict:
    datasets = {"ml-100k": tables.ml100k(folder, "click"), "adult": load_dataset("adult")}
    datasets |= {"bank": tables.bank(folder), "criteo": tables.criteo(folder)}
    result = {name: {} for name, model in MODELS.items() if is_field_model(model)}
    for name, scores in result.items():
        for table, data in datasets.items():
            models = (Recommender(name, seed=run, split_seed=run) for run in range(RUNS[table]))
            scores[table] = summary([m.fit(data, progress=False).evaluate()["auc"] for m in models])
        print(name, {table: score["mean"] for table, score in scores.items()}, flush=True)
    return result


def deepctr(folder: Path) -> dict:
    result, data = {name: {} for name in PEER_MODELS}, tables.ml100k(folder, "click")
    for name, scores in result.items():
        for size in PEER_SIZES:
            runs = range(RUNS["ml-100k"])
            aucs = [early_stopped_auc(name, data, size, PATIENCE, run, run) for run in runs]
            scores[f"K={size}"] = summary(aucs)
        print(name, scores, flush=True)
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=["ours", "deepctr"])
    parser.add_argument("folder", type=Path)
    side, folder = vars(parser.parse_args()).values()
    warnings.simplefilter("ignore", DataWarning)
    run, packages = (ours, []) if side == "ours" else (deepctr, ["torch", "deepctr-torch"])
    command = f"python -m benchmarks.quality {side} DATA_FOLDER"
    record(f"quality-{side}", command, run(folder), *packages)
