"""Time and memory on large generated inputs: python -m benchmarks.scale

Each case runs in a process of its own, and its time includes the imports.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.memory import peak_megabytes
from benchmarks.record import record

ROWS = (100_000, 1_000_000)


def write_clicks(path: str, n_rows: str) -> None:
    """Like Criteo: 13 counts with gaps, and 26 hashed categories with up to a million values."""
    import duckdb

    counts = [
        f"if(random() < 0.2, null, floor(exp(random() * {2 + n % 9}))::int) I{n}"
        for n in range(1, 14)
    ]
    sizes = [round(10 ** (1 + n / 5)) for n in range(26)]
    hashes = [
        f"md5(floor(pow({size}, random()))::text)[:8] C{n}" for n, size in enumerate(sizes, 1)
    ]
    cells = ", ".join(["(random() < 0.25)::int y", *counts, *hashes])
    duckdb.execute(f"select setseed(0); copy (select {cells} from range({n_rows})) to '{path}'")


def first_step(path: str) -> None:
    """Read, infer, split and encode, and stop at the first step."""
    from recsys_scratch import Recommender
    from recsys_scratch.nn.optimizers import Optimizer

    Optimizer.step = lambda _: finish()
    Recommender("deepfm").fit(path, label="y", numeric="I1..I13", progress=False)


def predict(model: str, path: str) -> None:
    from recsys_scratch import Recommender

    Recommender.load(model).predict(path)


def histories() -> dict:
    import numpy as np

    from recsys_scratch.data.histories import Events

    users, times, items = np.random.default_rng(0).integers(
        [[50_000], [10**6], [20_000]], size=(3, 10**6)
    )
    start = time.perf_counter()
    Events.of(users, times, items, np.zeros_like(users)).before(users, times, 50)
    return {"building_seconds": round(time.perf_counter() - start, 2)}


def autorec() -> None:
    """One epoch on 2 million ratings of 20,000 items by 100,000 users, with 100 hidden units."""
    import numpy as np
    import pandas as pd

    from recsys_scratch import Recommender

    rng, n = np.random.default_rng(0), 2_000_000
    items = (20_000 * rng.random(n) ** 3).astype(int)
    frame = pd.DataFrame(
        {"user": rng.integers(100_000, size=n), "item": items, "y": rng.integers(5, size=n)}
    )
    model = Recommender("autorec", hidden=100, epochs=1)
    model.fit(frame, user="user", item="item", rating="y", progress=False)


def finish(more: dict | None = None) -> None:
    print(json.dumps({"peak_gb": round(peak_megabytes() / 1000, 2), **(more or {})}))
    sys.exit()


def measured(*arguments: object) -> dict:
    start = time.perf_counter()
    command = [sys.executable, "-W", "ignore", "-m", "benchmarks.scale", *map(str, arguments)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    result = {"seconds": round(time.perf_counter() - start, 1), **json.loads(printed)}
    print(arguments[0], result, flush=True)
    return result


if __name__ == "__main__":
    if sys.argv[1:]:
        finish(globals()[sys.argv[1]](*sys.argv[2:]))
    result = {}
    with tempfile.TemporaryDirectory() as folder:
        model, files = (
            Path(folder) / "model",
            {n: Path(folder) / f"{n}.csv" for n in (*ROWS, 3 * ROWS[1])},
        )
        for n_rows, path in files.items():
            measured("write_clicks", path, n_rows)
        train = [
            "train",
            "deepfm",
            files[ROWS[0]],
            "--label",
            "y",
            "--numeric",
            "I1..I13",
            "--epochs",
            "1",
        ]
        subprocess.run(
            [sys.executable, "-m", "recsys_scratch", *train, "--out", model],
            capture_output=True,
            check=True,
        )
        result |= {f"first step, {n} rows": measured("first_step", files[n]) for n in ROWS}
        result |= {f"predict, {n} rows": measured("predict", model, files[n]) for n in files}
    result |= {name: measured(name) for name in ("histories", "autorec")}
    record("scale", "python -m benchmarks.scale", result, "pyarrow", "pandas")
