"""Save a tiny file for each model that has none: python -m scripts.save_fixtures

The tests open these in every later version, so an existing one is never written again.
"""

import json
from pathlib import Path

from recsys_scratch.models import MODELS
from tests.tables import fit, shop

SAVED = Path(__file__).parent.parent / "tests/saved"

if __name__ == "__main__":
    SAVED.mkdir(exist_ok=True)
    rows, record = SAVED / "rows.csv", SAVED / "expected.json"
    if not rows.exists():
        shop()[:8].to_csv(rows, index=False)
    expected = json.loads(record.read_text()) if record.exists() else {}
    for name, model_type in MODELS.items():
        if name not in expected:
            model = fit(name, next(iter(model_type.tasks)), **model_type.example_settings)
            model.save(SAVED / f"{name}.npz")
            top = model.recommend(3, k=3)["item"].tolist()
            expected[name] = {"scores": model.predict(rows).tolist(), "top": top}
    record.write_text(json.dumps(expected, indent=1) + "\n")
