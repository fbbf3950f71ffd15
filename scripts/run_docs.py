"""Run the `sh` and `python` blocks of the README and the manual: python -m scripts.run_docs

Each page runs in an empty folder, with small made-up files under the names that the manual uses.
The `make` commands are left to .ci/run.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from recsys_scratch import load_dataset
from tests.homework.folders import start

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
RUNNERS = {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}


def write_samples(folder: Path) -> None:
    films, rng = load_dataset("movielens").frame.head(2000), np.random.default_rng(0)
    log = films.rename(columns={"item": "film", "click": "clicked"})
    log[["user", "film", "genres", "year", "clicked"]].to_csv(folder / "log.csv", index=False)
    cells = films[["user", "item", "rating", "time"]].astype(str)
    (folder / "ratings.dat").write_text("\n".join(cells.agg("::".join, axis=1)))
    titles = films[["item", "title", "genres"]].drop_duplicates()
    titles.to_csv(folder / "films.csv", index=False)
    numbers = pd.DataFrame(rng.integers(9, size=(500, 15))).assign(y=rng.integers(2, size=500))
    numbers[["y", *range(15)]].to_csv(folder / "criteo.tsv.gz", sep="\t", index=False, header=False)
    bank = numbers[[0, 1, "y"]].set_axis(["job", "duration", "y"], axis=1)
    bank.to_csv(folder / "bank.csv", index=False)
    for part in ("train", "validation"):
        lines = (f"{2 * y - 1} {job}:1 {9 + other}:1" for job, other, y in bank.to_numpy())
        (folder / f"frappe.{part}.libfm").write_text("\n".join(lines))
    shutil.copytree(ROOT / "docs/example", folder, dirs_exist_ok=True)
    start(folder / "submissions/student", "fm")


def problem_with(page: Path, folder: Path) -> str | None:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": folder, "env": os.environ | {"PATH": path, "MPLBACKEND": "agg"}}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        code = re.sub(r"^make .*$", "", block, flags=re.MULTILINE)
        # A new handout's checks fail, with status 1: its blanks are still blank.
        code = re.sub(
            r"^(recsys-scratch homework check \w+)", r"\1 || [ $? = 1 ]", code, flags=re.M
        )
        ran = subprocess.run([*RUNNERS[language], code], capture_output=True, text=True, **options)
        if ran.returncode:
            return f"failed\n{block}{ran.stderr[-2000:]}"
    return None


if __name__ == "__main__":
    failed = False
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        begin = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            write_samples(Path(folder))
            problem = problem_with(page, Path(folder))
        print(f"{page.name}: {problem or 'ok'} ({time.perf_counter() - begin:.0f} s)", flush=True)
        failed = failed or problem is not None
    sys.exit(failed)
