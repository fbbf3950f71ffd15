"""Reproduce a published figure: python -m benchmarks.recipes RECIPE DATA_FOLDER"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks import tables
from benchmarks.record import record
from recsys_scratch import Recommender


def mf_ml100k(folder: Path) -> dict:
    """Default MF, five folds. A tenth of each fold's training rows chooses the epoch."""
    frame = tables.ml100k_frame(folder)
    folds = np.random.default_rng(0).permutation(len(frame)) % 5
    runs = []
    for fold in range(5):
        model = Recommender("mf").fit(
            frame[folds != fold],
            test=frame[folds == fold],
            rating="rating",
            user="user",
            item="item",
        )
        report = model.evaluate(baselines=True)
        biases = report.baselines["user + item bias"]["rmse"]
        runs.append({"rmse": report["rmse"], "biases_only_rmse": biases})
    return {"settings": model.settings, "runs": runs}


def deepfm_frappe(folder: Path) -> dict:
    """DeepFM with the settings that BARS publishes, over three seeds."""
    train, valid, test = tables.frappe(folder)
    settings = {
        "embedding_dim": 10, "hidden": (400, 400, 400), "dropout": 0.2, "batch_norm": True,
        "init_std": 1e-4, "l2": 0, "l2_table": 0.05, "learning_rate": 0.001, "batch_size": 4096,
        "monitor": "auc", "patience": 2, "rate_decay": 0.1, "min_count": 1,
    }  # fmt: skip
    runs = []
    for seed in range(3):
        model = Recommender("deepfm", seed=seed, **settings)
        model.fit(train, valid=valid, test=test, label="label")
        valid_auc = model.history.epochs[model.history.kept_epoch - 1]["auc"]
        runs.append({**model.evaluate(), "valid_auc": valid_auc, "epochs": len(model.history)})
    return {"train_file": train.attrs["source"], "settings": settings, "runs": runs}


RECIPES = {"mf-ml100k": mf_ml100k, "deepfm-frappe": deepfm_frappe}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    start = time.perf_counter()
    result = RECIPES[arguments.recipe](arguments.folder)
    result["seconds"] = round(time.perf_counter() - start, 1)
    runs = result["runs"]
    result["mean"] = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
    print(*runs, f"mean: {result['mean']} in {result['seconds']} s", sep="\n")
    record(arguments.recipe, f"python -m benchmarks.recipes {arguments.recipe} DATA_FOLDER", result)
