import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from recsys_scratch import Recommender
from recsys_scratch.homework.swapping import clone, standing_in
from recsys_scratch.models.mf import dot_backward
from recsys_scratch.models.pnn import rank_one_product_backward
from tests.tables import fit, shop

COLUMNS = ["--label", "click", "--user", "user", "--item", "item", "--title", "title"]
COLUMNS += ["--item-features", "tags,price", "--ignore", "stars,time"]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop().to_csv("shop.csv", index=False)


def test_train_predict_evaluate_recommend(run):
    options = ["--epochs", 2, "--batch-size", 64, "--set", "hidden=8,4", "--out", "m", "--json"]
    status, out, err = run("train", "deepfm", "shop.csv", *COLUMNS, *options)
    result, same = json.loads(out), fit("deepfm", hidden=(8, 4))
    assert (status, result["model"], result["epochs"]) == (0, "deepfm", 2)
    assert result["test"] == pytest.approx(dict(same.evaluate()))
    assert "list of the item: tags" in err

    scores = pd.read_csv(io.StringIO(run("predict", "m", "shop.csv")[1]))["score"]
    np.testing.assert_allclose(scores, same.predict(shop()), rtol=1e-5)
    evaluated = json.loads(run("evaluate", "m", "shop.csv", "--json")[1])
    assert evaluated["test"] == pytest.approx(dict(same.evaluate(shop())))
    top = pd.read_csv(io.StringIO(run("recommend", "m", "--user", 3, "-k", 4)[1]))
    pd.testing.assert_frame_equal(top, same.recommend(3, 4), rtol=1e-5)
    for options, expected in [
        (["--items", "1,2", "--items", "5"], same.recommend(items=[1, 2, 5])),
        (["--similar-to", "2"], same.similar_items(2)),
        (["--all"], same.recommend_all()),
    ]:
        printed = pd.read_csv(io.StringIO(run("recommend", "m", *options)[1]))
        pd.testing.assert_frame_equal(printed, expected, rtol=1e-5)


def test_starting_from_a_saved_stage_and_from_vectors(run):
    common = ["shop.csv", *COLUMNS, "--epochs", 1, "--json"]
    pd.DataFrame({"item": range(40), "a": 0.5, "b": -1.5}).to_csv("items.csv", index=False)
    assert run("train", "fm", *common, "--vectors", "item=items.csv", "--out", "fm")[0] == 0
    _, out, err = run("train", "fnn", *common, "--start", "fm")
    assert json.loads(out)["settings"]["embedding_dim"] == 2
    assert "Started from epoch 1" in err


def test_a_final_fit_on_every_row(run):
    status, _, err = run("train", "mf", "shop.csv", *COLUMNS, "--set", "split=none", "--epochs", 3)
    assert status == 0
    assert "Kept epoch 3 of 3" in err


def test_built_in_data_beside_the_baselines(run):
    status, out, _ = run("train", "mf", "--epochs", 3, "--json")
    result = json.loads(out)
    assert (status, result["task"]) == (0, "rating")
    assert result["test"]["rmse"] < result["baselines"]["item bias"]["rmse"]


def test_a_validation_file_alone_means_no_test_rows(run):
    arguments = ["train", "lr", "shop.csv", *COLUMNS, "--valid", "shop.csv", "--epochs", 1]
    assert json.loads(run(*arguments, "--json")[1])["test"] is None
    assert "no test rows" in run(*arguments)[2]


def test_a_title_that_looks_like_a_formula_stays_text(run):
    fit("lr", frame=shop().assign(title="=cmd()")).save("m")
    assert run("recommend", "m", "--user", 3, "-k", 1)[1].endswith(",'=cmd()\n")


def test_control_characters_in_a_title_stay_text(run):
    fit("lr", frame=shop().assign(title="a\r=1+1\x1b[2J")).save("m")
    assert run("recommend", "m", "--user", 3, "-k", 1)[1].endswith(",a\\r=1+1\\x1b[2J\n")
    shop().rename(columns={"hour": "\x1b[2J"}).to_csv("odd.csv", index=False)
    assert "\x1b" not in run("train", "lr", "odd.csv", *COLUMNS, "--epochs", 1)[2]


def test_progress_in_a_file_is_a_line_an_epoch(run):
    _, _, err = run("train", "lr", "shop.csv", *COLUMNS, "--epochs", 3)
    assert "\r" not in err
    assert [line[:7] for line in err.splitlines() if "loss" in line] == [
        f"epoch {n}" for n in "123"
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "deepfn"], "Did you mean 'deepfm'"),
        (["train", "lr", "nothing.csv", "--label", "y"], "no file 'nothing.csv'"),
        (["train", "lr", "shop.csv"], "Say what to predict"),
        (["train", "lr", "shop.csv", "--label", "stars"], "shop.csv, column 'stars', row"),
        (["train", "mf", "shop.csv", "--label", "click"], "needs both a user and an item"),
        (["train", "lr", "shop.csv", *COLUMNS, "--out", "shop.csv"], "won't be replaced"),
        (["train", "lr", "--out", "nowhere/m"], "doesn't exist"),
        (["train", "lr", "--set", "epochs"], "KEY=VALUE"),
        (["train", "lr", "--epochs", 0], "epochs=0"),
        (["train", "lr", "--label", "click"], "--task"),
        (["train", "lr", "adult", "--task", "ranking"], "no ranking task"),
        (["predict", "shop.csv", "shop.csv"], "isn't a saved model"),
        (["recommend", "m"], "one of --user"),
        (["train", "lr", "."], "is a folder"),
        (["train", "autorec", "--task", "click"], "serves rating"),
        (["train", "lr", "--set", "split=none"], "give epochs too"),
        (["check", "nothing"], "no model"),
    ],
)
def test_a_mistake_gets_a_sentence_and_status_2(run, arguments, message):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert message in err


def test_a_diverging_run_leaves_the_older_model(run):
    fit("lr").save("m")
    wild = ["--set", "optimizer=sgd", "--set", "learning_rate=1e9"]
    assert run("train", "fm", "shop.csv", *COLUMNS, *wild, "--out", "m")[0] == 2
    assert Recommender.load("m").name == "lr"


def test_check_passes_and_can_fail(run):
    assert run("check", "mf")[0] == 0
    with standing_in(dot_backward, lambda dy, c: (dy[:, None] * c.q, -dy[:, None] * c.p)):
        status, out, _ = run("check", "mf")
    assert status == 1
    assert "dot_backward gives a wrong gradient for q" in out


def test_chapters_never_overwrites(run, tmp_path):
    run("chapters", "book")
    (tmp_path / "book/05_fm.ipynb").write_text("my notes")
    assert "kept  book" in run("chapters", "book")[1]
    assert (tmp_path / "book/05_fm.ipynb").read_text() == "my notes"
    assert json.loads((tmp_path / "book/13_deepfm.ipynb").read_text("utf-8"))["cells"]


@pytest.mark.parametrize(
    ("module", "absent"),
    [("cli", "numpy"), ("models", "pandas"), ("homework.plugin", "pandas")],
)
def test_imports_stay_light(module, absent):
    code = f"import sys, recsys_scratch.{module}; sys.exit('{absent}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_check_covers_an_operation_that_the_models_default_settings_skip(run):
    right = clone(rank_one_product_backward)
    assert run("check", "pnn")[0] == 0
    with standing_in(rank_one_product_backward, lambda dy, cache: right(dy / 2, cache)):
        status, out, _ = run("check", "pnn")
    assert status == 1
    assert "rank_one_product_backward" in out
