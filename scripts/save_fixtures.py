"""Save a tiny file for each model that has none: python -m scripts.save_fixtures

The tests open these in every later version, so an existing one is never written again.
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

from recsys_scratch import simulate
from recsys_scratch.homework.exercises import course
from recsys_scratch.models.drn import Requests
from tests.homework.folders import start, write
from tests.models.examples import CASES
from tests.tables import TRAINED, fit, shop

SAVED = Path(__file__).parent.parent / "tests/saved"

if __name__ == "__main__":
    SAVED.mkdir(exist_ok=True)
    rows, record = SAVED / "rows.csv", SAVED / "expected.json"
    if not rows.exists():
        shop()[:8].to_csv(rows, index=False)
    expected = json.loads(record.read_text()) if record.exists() else {}
    for name, model_type in TRAINED.items():
        if name not in expected:
            model = fit(name, next(iter(model_type.tasks)), **model_type.example_settings)
            model.save(SAVED / f"{name}.npz")
            top = model.recommend(3, k=3)["item"].tolist()
            expected[name] = {"scores": model.predict(rows).tolist(), "top": top}
    others = [(name, None, changed) for name, changed in CASES if changed]
    others += [("fm", "click", {"history": 3}), ("mf", "ranking", {"loss": "bpr"})]
    for number, (name, task, changed) in enumerate(others):
        if (stem := f"{name}-{number}") not in expected:
            settings = {**TRAINED[name].example_settings, **changed}
            idle = TRAINED[name].idle_settings(fit(name, task).settings | settings)
            model = fit(name, task, **{k: v for k, v in settings.items() if k not in idle})
            model.save(SAVED / f"{stem}.npz")
            top = model.recommend(3, k=3)["item"].tolist()
            expected[stem] = {"scores": model.predict(rows).tolist(), "top": top}
    if not (SAVED / "homework.zip").exists():  # the whole course, solved
        with tempfile.TemporaryDirectory() as folder:
            start(Path(folder), *course())
            for exercise in course():
                write(Path(folder), exercise)
            shutil.make_archive(str(SAVED / "homework"), "zip", folder)
    if "drn" not in expected:
        result = simulate("drn", seeds=1, days=1, log_days=2, hidden=(4,))
        result.save(SAVED / "drn.npz")
        q, _ = result.agents["drn"].network.forward(Requests(np.ones((1, 22)), np.eye(12)[None]))
        expected["drn"] = q[0].tolist()
    record.write_text(json.dumps(expected, indent=1) + "\n")
