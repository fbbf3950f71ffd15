import json

import numpy as np
import pandas as pd
import pytest

from recsys_scratch import Dataset, DataWarning, InputError, compare
from recsys_scratch.models import MODELS
from recsys_scratch.tasks.intervals import paired_margins
from tests.tables import dataset, fit, shop


def test_each_run_is_the_fit_that_a_user_would_make():
    result = compare(["lr", "DeepFM"], dataset(), 2, False, epochs=2, batch_size=64, hidden=(4,))
    aucs = [fit("deepfm", hidden=(4,), seed=seed).evaluate()["auc"] for seed in (0, 1)]
    table = result.to_frame()
    assert list(table.index) == ["lr", "deepfm", "mean", "item bias", "user + item bias"]
    assert table.loc["deepfm", "auc"] == pytest.approx(sum(aucs) / 2)
    assert table.loc["deepfm", "± auc"] == pytest.approx(12.706 * abs(aucs[0] - aucs[1]) / 2, 1e-3)
    assert table.loc["deepfm", "weights"] > table.loc["lr", "weights"]


def test_tuning_keeps_what_validates_best_and_skips_settings_that_a_model_lacks():
    grid = {"learning_rate": [1e-6, 0.03, 1e-5], "embedding_dim": [2, 3]}
    result = compare(["lr", "fm"], dataset(), 2, False, tune=grid, epochs=2, batch_size=64)
    assert result.trials.index.value_counts().to_dict() == {"fm": 6, "lr": 3}
    best = result.trials.groupby("model")["valid"].min()
    assert result.runs["valid"].xs(0, level="seed").to_dict() == best.to_dict()
    assert (
        result.runs.loc[("lr", 1), "auc"] == fit("lr", learning_rate=0.03, seed=1).evaluate()["auc"]
    )
    table = result.to_frame()
    assert (
        table.loc[result.leader, "gap"] == 0 < table.loc["mean", "± gap"] < table.loc["mean", "gap"]
    )


def test_a_trial_that_diverges_is_passed_over():
    rates = {"learning_rate": [1e12, 0.01]}
    result = compare("deepfm", dataset(), 1, False, tune=rates, optimizer="sgd", epochs=2)
    assert result.trials["valid"].isna().tolist() == [True, False]
    with pytest.raises(InputError, match="learning_rate"):
        compare("deepfm", dataset(), 1, False, learning_rate=1e12, optimizer="sgd", epochs=2)


def test_groups_too_small_for_an_auc_still_have_a_part_in_it():
    data = Dataset.from_table(shop()[["hour", "click"]].head(200), label="click")
    result = compare("lr", data, 1, False, epochs=1)  # 20 test rows, so one in each group
    assert result.groups.loc["lr"].count() == 20
    assert result.groups.loc["lr"].mean() == pytest.approx(result.runs["auc"].item())


def test_a_gaps_margin_ignores_what_the_groups_share():
    hard = np.array([0.0, 10, 20, 30])
    groups = pd.DataFrame([hard, hard + 1, hard + np.array([1, -1, 1, -1])], ["a", "b", "baseline"])
    margins = paired_margins(groups, pd.Series([0, 0, -2, 2], [*"aabb"]), "a")
    assert margins.to_dict() == pytest.approx({"b": 3.1824 * 2, "baseline": 3.1824 / 3**0.5}, 1e-4)


def test_ranking_shows_sampled_figures_beside_the_full_ones():
    table = compare("mf", dataset("ranking"), 1, False, epochs=1).to_frame()
    assert (table["sampled hr@10"] >= table["hr@10"]).all()


@pytest.mark.parametrize(
    ("models", "settings", "message"),
    [
        (["lr", "autorec"], {}, "serves rating"),
        (["lr", "fm"], {"hidden": 4}, "no setting of these models"),
        (["lr", "drn"], {}, "simulate"),
        (["lr", "din"], {}, "time column"),
        (["lr"], {"tune": {"l2": [0, -1]}}, "won't do"),
        (["lr"], {"tune": {"l2": 0.1}}, "list its values"),
        (["lr"], {"tune": {"l2": [0]}, "l2": 0}, "don't also set it"),
        (["lr"], {"tune": {"split_seed": [0, 1]}}, "can't be tuned"),
        (["lr"], {"tune": {"hidden": [4, 8]}}, "no setting of these models"),
        (["lr"], {"tune": {"l2": range(50), "learning_rate": range(1, 50)}}, "combinations"),
    ],
)
def test_mistakes_are_found_before_any_training(models, settings, message):
    with pytest.raises(InputError, match=message):
        compare(models, dataset(), epochs=10**9, patience=None, **settings)


def test_the_command_prints_and_plots(run, tmp_path):
    arguments = ["compare", "lr", "mf", "--seeds", 1, "--set", "epochs=1", "--json"]
    arguments += ["--tune", "embedding-dim=2", "--tune", "embedding_dim=3"]
    status, out, _ = run(*arguments, "--plot", tmp_path / "a.png")
    models = json.loads(out)["models"]
    assert (status, models["mf"]["± auc"]) == (0, None)
    assert [trial["embedding_dim"] for trial in json.loads(out)["trials"]] == [None, 2, 3]
    assert models["lr"]["auc"] > models["item bias"]["auc"]
    assert (tmp_path / "a.png").read_bytes()[1:4] == b"PNG"
    assert run(*arguments, "--plot", tmp_path / "a.png")[0] == 2


def test_the_figures_do_not_depend_on_the_workers():
    class Local(MODELS["fm"]):  # like a notebook's class, it can't be imported
        pass

    one, two = (
        compare(["lr", Local], dataset(), 2, False, {"l2": [0.1, 0.01]}, workers, epochs=2)
        for workers in (1, 2)
    )
    pd.testing.assert_frame_equal(*(c.to_frame().drop(columns="seconds") for c in (one, two)))
    pd.testing.assert_frame_equal(one.trials, two.trials)


def test_an_interrupted_comparison_keeps_the_finished_models():
    class Stopped(MODELS["fm"]):
        def prepare(self, train):
            raise KeyboardInterrupt

    with pytest.warns(DataWarning, match="had finished: lr"):
        found = compare(["lr", Stopped], dataset(), 2, False, epochs=1)
    assert (found.interrupted, found.runs.index.tolist()) == (True, [("lr", 0), ("lr", 1)])
