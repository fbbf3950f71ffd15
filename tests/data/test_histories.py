import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch import InputError, Recommender, metrics
from recsys_scratch.data import Encoder, planted_order, planted_relevance, split_rows
from recsys_scratch.data.encoded_split import EncodedSplit
from recsys_scratch.data.histories import Events
from recsys_scratch.models import MODELS
from recsys_scratch.nn.sequences import PackedSequence
from recsys_scratch.tasks.sampling import draw_epoch
from tests.tables import dataset, fit, shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
small = st.integers(0, 4)


def listed(spans):
    return [
        spans.values[a : a + n].tolist() for a, n in zip(spans.starts, spans.lengths, strict=True)
    ]


@given(st.lists(st.tuples(small, small, small)), st.lists(st.tuples(small, small)), small)
def test_a_history_is_the_latest_strictly_earlier_events(log, asked, limit):
    users, times, items = np.array(log, int).reshape(-1, 3).T
    events, queries = Events.of(users, times, items, 0 * users), np.array(asked, int).reshape(-1, 2)
    expected = [[i for u, t, i in sorted(log) if u == user and t < time] for user, time in asked]
    assert listed(events.before(*queries.T, limit + 1)) == [e[-limit - 1 :] for e in expected]


@given(st.lists(small, min_size=1))
def test_packing_keeps_each_event_once_and_in_order(lengths):
    steps = PackedSequence(lengths)
    packed = list(zip(steps.rows, steps.times, strict=True))
    assert sorted(packed) == [(row, t) for row, n in enumerate(lengths) for t in range(n)]
    for step in steps.slices:
        assert_array_equal(steps.rows[step], steps.longest_first[: step.stop - step.start])
    now, then = steps.transitions
    assert [(r, t + 1) for r, t in np.array(packed)[now]] == [packed[i] for i in then]
    assert len(now) == len(packed) - steps.is_last.sum()


def test_each_part_sees_only_clicks_and_no_later_part():
    data = dataset("click", timed=True)
    split = split_rows(data.frame, data.schema, "random")
    rows = EncodedSplit.of(
        split, Encoder.fit(split.train, data.schema, history=1000), MODELS["din"].inputs
    )
    known = split.train["item"].unique()
    for examples, frame, seen in [
        (rows.train, split.train, split.train),
        (rows.valid, split.valid, pd.concat(split[:2])),
    ]:
        for row, history in zip(
            frame.itertuples(), listed(examples.features.histories.spans), strict=True
        ):
            earlier = seen[(seen["user"] == row.user) & (seen["time"] < row.time)]
            clicked = earlier.loc[(earlier["click"] == 1) & earlier["item"].isin(known), "item"]
            assert sorted(rows.catalogue.names.of_items(np.array(history, int))) == sorted(clicked)


@pytest.mark.parametrize(("name", "settings"), [("din", {}), ("dien", {}), ("fm", {"history": 5})])
def test_a_held_out_label_reaches_later_rows_only(name, settings):
    model, frame = fit(name, **settings), shop()
    test = model.split.test
    frame.loc[test.index, "click"] ^= 1
    models = model, fit(name, frame=frame, **settings)
    for fitted in models:  # other histories make other batches, which round differently
        fitted.model.astype(np.float64)
    change = np.abs(models[0].predict(test) - models[1].predict(test))
    is_first = test["time"] == test.groupby("user")["time"].transform("min")
    assert change[is_first].max() < 1e-10
    assert change[~is_first].max() > 1e-6


def test_a_negative_has_its_positives_history_and_each_event_a_negative_sample():
    model, rng = fit("dien", "ranking", loss="bpr", epochs=1), np.random.default_rng(0)
    (batch,) = draw_epoch(model.model.sampling, model.fitted.task, model.rows.train, 10**6, rng)
    items, events, packed, negatives = batch.history
    real = items.ids[events, 0]
    assert (real != items.ids[negatives, 0]).all()
    assert_array_equal(real[packed.rows % 2 == 0], real[packed.rows % 2 == 1])


def test_a_pooled_history_is_a_field_with_rows_of_its_own(tmp_path):
    model = fit("deepfm", history=3)
    assert model.encoder.layout.fields[-1].name == "past item"
    assert model.embeddings("past item").shape == model.embeddings().shape
    model.save(tmp_path / "m")
    assert_array_equal(Recommender.load(tmp_path / "m").predict(shop()), model.predict(shop()))
    assert len(model.recommend(items=[1, 2], k=3)) == 3


def test_dates_and_epoch_seconds_are_one_clock():
    model, rows = fit("din"), shop()[:50]
    dated = rows.assign(time=pd.to_datetime(rows["time"], unit="s").astype(str))
    assert_allclose(model.predict(dated), model.predict(rows))


def test_histories_need_times():
    with pytest.raises(InputError, match="time column"):
        Recommender("din").fit(dataset())
    with pytest.raises(InputError, match="'time'"):
        fit("din").predict(shop().drop(columns="time"))


@pytest.mark.parametrize("generator", [planted_relevance, planted_order])
def test_planted_clicks_follow_their_rule(generator):
    train, _, test = generator(600)
    past = train.frame[train.frame["stage"] == "past"]
    latest = (
        past.groupby(["user", "category"])
        .last()
        .reindex(test.set_index(["user", "category"]).index)
    )
    suits = (
        latest["style"].to_numpy() == test["style"] if "style" in test else latest["item"].notna()
    )
    assert_array_equal(suits, test["probability"] > 0.5)
    assert metrics.auc(test["click"], test["probability"]) == pytest.approx(0.9, abs=0.04)
