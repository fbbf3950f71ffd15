"""What is true of every model in the registry. DRN's share is in test_simulation.py."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch import Dataset, InputError, Recommender, check_model, metrics, planted_clicks
from recsys_scratch.data.examples import features_of
from recsys_scratch.gradcheck.examples import example_model
from recsys_scratch.gradcheck.wiring import CHECKABLE
from recsys_scratch.models import MODELS
from recsys_scratch.nn.batch import Batch
from recsys_scratch.nn.losses import BprLoss, LogLoss
from recsys_scratch.nn.parameter import Mode
from recsys_scratch.training.settings import resolve
from tests.models.examples import WITH_GRADIENTS
from tests.models.references import REFERENCES
from tests.tables import dataset, fit, if_trained, is_timed, shop, usual_task

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
every_model = pytest.mark.parametrize("name", MODELS)
with_gradients = pytest.mark.parametrize("name", WITH_GRADIENTS)
with_targets = pytest.mark.parametrize(
    "name", [name for name in MODELS if usual_task(name) != "ranking"]
)
every_task = pytest.mark.parametrize(
    ("name", "task"), [(name, task) for name, model in MODELS.items() for task in model.tasks]
)
ROOT = Path(__file__).parents[2]


def tiny(name):
    """Settings with every part switched on."""
    return dict(MODELS[name].check_settings[0])


def planted(name, n_rows, fields, main):
    """Simulated clicks. A model that knows only ratings reads them as ratings of 0 and 1."""
    frame = planted_clicks(n_rows, fields, main=main).data.frame.drop(columns="probability")
    target = {"label" if usual_task(name) == "click" else "rating": "click"}
    if is_timed(name):
        frame, target = frame.assign(time=range(n_rows)), target | {"time": "time"}
    return Dataset.from_table(frame, user="user", item="item", **target)


def tiny_model(name, rng):
    model, _, batches = example_model(MODELS[name], rng)
    return model, batches[0]


def in_another_process(code, hash_seed):
    environment = os.environ | {"PYTHONHASHSEED": str(hash_seed)}
    subprocess.run(
        [sys.executable, "-W", "ignore", "-c", code], cwd=ROOT, env=environment, check=True
    )


def test_each_model_has_a_references_file_and_each_file_a_model():
    assert sorted(REFERENCES) == sorted(MODELS), "See tests/models/references/__init__.py."


@pytest.mark.parametrize("name", [*WITH_GRADIENTS, *sorted(CHECKABLE.keys() - MODELS)])
def test_gradients(name):
    check_model(name, seed=1).require()


@every_task
def test_a_row_scores_the_same_alone_in_a_batch_and_twice(name, task):
    model, rows = fit(name, task, **tiny(name)), shop()[:12]
    together = model.predict(rows)
    alone = [model.predict(rows[i : i + 1]) for i in range(len(rows))]
    assert {scores.shape for scores in alone} == {(1,)}
    assert_allclose(np.concatenate(alone), together, atol=1e-5)
    assert_array_equal(model.predict(rows), together)


def test_a_new_process_loads_the_same_scores_and_trains_the_same_weights(tmp_path):
    cases = [(name, task) for name, model in MODELS.items() for task in model.tasks]
    models = {case: fit(*case, **tiny(case[0])) for case in cases}
    for (name, task), model in models.items():
        model.save(tmp_path / f"{name}-{task}")
    code = f"""
import numpy as np
from recsys_scratch import Recommender
from recsys_scratch.models import MODELS
from tests.tables import fit, shop
for name, task in {cases}:
    path = {str(tmp_path)!r} + f"/{{name}}-{{task}}"
    weights = fit(name, task, **MODELS[name].check_settings[0]).model.state_dict()
    np.savez(path + ".npz", scores=Recommender.load(path).predict(shop(seed=5)), **weights)
