import numpy as np
import pandas as pd
import pytest

from recsys_scratch import DataWarning, InputError, Recommender, metrics
from recsys_scratch.data.examples import Examples
from recsys_scratch.data.interactions import Interactions
from recsys_scratch.tasks.baselines import ItemKNN, nearest_items
from recsys_scratch.tasks.sampling import draw_epoch
from tests.tables import fit, shop


def examples(model, frame):
    return Examples.encode(frame, model.encoder, model.fitted.catalogue)


def test_full_catalogue_metrics_equal_a_loop_over_rows():
    model, frame, ranks = fit("fm", "ranking"), shop(), []
    train, _, test = model.split
    items = train.drop_duplicates("item")
    for row in test.itertuples():
        if ((train["user"] == row.user) & (train["item"] == row.item)).any():
            continue
        candidates = items.assign(user=row.user, hour=row.hour, basket=row.basket)
        scores = pd.Series(model.predict(candidates), index=items["item"])
        negatives = scores.drop(frame.loc[frame["user"] == row.user, "item"], errors="ignore")
        ranks.append(1 + (negatives >= scores[row.item]).sum() if row.item in scores else np.inf)
    report = model.evaluate()
    assert report["ndcg@10"] == pytest.approx(metrics.ndcg(ranks))
    assert "full catalogue" in report.protocol
    assert f"{len(test) - len(ranks)} repeats" in report.protocol
    everything = model.evaluate(sampled=1000)  # more negatives than there are items
    assert everything["ndcg@10"] == pytest.approx(report["ndcg@10"])
    assert "sampled" in everything.protocol


@pytest.mark.parametrize("name", ["mf", "fm"])
def test_given_candidates(name):
    model = fit(name, "ranking")
    everything = pd.MultiIndex.from_product([range(30), range(45)], names=["user", "item"])
    listed = everything.to_frame(index=False)  # seen, held-out and unknown items among them
    assert dict(model.evaluate(candidates=listed)) == pytest.approx(dict(model.evaluate()))
    report = model.evaluate(candidates=listed[listed["item"] < 9])
    assert (report["hr@10"], "given negatives" in report.protocol) == (1, True)
    with pytest.raises(InputError, match="no known item for that user"):
        model.evaluate(candidates=listed[listed["user"] > 0])


def test_every_model_faces_the_same_sampled_negatives():
    models = [fit("lr", "ranking"), fit("mf", "ranking", seed=5)]
    one, other = (m.evaluate(sampled=12, baselines=True).baselines for m in models)
    assert one == other


def test_a_new_item_counts_as_a_miss():
    with pytest.warns(DataWarning):
        report = fit("mf", "ranking").evaluate(shop(4).assign(item=999))
    assert report["hr@10"] == 0


@pytest.mark.parametrize("loss", ["log", "bpr"])
def test_a_negative_has_its_positives_context_and_its_own_attributes(loss):
    model = fit("fm", "ranking", loss=loss, epochs=1)
    train, rng = model.split.train, np.random.default_rng(0)
    real = model.encoder.transform(train).batch()
    (batch,) = draw_epoch(
        model.model.sampling, model.fitted.task, examples(model, train), 10**6, rng
    )
    y = batch.labels

    def tuples(rows, slots):
        return [tuple(row) for row in np.hstack([rows.ids[:, slots], rows.x[:, slots]])]

    is_items = np.isin(real.field_of_slot, model.encoder.layout.item_fields)
    context, item, pair = np.flatnonzero(~is_items), np.flatnonzero(is_items), [0, 1]
    assert set(tuples(batch, context)) == set(tuples(real, context))
    assert set(tuples(batch, item)) <= set(tuples(real, item))
    assert [p in set(tuples(real, pair)) for p in tuples(batch, pair)] == (y == 1).tolist()
    assert (y == 0).sum() == 4 * len(train)


