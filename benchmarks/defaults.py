"""The search behind a model's default settings: python -m benchmarks.defaults MODEL DATA_FOLDER

Each point of a grid is scored on the validation rows of several tables, and a point within
0.001 of the best mean becomes the model's `tasks` entry. No test row is scored. A model with no
grid of its own gets the general one.
"""

import argparse
import itertools
from pathlib import Path
from statistics import mean

from benchmarks import tables
from benchmarks.record import record
from recsys_scratch import Recommender, load_dataset
from recsys_scratch.metrics import as_loss
from recsys_scratch.models import MODELS
from recsys_scratch.training.settings import resolve

RANKING = {"batch_size": [1024], "patience": [5]}
GENERAL = {
    "click": {"learning_rate": [0.0003, 0.001], "l2": [0.01, 0.1]},
    "rating": {"learning_rate": [0.0003, 0.001], "l2": [0.03, 0.3]},
    "ranking": {"learning_rate": [0.001, 0.003], "l2": [0.01], **RANKING},
}
GRIDS = {
    "lr": {
        "click": {"learning_rate": [0.001, 0.003, 0.01], "l2": [0, 0.003, 0.01, 0.03]},
        "rating": {"learning_rate": [0.001, 0.003, 0.01], "l2": [0, 0.01, 0.03]},
        "ranking": {"learning_rate": [0.003, 0.01, 0.03], "l2": [0, 0.001], **RANKING},
    },
    "mf": {
        "click": {"learning_rate": [0.001, 0.003, 0.01], "l2": [0.01, 0.02, 0.04, 0.08]},
        "rating": {"learning_rate": [0.001, 0.003, 0.01], "l2": [0.05, 0.1, 0.15, 0.2]},
        "ranking": {
            "learning_rate": [0.003, 0.01],
            "l2": [0.003, 0.01, 0.03],
            "loss": ["bpr", "log"],
            **RANKING,
        },
    },
    "fm": {
        "click": {"learning_rate": [0.0003, 0.001, 0.003], "l2": [0.003, 0.01, 0.03, 0.1]},
        "rating": {"learning_rate": [0.001, 0.003], "l2": [0.01, 0.03, 0.1, 0.2]},
        "ranking": {"learning_rate": [0.003, 0.01], "l2": [0.001, 0.003, 0.01], **RANKING},
    },
    "deepfm": {
        "click": {"learning_rate": [0.0003, 0.001], "l2": [0.01, 0.03, 0.1, 0.3]},
        "rating": {"learning_rate": [0.0003, 0.001], "l2": [0.03, 0.1, 0.3]},
        "ranking": {"learning_rate": [0.001, 0.003], "l2": [0.003, 0.01], **RANKING},
    },
    "autorec": {"rating": {"shift": [3, 5, 7], "dropout": [0, 0.25]}},
    "neural_cf": {
        "click": {"learning_rate": [0.001], "l2": [0.03, 0.1, 0.3]},
        "rating": {"learning_rate": [0.001], "l2": [0.03, 0.1, 0.3]},
        "ranking": {"learning_rate": [0.003], "l2": [0.003, 0.01, 0.03], **RANKING},
    },
    "wide_deep": {
        "click": {"learning_rate": [0.003, 0.01], "l2": [0.01], "wide_l1": [1, 5, 25]},
        "rating": {"learning_rate": [0.003, 0.01], "l2": [0.03], "wide_l1": [5, 25]},
        "ranking": {"learning_rate": [0.02, 0.05], "l2": [0.01], **RANKING},
    },
    "afm": {
        "click": {
            "learning_rate": [0.001, 0.003],
            "l2": [0.003, 0.01],
            "attention_l2": [0.003, 0.1],
        },
        "rating": {"learning_rate": [0.001, 0.003], "l2": [0.01, 0.05]},
        "ranking": {"learning_rate": [0.003, 0.01], "l2": [0.003], **RANKING},
    },
}


def grid_of(name: str, task: str) -> dict:
    """Its own, or else as much of the general one as it has settings for."""
    taken = resolve(MODELS[name], task, {})
    general = {setting: values for setting, values in GENERAL[task].items() if setting in taken}
    return GRIDS.get(name, {}).get(task, general)


def plain(name: str, task: str) -> dict:
    """The grids are for the papers' forms, with a penalty that is given."""
    wanted = {"bins": None, "valid_negatives": 100, "linear_start": False}
    taken = resolve(MODELS[name], task, {})
    return {setting: value for setting, value in wanted.items() if setting in taken}


def search(name: str, task: str, folder: Path) -> list[dict]:
    datasets = {
        "movielens": load_dataset("movielens", task),
        "ml-100k": tables.ml100k(folder, task),
    }
    if task == "click" and MODELS[name].inputs == "fields":
        datasets["adult"] = load_dataset("adult")
        datasets |= {"bank": tables.bank(folder), "criteo": tables.criteo(folder)}
    grid, points = grid_of(name, task), []
    for values in itertools.product(*grid.values()):
        settings, scores = dict(zip(grid, values, strict=True)), {}
        for table, data in datasets.items():
            history = (
                Recommender(name, **plain(name, task) | settings).fit(data, progress=False).history
            )
            scores[table] = round(history.kept_value, 4)
        points.append({**settings, **scores, "mean": round(mean(scores.values()), 4)})
        print(name, task, history.monitor, points[-1], len(history), "epochs", flush=True)
    return sorted(points, key=lambda point: as_loss(history.monitor, point["mean"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("folder", type=Path)
    name, folder = vars(parser.parse_args()).values()
    result = {task: search(name, task, folder) for task in MODELS[name].tasks}
    record(f"defaults-{name}", f"python -m benchmarks.defaults {name} DATA_FOLDER", result)
