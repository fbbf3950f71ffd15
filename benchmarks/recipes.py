"""Reproduce a published figure: python -m benchmarks.recipes RECIPE DATA_FOLDER"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import tables
from benchmarks.record import record
from recsys_scratch import Recommender


def mf_ml100k(folder: Path) -> dict:
    """Default MF, five folds. A tenth of each fold's training rows chooses the epoch."""
    frame = tables.ml100k(folder, "rating").frame[["user", "item", "rating"]]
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


def on_frappe(name: str, target: str, settings: dict, folder: Path) -> dict:
    """The NFM paper's split. `target` reads its ±1 as a label or as a rating."""
    train, valid, test = tables.frappe(folder)
    runs = []
    for seed in range(1 if settings.get("pretrain") else 3):  # two stages take long
        rows = {"valid": valid, "test": test, "progress": False, target: "label"}
        start = ()
        if settings.get("pretrain"):
            start = Recommender("fm", seed=seed, **FRAPPE_RMSE["fm"]).fit(train, **rows)
        model = Recommender(name, seed=seed, **settings).fit(train, start=start, **rows)
        history = model.history
        watched = history.epochs[history.kept_epoch - 1][history.monitor]
        runs.append(
            {**model.evaluate(), f"valid_{history.monitor}": watched, "epochs": len(history)}
        )
        print(runs[-1], flush=True)
    return {"train_file": train.attrs["source"], "settings": settings, "runs": runs}


IDS = {"user": "user", "item": "item", "progress": False}


def on_ml1m_ratings(name: str, settings: dict, folder: Path) -> dict:
    """Train on nine tenths of the ratings, and test on the rest.

    The settings and the epochs were chosen with the rows of parts 10 to 14 held out as well.
    """
    frame = tables.ml1m_ratings(folder)
    part = np.random.default_rng(0).permutation(len(frame)) % 100
    model = Recommender(name, split="none", **settings)
    model.fit(frame[part >= 10], test=frame[part < 10], rating="rating", **IDS)
    start = time.perf_counter()
    model.recommend_all()
    run = {"seconds_to_rank_for_everyone": time.perf_counter() - start, **model.evaluate()}
    return {"file": frame.attrs["source"], "settings": settings, "runs": [run]}


def on_ml1m_ncf(name: str, settings: dict, folder: Path) -> dict:
    """The NCF paper's test items and negatives. One random item per user chooses the epoch."""
    frame, test, negatives = tables.ml1m_ncf(folder)
    valid = frame.groupby("user").sample(1, random_state=0)
    train, rows = frame.drop(valid.index), {"valid": valid, "test": test, **IDS}
    stages = [Recommender(name, **s).fit(train, **rows) for s in NCF_STAGES.get(name, [])]
    model = Recommender(name, **settings).fit(train, start=stages, **rows)
    kept = [m.history.epochs[m.history.kept_epoch - 1] for m in [*stages, model]]
    run = {**model.evaluate(candidates=negatives), "kept_epoch": model.history.kept_epoch}
    run |= {f"full_{metric}": value for metric, value in model.evaluate().items()}
    every_setting = [*NCF_STAGES.get(name, []), settings]
    return {"file": frame.attrs["source"], "stages": every_setting, "valid": kept, "runs": [run]}


