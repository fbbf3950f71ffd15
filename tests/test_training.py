import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsys_scratch import DataWarning, InputError, Recommender
from recsys_scratch.data.batching import grouped_parts, shuffled_parts
from recsys_scratch.models.fm import FM
from recsys_scratch.training.loop import Schedule, Trainer
from tests.tables import dataset, fit, shop

OVERFITS = {"learning_rate": 0.03, "l2": 0, "batch_norm": True, "hidden": (32,)}


@given(st.integers(2, 200), st.integers(2, 50))
def test_an_epoch_has_every_row_once_and_no_lone_row(n, batch_size):
    parts = shuffled_parts(n, batch_size, np.random.default_rng(0))
    assert sorted(np.concatenate(parts)) == list(range(n))
    assert all(2 <= len(part) <= max(3, batch_size) for part in parts)


@pytest.mark.parametrize(("epochs", "patience"), [(50, 2), (6, 50)])
def test_the_best_epoch_is_restored_with_its_running_statistics(epochs, patience):
    model = fit("deepfm", epochs=epochs, patience=patience, **OVERFITS)
    losses = model.history.to_frame()["logloss"]
    assert model.history.kept_epoch == losses.idxmin() < len(losses)
    assert len(losses) == min(epochs, losses.idxmin() + patience)
    assert model.evaluate(model.split.valid)["logloss"] == losses.min()


def test_without_patience_every_epoch_runs_and_the_last_is_kept():
    model = fit("deepfm", epochs=6, patience=None, **OVERFITS)
    assert model.history.best_epoch < model.history.kept_epoch == 6


def test_an_interrupt_keeps_the_best_epoch_so_far(monkeypatch):
    expected, run_epoch = fit("fm", epochs=2).predict(shop(9)), Trainer.run_epoch

    def interrupted(trainer, rows, title):
        loss = run_epoch(trainer, rows, title)
        if title.startswith("epoch 3"):
            raise KeyboardInterrupt
        return loss

    monkeypatch.setattr(Trainer, "run_epoch", interrupted)
    with pytest.warns(DataWarning, match="interrupted"):
        model = fit("fm", epochs=9)
    np.testing.assert_array_equal(model.predict(shop(9)), expected)


def test_a_broken_loss_stops_with_the_step_and_advice():
    with pytest.raises(InputError, match=r"at step \d+\. Try a learning_rate"):
        fit("fm", "rating", optimizer="sgd", learning_rate=1e6)


def test_one_class_is_refused_in_training_and_undefined_in_testing():
    with pytest.raises(InputError, match="both classes"):
        fit("lr", frame=shop().assign(click=1))
    report = fit("lr").evaluate(shop().assign(click=1))
    assert report["auc"] is None
    assert "undefined" in repr(report)


@pytest.mark.parametrize("basket", [7.5, -1e9 * np.arange(600) - 0.5])
def test_constant_negative_and_huge_numbers_train(basket):
    frame = shop().assign(basket=basket)
    assert fit("deepfm", frame=frame, epochs=8, patience=None).evaluate(frame)["auc"] > 0.7


def test_ratings_train_alike_on_any_scale():
    huge = fit("mf", "rating", shop().assign(stars=lambda f: 1e9 * f["stars"] - 5))
    assert huge.evaluate()["rmse"] == pytest.approx(1e9 * fit("mf", "rating").evaluate()["rmse"])


@pytest.mark.parametrize("optimizer", ["sgd", "adagrad", "adam", "ftrl"])
def test_every_optimizer_learns_at_its_default_rate(optimizer):
    assert fit("fm", frame=shop(3000), optimizer=optimizer, epochs=10).evaluate()["auc"] > 0.75


def test_vocabularies_and_scales_see_training_rows_only():
    model, frame = fit("fm"), shop()
    held_out = frame.index.difference(model.split.train.index)
    frame.loc[held_out, ["item", "hour", "basket"]] = 999, "never", 1e6
    assert fit("fm", frame=frame).encoder == model.encoder


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dropout": 1}, "less than 1"),
        ({"hidden": "64,0"}, "greater than or equal to 1"),
        ({"learning_rate": "nan"}, "finite"),
        ({"optimizer": "adamw"}, "'adam'"),
        ({"ftrl_l1": 1}, "no effect"),
        ({"batch_norm": True, "batch_size": 1}, "raise batch_size"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        Recommender("deepfm", **settings).fit(dataset(), progress=False)


def test_the_history_plots_itself():
    history = fit("lr", epochs=3).history
    _, right = history.plot().axes
    assert list(right.lines[0].get_ydata()) == [epoch["logloss"] for epoch in history.epochs]
    assert right.get_ylabel() == "validation log loss"


def test_a_readers_own_model_takes_settings_without_annotations():
    class Narrow(FM):
        def __init__(self, layout, rng, size=4):
            super().__init__(layout, rng, size)

    assert fit(Narrow, size=2).model.factors.table.value.shape[1] == 2


@given(st.lists(st.integers(0, 20), min_size=1), st.integers(1, 5))
def test_grouped_rows_share_a_batch(groups, size):
    groups = np.array(groups)
    parts = grouped_parts(groups, size, np.random.default_rng(0))
    assert sorted(np.concatenate(parts)) == list(range(len(groups)))
    held = [set(groups[part]) for part in parts]
    assert all(1 <= len(ids) <= size for ids in held)
    assert sum(map(len, held)) == len(set(groups))


def test_annealing_falls_in_a_straight_line():
    schedule = Schedule(epochs=4, anneal=True)
    rates = np.cumprod([schedule.rate_factor(epoch, stale=False) for epoch in (1, 2, 3)])
    assert rates == pytest.approx([0.75, 0.5, 0.25])


@pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
def test_under_a_split_by_time_a_new_item_is_scored_like_other_new_items():
    rng, time = np.random.default_rng(0), np.arange(6000)
    is_new = (time > 4000) & (rng.random(6000) < 0.5)
    item = np.where(is_new, 1000 + time // 20, rng.integers(300, size=6000))
    frame = pd.DataFrame({"user": time % 40, "item": item, "time": time, "y": is_new})
    model = Recommender("lr", learning_rate=0.03)
    model.fit(frame, label="y", user="user", item="item", time="time", progress=False)
    assert model.predict(frame[:1].assign(item="fresh")) > 0.8