"""
    in_another_process(code, hash_seed=123)
    for (name, task), model in models.items():
        theirs = dict(np.load(tmp_path / f"{name}-{task}.npz"))
        assert_array_equal(theirs.pop("scores"), model.predict(shop(seed=5)))
        np.testing.assert_equal(theirs, model.model.state_dict())


@every_model
def test_test_labels_never_reach_the_model(name):
    model, frame = fit(name), shop()
    frame.loc[model.split.test.index, "click"] ^= 1
    frame.loc[model.split.test.index, "stars"] += 7
    np.testing.assert_equal(fit(name, frame=frame).model.state_dict(), model.model.state_dict())


@with_targets
def test_random_labels_give_chance_auc(name):
    noise = planted(name, 20_000, {"user": 300, "item": 300, "hour": 5}, main=0)
    settings = tiny(name) | REFERENCES[name].UNPENALISED
    model = Recommender(
        name, **if_trained(name, epochs=3, patience=None, learning_rate=0.02), **settings
    )
    test = model.fit(noise, progress=False).split.test
    assert metrics.auc(test["click"], model.predict(test)) == pytest.approx(0.5, abs=0.04)


@every_model
def test_33_rows_at_batch_size_32_with_one_dimension(name):
    settings = tiny(name) | ({"embedding_dim": 1} if "embedding_dim" in tiny(name) else {})
    model = Recommender(name, **if_trained(name, epochs=2, batch_size=32), **settings)
    model.fit(
        dataset(usual_task(name), shop(33), is_timed(name)), valid=shop(9, seed=1), progress=False
    )
    assert len(model.split.train) == 33
    assert np.isfinite(model.predict(shop(5))).all()


@with_targets
def test_it_can_overfit_a_tiny_batch(name):
    frame = shop(16).assign(item=range(16), click=[0, 1] * 8)
    schedule = if_trained(name, epochs=200, patience=None, learning_rate=0.02)
    model = Recommender(name, **schedule, **REFERENCES[name].UNPENALISED)
    model.fit(dataset(usual_task(name), frame, is_timed(name)), valid=frame, progress=False)
    assert model.evaluate(frame)[model.history.monitor] < 0.05


@with_gradients
def test_the_data_loss_reaches_every_parameter(name):
    rng = np.random.default_rng(0)
    model, batch = tiny_model(name, rng)
    _, cache = model.loss(batch, Mode(rng), LogLoss())
    model.loss_backward(1.0, cache)
    assert [n for n, p in model.parameters().items() if np.abs(p.dense_grad()).max() < 1e-9] == []


def test_under_bpr_the_users_bias_and_the_constant_cancel():
    model, _ = tiny_model("mf", np.random.default_rng(0))
    user, liked, other = 2, 5, 6
    batch = Batch([[user, liked], [user, other]], labels=np.array([1, 0]))
    model.loss_backward(1.0, model.loss(batch, Mode(None), BprLoss())[1])
    assert model.bias.grad == 0
    assert np.flatnonzero(model.linear.weights.table.dense_grad()).tolist() == [liked, other]


@pytest.mark.parametrize("name", [name for name in WITH_GRADIENTS if MODELS[name].inputs != "ids"])
def test_padding_changes_no_score_and_no_gradient(name):
    model, batch = tiny_model(name, np.random.default_rng(0))
    more = ((0, 0), (0, 40))
    owners = np.pad(batch.field_of_slot, more[1], "edge")
    wide = replace(
        batch, ids=np.pad(batch.ids, more), x=np.pad(batch.x, more), field_of_slot=owners
    )
    results = []
    for rows in (batch, wide):
        model.clear_grads()
        z, cache = model.forward(rows, Mode(np.random.default_rng(1)))
        model.backward(np.arange(z.size).reshape(z.shape) - 2.0, cache)
        results.append([z, *(p.dense_grad() for p in model.parameters().values())])
    for narrow, padded in zip(*results, strict=True):
        assert_allclose(narrow, padded, atol=1e-12)


@every_task
def test_training_stays_in_float32(name, task):
    penalty = {"l2_table": 0.01} if "l2_table" in resolve(MODELS[name], task, {}) else {}
    model = fit(name, task, **if_trained(name, epochs=1), **penalty, **tiny(name))
    batch = features_of(shop()[-9:], model.encoder, model.fitted.catalogue).batch()
    z, cache = model.model.forward(batch, Mode(np.random.default_rng(0)))
    if name in WITH_GRADIENTS:
        model.model.backward(z, cache)
    gradients = [p.dense_grad() for p in model.model.parameters().values()]
    weights = [a for a in model.model.state_dict().values() if a.dtype != np.int64]
    assert {a.dtype.name for a in [z, *gradients, *weights]} == {"float32"}


# Of the settings that many models take. Each references file adds its model's own.
OTHER_VALUES = {
    "embedding_dim": 5, "init_std": 0.3, "hidden": "7", "activation": "tanh", "dropout": 0.5,
    "batch_norm": False, "learning_rate": 0.02, "epochs": 1, "batch_size": 25, "patience": 1,
    "rate_decay": 0.1, "l2": 0.5, "l2_table": 0.5, "optimizer": "adagrad", "seed": 1,
    "split_seed": 1, "min_count": 120, "monitor": "auc", "loss": "bpr", "negatives": 2,
    "split": "time", "quantiles": 3, "pretrain": False, "anneal": True, "history": 2,
    "repeats": True, "prior": 7, "linear_start": False, "bins": 3, "counts": True,
    "shared_negatives": 5, "valid_negatives": 2,
}  # fmt: skip
# For a model that has the other value already.
OPPOSITES = {"bpr": "log", "tanh": "relu", "adagrad": "adam", "time": "random", False: True}
OF_ANY_MODEL = {k: v for own in REFERENCES.values() for k, v in own.OTHER_VALUES.items()}


@every_task
def test_each_setting_changes_the_result_or_is_refused(name, task):
    # On shuffled targets validation soon worsens, so the stopping settings have something to do.
    frame = shop(300 if task != "ranking" else 150)
    frame[["click", "stars"]] = frame[["click", "stars"]].to_numpy()[::-1]
    base = if_trained(name, epochs=7, patience=5, learning_rate=0.05) | tiny(name)
    others = OTHER_VALUES | REFERENCES[name].OTHER_VALUES

    def outcome(**changed):
        model = fit(name, task, frame, **base | changed)
        history = model.history
        return (
            model.predict(shop(20)).tolist(),
            history.monitor,
            [(e["loss"], e[history.monitor]) for e in history.epochs],
        )

    settings = fit(name, task, frame, **base).settings
    usual = outcome()
    for setting, value in settings.items():
        other = OPPOSITES[value] if value == others[setting] else others[setting]
        if setting == "split" and is_timed(name):
            assert outcome(split="random") != usual
        elif setting == "split_seed" and is_timed(name):
            assert outcome(split="random", split_seed=1) != outcome(split="random")
        elif setting == "split":
            with pytest.raises(InputError, match=setting):
                outcome(**{setting: other})
        elif setting != "seed" or name in WITH_GRADIENTS:  # a closed form may draw nothing
            assert outcome(**{setting: other}) != usual, setting
    for setting, other in (OF_ANY_MODEL | others).items():
        if setting == "negatives" and "shared_negatives" in settings:  # it means loss=log
            assert outcome(negatives=other) != usual
        elif setting not in settings:
            with pytest.raises(InputError, match=setting):
                outcome(**{setting: other})


@with_gradients
def test_a_misspelt_setting_is_refused_with_the_nearest_name(name):
    with pytest.raises(InputError, match="Did you mean 'learning_rate'"):
        Recommender(name, lerning_rate=0.1)


@with_targets
def test_a_new_user_is_scored_from_the_item_not_from_noise(name):
    data = planted(name, 8000, {"user": 60, "item": 40}, main=1.0)
    model = Recommender(name).fit(data, progress=False)
    metric = model.history.monitor
    report = model.evaluate(model.split.test.assign(user="stranger"), baselines=True)
    assert report[metric] < report.baselines["item bias"][metric] + 0.03


@every_task
def test_recommendations_are_the_best_unseen_items(name, task):
    model, frame = fit(name, task), shop()
    top = model.recommend(3, k=5)
    last_row = model.split.train[model.split.train["user"] == 3].iloc[-1]
    items = model.split.train.drop_duplicates("item")
    unseen = items[~items["item"].isin(frame.loc[frame["user"] == 3, "item"])]
    rows = unseen.assign(user=3, hour=last_row["hour"], basket=last_row["basket"], time=999)
    scores = pd.Series(model.predict(rows), index=unseen["item"])
    assert_allclose(top["score"], scores.nlargest(5), atol=1e-5)
    assert_allclose(top["score"], scores[top["item"]], atol=1e-5)
    assert top["title"].tolist() == [f"Item {item}" for item in top["item"]]
    lists = model.recommend_all(k=5)
    assert sorted(set(lists["user"])) == sorted(set(model.split.train["user"]))
    theirs = lists[lists["user"] == 3].drop(columns="user").reset_index(drop=True)
    pd.testing.assert_frame_equal(theirs, top, atol=1e-5)
