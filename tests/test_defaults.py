"""What a fit does when no setting is given."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from recsys_scratch import InputError, Recommender, planted_clicks
from recsys_scratch.data.coders import Bins
from recsys_scratch.training.linear_fit import linear_fit
from tests.tables import fit, shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
IDS = {"user": "user", "item": "item", "progress": False}


def sparse_ratings(n_rows=12_000):
    rng = np.random.default_rng(0)
    users, items = rng.integers(3000, size=n_rows), rng.integers(600, size=n_rows)
    y = 0.5 * rng.normal(size=3000)[users] + rng.normal(size=600)[items] + rng.normal(size=n_rows)
    noise = [f"n{n}" for n in rng.integers(1000, size=n_rows)]
    return pd.DataFrame({"user": users, "item": items, "noise": noise, "y": y})


def test_the_linear_fit_finds_each_fields_variance():
    model = Recommender("lr", epochs=1).fit(sparse_ratings(), rating="y", **IDS)
    rows = model.rows.train
    found = linear_fit(rows.features, rows.y, model.encoder.layout, 0, logistic=False)
    assert_allclose(found.precisions[:2], [4, 1], rtol=0.4)
    assert found.precisions[2] > 50


@pytest.mark.parametrize("name", ["mf", "autorec", "neural_cf", "pnn", "deepfm", "fnn"])
def test_sparse_ratings_are_fitted_as_well_as_by_biases(name):
    small = {"autorec": {"hidden": 50}, "mf": {}}.get(name, {"hidden": (32,)})
    model = Recommender(name, epochs=3, **small).fit(sparse_ratings(), rating="y", **IDS)
    report = model.evaluate(baselines=True)
    assert report["rmse"] < 1.015 * report.baselines["user + item bias"]["rmse"]


def test_a_row_pays_its_prior_once_an_epoch():
    model = fit("fm")
    table, batch = model.model.factors, model.rows.train.features.batch()
    table.l2 = 0
    (term,) = table.penalties(batch)
    of_items = np.isin(term.rows, model.encoder.layout.known_rows(1))
    assert_allclose(term.strength[of_items] * len(batch), 5, rtol=1e-5)


def test_a_field_that_only_interacts_is_not_silenced_but_noise_is():
    fields, crosses = {"a": 40, "b": 40, "noise": 400}, {("a", "b"): 2.0}
    data = planted_clicks(12_000, fields, main=0, crosses=crosses).data
    model = Recommender("fm").fit(data, progress=False)
    a, noise = (np.linalg.norm(model.embeddings(name), axis=1).mean() for name in ("a", "noise"))
    assert model.evaluate()["auc"] > 0.7
    assert noise < 0.1 * a


@pytest.mark.parametrize("penalty", ["l2", "l2_table"])
def test_a_given_penalty_replaces_the_prior_and_the_linear_start(penalty):
    model = fit("pnn", **{penalty: 0.001})
    assert (model.settings["prior"], model.model.linear_start) == (0, None)
    assert fit("pnn", prior=1, **{penalty: 0.001}).model.linear_start


@pytest.mark.parametrize(("name", "own"), [("autorec", {}), ("neural_cf", {"interaction": "gmf"})])
def test_a_catalogue_is_scored_with_the_linear_start_as_rows_are(name, own):
    model = fit(name, "rating", **own)
    model.model.linear_start.gain.value[...] = 0.4
    top = model.recommend(3)
    assert_allclose(model.predict(top.assign(user=3)), top["score"], atol=1e-5)


@given(st.lists(st.floats(-1e9, 1e9) | st.just(0.0) | st.just(np.nan), min_size=1, max_size=300))
def test_bins_keep_the_order_and_a_row_for_the_missing(values):
    column = pd.Series(values).sort_values()
    rows, _ = Bins.fit(column, 8).encode(column)
    assert ((rows == 0) == column.isna()).all()
    assert (np.diff(rows[rows > 0]) >= 0).all()


def test_a_value_that_fills_most_rows_leaves_the_bins_to_the_others():
    column = pd.Series(np.append(np.zeros(9000), np.arange(1, 1001)))
    counts = np.bincount(Bins.fit(column, 11).encode(column)[0])[1:]
    assert counts[0] == 9000
    assert len(counts) >= 10
    assert counts[1:].max() < 130


def test_numbers_are_binned_unless_another_form_is_given():
    def kind(**settings):
        layout = fit("deep_crossing", **settings).encoder.layout
        return layout.fields[layout.place("basket")].kind

    assert [kind(), kind(quantiles=10), kind(bins=None)] == ["categorical", "numeric", "numeric"]
    with pytest.raises(InputError, match="Give one of them"):
        kind(bins=4, quantiles=4)


@pytest.mark.parametrize("side", ["user", "item"])
def test_a_split_by_time_learns_what_newcomers_are_like(side):
    frame = shop(4000)[["user", "item", "time"]].assign(y=np.arange(4000) % 5 == 0)
    new = frame.index % 4 == 1  # each is met once, and liked
    frame.loc[new, side], frame.loc[new, "y"] = 100 + frame.index[new], True
    model = Recommender("lr", epochs=2).fit(frame, label="y", time="time", **IDS)
    test = model.split.test
    assert model.predict(test[test[side] > 100]).min() > 0.7
