"""ALS and EASE as they are fitted, and the sampled softmax."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recsys_scratch import InputError, Recommender
from recsys_scratch.gradcheck.checks import check
from recsys_scratch.gradcheck.examples import example_model
from recsys_scratch.gradcheck.subject import Subject
from recsys_scratch.models import ease
from recsys_scratch.models.base import Objective
from recsys_scratch.models.mf import MF
from recsys_scratch.nn.batch import Batch, Negatives
from recsys_scratch.nn.losses import LogLoss
from recsys_scratch.nn.parameter import PREDICT
from tests.tables import fit


def interactions(model):
    X = np.zeros((len(model.fitted.catalogue.user_rows), model.fitted.catalogue.n_items))
    X[model.fitted.catalogue.trained.pairs()] = 1
    return X


def test_als_ends_with_no_gradient_for_the_users_and_little_for_the_items():
    model = fit("als", embedding_dim=12, alpha=3, ridge=2, sweeps=300)
    X, P, Q = interactions(model), model.embeddings("user").values, model.embeddings().values
    errors = (1 + 3 * X) * (P @ Q.T - X)
    assert_allclose(errors @ Q + 2 * P, 0, atol=1e-3)
    assert_allclose(errors.T @ P + 2 * Q, 0, atol=0.05)


def test_ease_has_no_gradient_off_the_diagonal():
    model = fit("ease", ridge=5)
    X, B = interactions(model), model.model.B.value[1:, 1:]
    gradient = X.T @ (X @ B - X) + 5 * B
    assert_allclose(gradient - np.diag(np.diag(gradient)), 0, atol=1e-3)


@pytest.mark.parametrize("name", ["als", "ease"])
def test_a_new_user_with_a_known_users_items_gets_their_scores(name, tmp_path):
    model = fit(name)
    model.save(tmp_path / "m")
    train = model.split.train
    new = Recommender.load(tmp_path / "m").recommend(items=train["item"][train["user"] == 3], k=40)
    known = model.recommend(3, k=40, repeats=True).set_index("item")["score"]
    assert_allclose(new["score"], known[new["item"]], atol=1e-4)


def test_ease_states_its_limit(monkeypatch):
    monkeypatch.setattr(ease, "MOST_ITEMS", 39)
    with pytest.raises(InputError, match="at most 39 items, and this table has 40"):
        fit("ease")


def test_shared_negatives_have_their_rows_scores_and_right_gradients():
    rng = np.random.default_rng(0)
    model, layout, (batch,) = example_model(MF, rng)
    items = Batch(layout.offsets[1] + np.array([[0], [2], [2], [3]]))
    assert_allclose(model.cross_forward(batch, items)[0], model.item_scorer(items)(batch))
    batch.negatives, objective = Negatives(items, rng.normal(size=4)), Objective(model, LogLoss())
    total = Subject(objective.forward, objective.backward, (batch, PREDICT), {}, model.parameters())
    assert check(total, "loss", "backward", rng).passed


@pytest.mark.parametrize("name", ["mf", "lr"])
def test_the_softmax_learns_the_true_odds_however_negatives_are_drawn(name):
    chances = np.arange(1, 101) ** -1.0
    items = np.random.default_rng(0).choice(100, 20_000, p=chances / chances.sum())
    frame = pd.DataFrame(
        {"user": np.arange(20_000) % (10 if name == "mf" else 20_000), "item": items}
    )
    own = {"embedding_dim": 1, "prior": 0} if name == "mf" else {"negatives": 20}
    schedule = {"epochs": 10, "anneal": True, "learning_rate": 0.05, "batch_size": 256}
    model = Recommender(name, loss="softmax", l2=0, split="none", **schedule, **own)
    model.fit(frame, user="user", item="item", progress=False)
    z = model.predict(pd.DataFrame({"user": 0, "item": range(10, 100)}))
    assert np.polyfit(np.log(chances[10:]), z, 1)[0] == pytest.approx(1, abs=0.2)
