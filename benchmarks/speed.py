"""DeepFM's training speed beside DeepCTR-Torch's: python -m benchmarks.speed DATA_FOLDER

Both train K=16, hidden 256-128, float32 and Adam on the same MovieLens-100K rows. Each run has a
process of its own, the two alternate, and whole epochs are timed, shuffling and batching included.
"""

import argparse
import contextlib
import io
import multiprocessing
import sys
import time
import types
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks import tables
from benchmarks.record import record
from recsys_scratch import Recommender, metrics
from recsys_scratch.data import Encoder, split_rows

EPOCHS, ROUNDS = 4, 5


def ours(folder: Path, batch_size: int, penalty: bool) -> tuple[int, list[float], float]:
    settings = {"embedding_dim": 16, "hidden": (256, 128), "dropout": 0, "batch_size": batch_size}
    settings |= {} if penalty else {"l2": 0}
    model = Recommender("deepfm", epochs=EPOCHS, patience=None, **settings)
    model.fit(tables.ml100k(folder, "click"), progress=False)
    seconds = [epoch["seconds"] for epoch in model.history.epochs]
    return len(model.split.train), seconds, model.evaluate()["auc"]


def deepctr(folder: Path, batch_size: int, penalty: bool) -> tuple[int, list[float], float]:
    # Importing deepctr_torch would start a version check over the network.
    sys.modules["deepctr_torch.utils"] = types.SimpleNamespace(check_version=lambda version: None)
    from deepctr_torch.inputs import SparseFeat
    from deepctr_torch.models import DeepFM

    data = tables.ml100k(folder, "click")
    train, _, test = split_rows(data.frame, data.schema)
    encoder = Encoder.fit(train, data.schema)
    names, layout = [field.name for field in data.schema.fields], encoder.layout

    def inputs(frame):
        return dict(zip(names, (encoder.transform(frame).ids - layout.offsets).T, strict=True))

    columns = [SparseFeat(n, size, 16) for n, size in zip(names, layout.sizes, strict=True)]
    no_penalty = {} if penalty else {"l2_reg_linear": 0, "l2_reg_embedding": 0}
    model = DeepFM(columns, columns, dnn_hidden_units=(256, 128), **no_penalty)
    model.compile("adam", "binary_crossentropy")
    x, y, seconds = inputs(train), train["y"].to_numpy("float32"), []
    for _ in range(EPOCHS):
        start = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            model.fit(x, y, batch_size=batch_size, epochs=1, verbose=0)
        seconds.append(time.perf_counter() - start)
    return len(train), seconds, metrics.auc(test["y"], model.predict(inputs(test), 4096)[:, 0])


def compare(folder: Path, batch_size: int, penalty: bool) -> dict:
    speeds, aucs = {ours: [], deepctr: []}, {}
    for _ in range(ROUNDS):
        for run in speeds:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                rows, seconds, aucs[run] = pool.submit(run, folder, batch_size, penalty).result()
            speeds[run] += [rows / s for s in seconds[1:]]  # the first epoch warms up
    result = {"batch_size": batch_size, "default_l2": penalty}
    for run, values in speeds.items():
        result[run.__name__] = {
            "rows_per_second": round(median(values)),
            "auc": round(aucs[run], 4),
        }
    result["ratio"] = round(median(speeds[ours]) / median(speeds[deepctr]), 2)
    print(result, flush=True)
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    results = [compare(folder, size, penalty) for size in (256, 1024) for penalty in (True, False)]
    record("speed", "python -m benchmarks.speed DATA_FOLDER", results, "torch", "deepctr-torch")