ML1M_RMSE = {
    "autorec": {
        "frobenius": 250, "dropout": 0.35, "learning_rate": 0.002, "batch_size": 256, "epochs": 40,
        "anneal": True,
    },
    "mf": {
        "embedding_dim": 128, "l2": 0.035, "learning_rate": 0.003, "batch_size": 8192,
        "epochs": 12, "anneal": True,
    },
}  # fmt: skip
NCF = {
    "embedding_dim": 96,
    "l2": 0.04,
    "batch_size": 16384,
    "anneal": True,
    "patience": 30,
    "valid_negatives": 100,
}
ML1M_NCF = {
    "mf": {
        "embedding_dim": 96, "l2": 0.005, "learning_rate": 0.005, "batch_size": 16384,
        "epochs": 30, "anneal": True, "patience": 30, "loss": "log", "valid_negatives": 100,
    },
    "neural_cf": NCF | {"alpha": 0.7, "learning_rate": 0.0003, "epochs": 2},
}  # fmt: skip
NCF_STAGES = {
    "neural_cf": [
        NCF | {"interaction": "gmf", "learning_rate": 0.005, "epochs": 12},
        NCF
        | {
            "interaction": "mlp",
            "learning_rate": 0.006,
            "epochs": 7,
            "l2": 0.01,
            "hidden": (128, 64),
        },
    ]
}
BARS = {
    "embedding_dim": 10, "init_std": 1e-4, "l2": 0, "learning_rate": 0.001, "batch_size": 4096,
    "monitor": "auc", "patience": 2, "rate_decay": 0.1, "min_count": 1,
}  # fmt: skip
BARS_NETWORK = BARS | {"hidden": (400, 400, 400), "l2_table": 0.05, "dropout": 0.2}
QUICKER = BARS | {"init_std": 0.01, "learning_rate": 0.01}
FRAPPE_AUC = {
    "fm": BARS | {"l2_table": 5e-6, "learning_rate": 0.01},
    "pnn": BARS_NETWORK | {"dropout": 0.3, "patience": 3},
    "wide_deep": BARS_NETWORK | {"batch_norm": True, "optimizer": "adam"},
    "deep_cross": BARS_NETWORK | {"batch_norm": True, "cross_layers": 3},
    "deepfm": BARS_NETWORK | {"batch_norm": True},
    "nfm": QUICKER | {
        "hidden": (128, 128), "l2_table": 1e-4, "dropout": 0.2, "pair_dropout": 0,
        "learning_rate": 0.005,
    },
    "afm": QUICKER | {"l2_table": 1e-5, "attention_dim": 16, "attention_l2": 0},
}  # fmt: skip
LONG_VECTORS = {
    "embedding_dim": 256, "l2": 0, "batch_size": 1024, "patience": 2, "rate_decay": 0.3,
    "min_count": 1,
}  # fmt: skip
FRAPPE_RMSE = {
    "fm": LONG_VECTORS | {"l2_table": 1e-5, "learning_rate": 0.002},
    "nfm": LONG_VECTORS | {
        "hidden": (256,), "learning_rate": 0.003, "batch_norm": True, "pair_dropout": 0.5,
        "dropout": 0.2, "epochs": 30,
    },
    "afm": LONG_VECTORS | {
        "pretrain": True, "attention_dim": 32, "attention_l2": 0, "l2_table": 1e-5,
        "learning_rate": 0.003, "batch_size": 512, "epochs": 10,
    },
}  # fmt: skip
RECIPES = {
    "mf-ml100k": mf_ml100k,
    **{f"{name}-ml1m": partial(on_ml1m_ratings, name, s) for name, s in ML1M_RMSE.items()},
    **{f"{name}-ml1m-ncf": partial(on_ml1m_ncf, name, s) for name, s in ML1M_NCF.items()},
    **{f"{name}-frappe": partial(on_frappe, name, "label", s) for name, s in FRAPPE_AUC.items()},
    **{
        f"{name}-frappe-rmse": partial(on_frappe, name, "rating", s)
        for name, s in FRAPPE_RMSE.items()
    },
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    start = time.perf_counter()
    result = RECIPES[arguments.recipe](arguments.folder)
    result["seconds"] = round(time.perf_counter() - start, 1)
    result["cpu_seconds"] = round(time.process_time(), 1)
    runs = result["runs"]
    result["mean"] = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
    print(f"{arguments.recipe}, mean: {result['mean']} in {result['seconds']} s")
    record(arguments.recipe, f"python -m benchmarks.recipes {arguments.recipe} DATA_FOLDER", result)
