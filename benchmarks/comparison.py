"""Chapter 19's tables: OPENBLAS_NUM_THREADS=1 python -m benchmarks.comparison TASK

Each model with gradients gets the same split of the bundled MovieLens, K = 16, Adam, the same four
trials and five seeds. Times are CPU seconds, so other work on the machine doesn't count.
"""

import argparse
import json
import time
from dataclasses import replace
from unittest import mock

from benchmarks.record import record
from recsys_scratch import compare, load_dataset
from recsys_scratch.models import MODELS

SEEDS, LATEST = 5, 30
GRIDS = {
    "click": {"learning_rate": [0.0005, 0.003], "l2": [0.01, 0.03]},
    # AutoRec has its own penalty in place of l2.
    "rating": {"learning_rate": [0.0005, 0.003], "l2": [0.03, 0.1], "frobenius": [40, 120]},
    "ranking": {"learning_rate": [0.002, 0.006], "l2": [0.003, 0.02]},
}
SHARED = dict.fromkeys(GRIDS, {"embedding_dim": 16, "optimizer": "adam"})  # noqa: RUF024
SHARED["ranking"] = SHARED["ranking"] | {"loss": "log", "valid_negatives": 100}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=GRIDS)
    task = parser.parse_args().task
    data = load_dataset("movielens", task)
    if task == "ranking":  # only each user's latest events, since negatives make an epoch long
        in_order = data.frame.sample(frac=1, random_state=0).sort_values("time", kind="stable")
        data = replace(data, frame=in_order.groupby("user").tail(LATEST))
    names = [name for name, model in MODELS.items() if task in model.tasks and model.sampling]
    with mock.patch("time.perf_counter", time.process_time):
        found = compare(names, data, SEEDS, tune=GRIDS[task], workers=1, **SHARED[task])
    print(found)
    tables = {"table": found.to_frame(), "trials": found.trials, "groups": found.groups}
    tables["runs"] = found.runs.droplevel("seed")
    result = {
        name: json.loads(t.to_json(orient="split", double_precision=6))
        for name, t in tables.items()
    }
    command = f"OPENBLAS_NUM_THREADS=1 python -m benchmarks.comparison {task}"
    notes = {
        "protocol": found.protocol,
        "leader": found.leader,
        "seconds": round(time.process_time()),
    }
    record(f"comparison-{task}", command, notes | result)
