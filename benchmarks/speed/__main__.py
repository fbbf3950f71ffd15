"""Time every model beside its peers: python -m benchmarks.speed DATA_FOLDER [PATTERN...]"""

import argparse
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.record import record
from benchmarks.speed import deepctr, lean, lean_models, workloads
from benchmarks.speed.cases import Case, all_cases
from benchmarks.speed.products import layer_shapes
from benchmarks.speed.rows import Workload
from recsys_scratch import metrics
from recsys_scratch.models import MODELS

EPOCHS, PREDICTIONS = 5, 3  # the first epoch warms up, and isn't counted
REST = 0.12  # seconds for the last side's threads to stop spinning
RECHUB = ("wide_deep", "deep_cross", "deepfm", "din", "dien")  # its AFM has no working attention


def sides_of(case: Case, work: Workload) -> dict[str, str]:
    """Ours, and each peer that has the model."""
    has_tables = case.model in lean_models.MODELS
    sides = {
        "ours": ("ours:build", True),
        "deepctr": ("deepctr:build", case.model in deepctr.CLASSES),
        "rechub": ("rechub:build", case.model in RECHUB),
        "lean_fused": ("lean:build", has_tables or case.model in lean.OTHERS),
        "lean_sparse": ("lean:build_sparse", has_tables),
        "products": ("products:build", layer_shapes(case.model, len(work.sizes))),
    }
    return {name: builder for name, (builder, takes_part) in sides.items() if takes_part}


def ask(process: subprocess.Popen, method: str) -> tuple[float, object]:
    process.stdin.write(f"{method}\n".encode())
    process.stdin.flush()
    return pickle.load(process.stdout)


def in_turn(sides: dict[str, subprocess.Popen], method: str, times: int) -> dict[str, list]:
    answers = {name: [] for name in sides}
    for _ in range(times):
        for name, process in sides.items():
            time.sleep(REST)
            answers[name].append(ask(process, method))
    return answers


def quality(y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    name = "auc" if np.isin(y, (0, 1)).all() else "rmse"
    return {name: round(getattr(metrics, name)(y.ravel(), scores.ravel()), 4)}


@contextmanager
def started(case: Case, jobs: dict[str, tuple[str, Workload]]) -> Iterator[dict]:
    """A process for each builder and workload, ready to be asked."""
    with ExitStack() as stack:
        folder, sides = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        for name, (builder, work) in jobs.items():
            (folder / name).write_bytes(pickle.dumps((case, work)))
            command = [sys.executable, "-m", "benchmarks.speed.worker", builder, folder / name]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            sides[name] = stack.enter_context(process)
        for process in sides.values():
            ask(process, "memory")  # answered once the side is built
        yield sides


def rows_per_second(sides: dict, n_rows: int, epochs: int = EPOCHS) -> dict[str, int]:
    timed = in_turn(sides, "run_epoch", epochs).items()
    return {name: round(n_rows / median(s for s, _ in runs[1:])) for name, runs in timed}


def growth() -> dict[str, int]:
    """DeepFM's speed on the same batches, in a small table and in a large one."""
    case, small = Case("deepfm", "zipf", 1024), workloads.zipf(100_000)
    works = {"100,000": small, "10,000,000": workloads.spread(small, 100)}
    with started(case, {name: ("ours:build", work) for name, work in works.items()}) as sides:
        return rows_per_second(sides, len(small.train), 2 * EPOCHS)


def measure(case: Case, work: Workload) -> dict:
    jobs = {name: (builder, work) for name, builder in sides_of(case, work).items()}
    with started(case, jobs) as sides:
        found = {name: {"train": n} for name, n in rows_per_second(sides, len(work.train)).items()}
        sides.pop("products", None)
        for name, runs in in_turn(sides, "predict", PREDICTIONS).items():
            found[name]["predict"] = round(len(work.test) / median(s for s, _ in runs))
            found[name]["megabytes"] = round(ask(sides[name], "memory")[1])
            found[name] |= quality(work.test.y, runs[-1][1])
    print(case, *(f"{name} {[*side.values()]}" for name, side in found.items()), flush=True)
    return {"model": case.model, "workload": case.workload, "batch": case.batch_size, **found}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("patterns", nargs="*", help="as in 'deepfm/*/256'; nothing is recorded")
    folder, patterns = vars(parser.parse_args()).values()
    make = cache(workloads.make)
    cases = all_cases({name: model for name, model in MODELS.items() if model.sampling})
    chosen = [case for case in cases if any(fnmatch(str(case), p) for p in patterns or "*")]
    results = [measure(case, make(case.workload, folder)) for case in chosen]
    if not patterns:
        peers = "torch", "deepctr-torch", "torch-rechub"
        result = {"cases": results, "growth": growth()}
        record("speed", "python -m benchmarks.speed DATA", result, *peers)
