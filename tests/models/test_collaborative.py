"""The identities of AutoRec and NeuralCF."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recsys_scratch import Recommender
from recsys_scratch.models.autorec import AutoRec, decode, decode_backward
from recsys_scratch.models.base import Objective
from recsys_scratch.nn.batch import Batch, Layout, TrainingSet
from recsys_scratch.nn.losses import SquaredError
from recsys_scratch.nn.parameter import PREDICT
from tests.models.examples import build
from tests.tables import fit, shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
RATINGS = {"rating": "stars", "progress": False}


@pytest.mark.parametrize("anything", [-9.0, 70.0])
def test_a_gap_has_no_error_and_no_gradient(anything):
    W, kept = np.array([[4], [anything], [3]]), np.array([0, 2])
    o, cache = decode(np.ones((1, 1)), W, 0 * W, rows=0 * kept, columns=kept)
    dh, dW, db = decode_backward(o - [5, 3], cache)
    assert np.square(o - [5, 3]).sum() == 1
    assert (dh.item(), dW[1], db[1]) == (-4, 0, 0)


def test_a_rating_of_0_is_observed_and_the_scale_makes_no_difference():
    frame = shop()
    usual, lowered = (
        fit("autorec", frame=f) for f in (frame, frame.assign(stars=10 * (frame["stars"] - 3)))
    )
    assert (frame["stars"] == 3).any()
    assert_allclose(lowered.predict(frame), 10 * (usual.predict(frame) - 3), atol=1e-3)


def test_user_autorec_is_item_autorec_on_the_transpose():
    frame = shop()[["user", "item", "stars"]]
    by_user = Recommender("autorec", orientation="user", epochs=3, hidden=4, shift=3)
    by_item = Recommender("autorec", epochs=3, hidden=4, shift=3)
    by_user.fit(frame, user="user", item="item", **RATINGS)
    by_item.fit(frame, user="item", item="user", **RATINGS)
    assert_allclose(by_user.predict(frame), by_item.predict(frame), atol=1e-6)


def test_a_vector_of_gaps_gives_the_biases_answer():
    rng = np.random.default_rng(0)
    model = AutoRec(Layout((2, 2)), rng, hidden=3, init_std=1)
    model.prepare(TrainingSet(np.array([[1, 3]]), np.ones(1), 0, list))
    model.mu.value[...], model.bias.value[...] = rng.normal(size=3), 0.7
    expected = model.W.value @ (1 / (1 + np.exp(-model.mu.value))) + 0.7
    assert_allclose(model.forward(Batch([[1, 4], [2, 4]]))[0], expected, rtol=1e-5)


def test_an_epochs_fractions_add_up_to_the_frobenius_penalty():
    model, (batch,) = build("autorec", dropout=0)
    y, used = model.forward(batch)[0], model.locate(batch.ids)[1].rows
    parts = [slice(0, 2), slice(2, None)]
    objective = Objective(model, SquaredError())
    losses = [objective.forward(Batch(batch.ids[p], labels=y[p]), PREDICT)[0] for p in parts]
    norms = sum(np.square(w.value[used]).sum() for w in (model.V, model.W))
    assert 2 * np.dot(losses, [2, len(y) - 2]) == pytest.approx(model.frobenius / 2 * norms)


def test_rprop_takes_the_same_steps_whatever_the_chunks():
    settings = {"optimizer": "rprop", "epochs": 4, "patience": None, "hidden": 3, "dropout": 0}
    whole, chunked = (fit("autorec", batch_size=size, **settings) for size in (999, 7))
    assert_allclose(whole.predict(shop()), chunked.predict(shop()), atol=1e-4)
    assert whole.history.epochs[-1]["loss"] < whole.history.epochs[0]["loss"]


def test_memory_follows_the_ratings_not_the_matrix():
    ids = np.arange(40_000)
    frame = pd.DataFrame({"user": ids % 20_000, "item": ids // 2, "stars": ids % 5})
    tracemalloc.start()
    model = Recommender("autorec", hidden=4, epochs=1)
    model.fit(frame, user="user", item="item", **RATINGS).recommend(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 5  # the matrix would take 4 bytes a cell


def test_gmf_with_weights_of_1_is_the_dot_product():
    model, (batch,) = build("neural_cf", interaction="gmf")
    model.output.W.value[...], model.bias.value[...] = 1, 0
    p, q = model.branches[0].factors.table.value[batch.ids.T]
    assert_allclose(model.forward(batch)[0], (p * q).sum(axis=1))


def test_an_mlp_without_hidden_layers_ranks_alike_for_everyone():
    model = fit("neural_cf", interaction="mlp", hidden=())
    one, other = (model.predict(pd.DataFrame({"user": u, "item": range(40)})) for u in (1, 2))
    logit = np.log(one / (1 - one)) - np.log(other / (1 - other))
    assert np.ptp(logit) < 1e-5


@pytest.mark.parametrize(
    ("name", "settings"),
    [("neural_cf", {"interaction": "gmf"}), ("autorec", {"orientation": "user"})],
)
def test_the_catalogue_in_one_product_scores_as_row_by_row(name, settings):
    model = fit(name, learning_rate=0.03, **settings)
    lists = model.recommend_all()
    assert_allclose(lists["score"], model.predict(lists), atol=1e-5)