def small_log():
    pairs = [("some", "007"), ("some", "7"), ("some", "NA")]
    pairs += [("all", item) for item in ("007", "7", "NA", "=1+1", "12345678901234567890")]
    frame = pd.DataFrame(pairs, columns=["user", "item"])
    valid = pd.DataFrame({"user": ["late"], "item": ["7"]})
    model = Recommender("mf", epochs=2)
    return model.fit(frame, valid=valid, user="user", item="item", progress=False)


def test_seen_items_leave_before_the_cut_and_ids_come_back_as_typed():
    model = small_log()
    assert sorted(model.recommend("some", k=10)["item"]) == ["12345678901234567890", "=1+1"]
    assert model.recommend("all").empty


def test_a_user_without_training_rows_gets_popular_unseen_items_and_is_told():
    with pytest.warns(DataWarning, match="most popular"):
        assert small_log().recommend("late", k=2)["item"].tolist() == ["007", "NA"]


@pytest.fixture(scope="module")
def two_camps():
    """Even users meet only even items, and odd users odd ones."""
    rng = np.random.default_rng(0)
    users = rng.integers(200, size=1500)
    frame = pd.DataFrame({"user": users, "item": 2 * rng.integers(20, size=1500) + users % 2})
    model = Recommender(
        "mf", embedding_dim=2, learning_rate=0.03, epochs=15, batch_size=128, patience=None
    )
    return model.fit(frame, user="user", item="item", progress=False)


def test_a_new_user_is_served_from_their_items(two_camps):
    for liked in ([3, 7], "2,10"):
        top = two_camps.recommend(items=liked, k=18)["item"]
        assert set(top) == (
            set(range(1, 40, 2)) - {3, 7} if liked[0] == 3 else set(range(0, 40, 2)) - {2, 10}
        )
    with pytest.warns(DataWarning, match="left out: 99"):
        assert two_camps.recommend(items=[3, 99]).equals(two_camps.recommend(items=[3]))
    with pytest.warns(DataWarning, match="most popular"):
        two_camps.recommend(items=[99])


def test_similar_items_and_embeddings(two_camps):
    assert set(two_camps.similar_items(4, k=19)["item"]) == set(range(0, 40, 2)) - {4}
    p, q = two_camps.embeddings("user"), two_camps.embeddings()
    assert (sorted(q.index), q.shape) == ([*range(40)], (40, 2))
    z = two_camps.predict(pd.DataFrame({"user": [0, 0, 1, 1], "item": [4, 5, 4, 5]}))
    assert z @ [1, -1, -1, 1] == pytest.approx((p.loc[0] - p.loc[1]) @ (q.loc[4] - q.loc[5]), 1e-4)
    with pytest.raises(InputError, match="no training rows"):
        two_camps.similar_items(99)
    with pytest.raises(InputError, match="no embeddings"):
        fit("lr").embeddings()


def test_item_knn_is_the_shrunk_cosine():
    met = np.random.default_rng(0).random((12, 7)) < 0.5
    pairs = Interactions.of(*np.nonzero(met), 7)
    sizes = np.sqrt(met.sum(axis=0))
    similarity = (met.T @ met.astype(float)) / (np.outer(sizes, sizes) + 10) * (1 - np.eye(7))
    rows = Examples(None, np.ones(13), np.arange(13), np.zeros(13))  # user 12 is new
    scores = ItemKNN(pairs, *nearest_items(pairs, 7))(rows, np.tile(np.arange(7), (13, 1)))
    np.testing.assert_allclose(scores, np.vstack([met @ similarity, np.zeros(7)]), rtol=1e-5)


@pytest.mark.parametrize(("task", "metric"), [("click", "logloss"), ("rating", "rmse")])
def test_each_baseline_improves_on_the_simpler_one(task, metric):
    baselines = fit("lr", task, shop(4000)).evaluate(baselines=True).to_frame()[metric]
    assert baselines["mean"] > baselines["item bias"] > baselines["user + item bias"]
