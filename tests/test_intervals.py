"""What a report says beside its figures, and repeat consumption."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from recsys_scratch import InputError, Recommender, metrics
from recsys_scratch.tasks import row_intervals
from tests.tables import fit, shop


def covers(truth, intervals):
    return np.mean([low <= truth <= high for low, high in intervals])


@pytest.mark.parametrize(
    ("n_users", "positives", "negatives"), [(1, 3, 300), (1, 200, 200), (60, 2, 4)]
)
def test_the_interval_of_auc_covers_the_truth_19_times_in_20(n_users, positives, negatives):
    rng = np.random.default_rng(0)
    y = np.tile([1.0] * positives + [0.0] * negatives, n_users)
    users = np.arange(n_users).repeat(positives + negatives)
    measured = (metrics.gauc(y, y + rng.normal(size=len(y)), users) for _ in range(300))
    intervals = [row_intervals.of_auc(value, y, users) for value in measured]
    assert 0.91 < covers(ndtr(0.5**0.5), intervals) < 0.995


def test_the_intervals_of_means_do_too():
    rng = np.random.default_rng(0)
    gains = rng.random((300, 400)) * (rng.random((300, 400)) < 0.1)
    assert 0.91 < covers(0.05, map(row_intervals.of_gains, gains)) < 0.99
    assert 0.91 < covers(1, map(row_intervals.of_mean, rng.exponential(size=(300, 400)))) < 0.99
    assert row_intervals.of_gains(np.zeros(100)) == pytest.approx((0, 0.037), abs=1e-3)  # Wilson's


@pytest.mark.parametrize("task", ["click", "rating", "ranking"])
def test_every_printed_figure_has_its_interval(task):
    report = fit("fm", task).evaluate(baselines=True)
    assert str(report).count("[") == report.to_frame().size
    for name, figures in report.to_frame().iterrows():
        for metric, value in figures.items():
            low, high = report.intervals[name][metric]
            assert low <= value <= high


def test_few_positives_skipped_users_and_undefined_metrics_are_explained():
    model, rows = fit("lr"), shop().assign(click=lambda f: f.index < 3)
    n_skipped = rows["user"].nunique() - rows["user"].head(3).nunique()
    text = str(model.evaluate(rows))
    assert "3 positives and 597 negatives. That is too few positives" in text
    assert f"GAUC skips {n_skipped} of 30 users" in text
    assert "AUC is undefined without positives" in str(model.evaluate(rows[3:]))


def habits():
    """Each user buys the same three of 60 items, week after week."""
    baskets = np.random.default_rng(0).integers(60, size=(40, 3))
    rows = [(user, baskets[user, week % 3], week) for week in range(12) for user in range(40)]
    return pd.DataFrame(rows, columns=["user", "item", "time"]), baskets


def test_repeat_purchases_are_evaluated_and_recommended(tmp_path):
    frame, baskets = habits()
    roles = {"user": "user", "item": "item", "time": "time", "progress": False}
    with pytest.raises(InputError, match="--repeats"):
        Recommender("mf").fit(frame, **roles)
    model = Recommender("mf", repeats=True, learning_rate=0.05, batch_size=128).fit(frame, **roles)
    report = model.evaluate(baselines=True)
    assert report["hr@10"] > 0.9
    assert report.baselines["own items"]["hr@10"] == 1 > report.baselines["popularity"]["hr@10"]
    model.save(tmp_path / "m")
    loaded = Recommender.load(tmp_path / "m")
    assert set(loaded.recommend(0)["item"]) & set(baskets[0])
    assert not set(loaded.recommend(0, repeats=False)["item"]) & set(baskets[0])


def test_a_click_model_can_recommend_a_users_own_items():
    model = fit("fm")
    assert len(model.recommend(3, k=99)) < len(model.recommend(3, k=99, repeats=True)) == 40
