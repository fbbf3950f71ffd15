"""The manual's example, a class outside the package, through every call and command."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch import InputError, Recommender, check_model, compare, planted_clicks
from tests.tables import dataset, shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
FILE = Path(__file__).parents[2] / "docs/example/my_model.py"
FwFM = runpy.run_path(str(FILE))["FwFM"]
NAMED = f"{FILE}:FwFM"


def test_it_is_short_and_has_only_the_three_methods():
    assert len(FILE.read_text("utf-8").splitlines()) <= 30
    written = {
        name for name, f in vars(FwFM).items() if getattr(f, "__module__", "") == FwFM.__module__
    }
    assert written == {"__init__", "forward", "backward"}


def test_its_gradients_are_checked():
    class Asymmetric(FwFM):
        def backward(self, dz, cache):
            super().backward(dz, (*cache[:3], np.triu(cache[3] * 2), cache[4]))

    check_model(FwFM).require()
    assert check_model(Asymmetric).failure.name == "Asymmetric.backward"


@pytest.mark.parametrize("task", ["click", "rating", "ranking"])
def test_it_trains_evaluates_recommends_and_is_saved(task, tmp_path):
    model = Recommender(FwFM, embedding_dim=4, epochs=3, seed=5).fit(dataset(task), progress=False)
    assert model.history.epochs[-1]["loss"] < model.history.epochs[0]["loss"]
    assert np.isfinite(list(model.evaluate(baselines=True).values())).all()
    model.save(tmp_path / "model")
    loaded = Recommender.load(tmp_path / "model", model=FwFM)
    assert loaded.settings == model.settings
    assert_allclose(loaded.predict(shop(20)), model.predict(shop(20)), atol=1e-6)
    assert loaded.recommend(3)["item"].tolist() == model.recommend(3)["item"].tolist()
    assert len(loaded.recommend(items=[1, 2], k=3)) == len(loaded.similar_items(1, k=3)) == 3
    assert loaded.embeddings().shape[1] == 4


def test_in_a_comparison_it_learns_the_crosses_that_lr_cannot():
    data = planted_clicks(12_000, {"a": 12, "b": 12}, crosses={("a", "b"): 2.0}, main=0.2).data
    result = compare(["lr", FwFM], data, seeds=1, progress=False, learning_rate=0.02, epochs=6)
    auc = result.to_frame()["auc"]
    assert auc["FwFM"] > auc["lr"] + 0.1
    assert "FwFM" in [text.get_text() for text in result.plot().legends[0].texts]


def test_the_commands_take_the_file_and_the_class(run, tmp_path):
    table, saved = tmp_path / "log.csv", tmp_path / "model.npz"
    shop()[["user", "item", "hour", "click"]].to_csv(table, index=False)
    columns = ["--label", "click", "--user", "user", "--item", "item", "--set", "epochs=2"]
    assert "FwFM: all" in run("check", NAMED, "--set", "embedding_dim=2")[1]
    _, out, _ = run(
        "train", NAMED, table, *columns, "--set", "embedding_dim=3", "--out", saved, "--json"
    )
    assert json.loads(out)["settings"]["embedding_dim"] == 3
    assert run("predict", saved, table, "--model", NAMED)[1].count("\n") == 601
    assert "FwFM" in run("evaluate", saved, table, "--model", NAMED)[1]
    assert run("recommend", saved, "--user", 3, "-k", 2, "--model", NAMED)[1].count("\n") == 3
    out = run("compare", "fm", NAMED, "--data", table, *columns, "--seeds", 1, "--json")[1]
    assert {"fm", "FwFM"} <= json.loads(out)["models"].keys()
    assert "--model file.py:TheClass" in run("predict", saved, table)[2]


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("", "gone.py:FwFM", "There is no Python file"),
        ("", "mine.py", "Name the class too"),
        ("", "mine.py:FWfm", "Did you mean 'FwFM'"),
        ("1 / 0", "mine.py:FwFM", "at line 30: ZeroDivisionError"),
        ("def (", "mine.py:FwFM", "line 30"),
    ],
)
def test_a_mistake_in_naming_it_gets_a_sentence(run, tmp_path, text, name, message):
    (tmp_path / "mine.py").write_text(FILE.read_text("utf-8") + text, "utf-8")
    status, _, err = run("check", tmp_path / name)
    assert status == 2 and message in err


@pytest.mark.parametrize("own_class", [True, False])
def test_a_model_file_never_makes_code_run(run, tmp_path, own_class, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FILE, "planted.py")
    Recommender(FwFM, epochs=1).fit(dataset(), progress=False).save("model.npz")
    arrays = dict(np.load("model.npz"))
    header = json.loads(arrays["header"].tobytes())
    assert "my_model" not in json.dumps(header)
    text = json.dumps(header | {"model": "planted.py:FwFM", "own_class": own_class})
    np.savez("model.npz", **arrays | {"header": np.frombuffer(text.encode(), np.uint8)})
    assert run("recommend", "model.npz", "--user", 3)[0] == 2
    with pytest.raises(InputError):
        Recommender.load("model.npz")
    assert not [name for name in sys.modules if "planted" in name]
