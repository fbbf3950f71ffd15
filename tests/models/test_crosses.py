"""Wide & Deep's cross features and its two optimizers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recsys_scratch import InputError, Recommender
from recsys_scratch.models.wide_deep import Wide
from recsys_scratch.nn.optimizers import FTRL, AdaGrad
from recsys_scratch.training.loop import Trainer
from tests.tables import fit, shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")


def apps():
    """An install happens where netflix is installed and pandora is shown."""
    rng, names = np.random.default_rng(0), ["netflix", "pandora", "maps", "chess"]
    installed = ["|".join(rng.choice(names, rng.integers(4), replace=False)) for _ in range(3000)]
    frame = pd.DataFrame({"Installed": installed, "Shown": rng.choice(names, 3000)})
    return frame.assign(
        y=frame["Installed"].str.contains("netflix") & (frame["Shown"] == "pandora")
    )


def test_a_wide_model_fits_xor_with_the_cross_and_not_without():
    frame = pd.DataFrame({"a": [0, 0, 1, 1] * 100, "b": [0, 1] * 200})
    frame["y"] = frame["a"] ^ frame["b"]

    def loss(crosses):
        model = Recommender(Wide, crosses=crosses, learning_rate=0.2, epochs=30)
        return model.fit(frame, valid=frame, label="y", progress=False).evaluate(frame)["logloss"]

    assert loss("a:b") < 0.01
    assert loss(None) > np.log(2) - 1e-6


def test_the_planted_cross_is_found_by_name_and_survives_saving(tmp_path):
    model = Recommender("wide_deep", crosses="Installed:shown", learning_rate=1e-9, epochs=5)
    model.fit(apps(), label="y", progress=False).save(tmp_path / "model")
    assert model.crosses()["cross"][0] == "AND(Shown=pandora, Installed=netflix)"
    assert Recommender.load(tmp_path / "model").crosses().equals(model.crosses())


def test_a_cross_is_one_or_zero_however_long_the_list_and_an_unseen_one_is_zero():
    frame = apps().query("not (Installed.str.contains('maps') and Shown == 'chess')")
    model = Recommender(Wide, epochs=1).fit(frame, label="y", progress=False)
    rows = pd.DataFrame(
        {"Installed": ["netflix", "netflix|chess|maps", "maps", ""], "Shown": "chess"}
    )
    batch = model.encoder.transform(rows).batch()
    phi = model.model.widen(batch).x[:, batch.ids.shape[1] :]
    assert phi.sum(axis=1).tolist() == [1, 2, 0, 0]


def test_l1_removes_crosses():
    kept = [len(fit("wide_deep", wide_l1=l1).crosses()) for l1 in (0, 2, 1e6)]
    assert kept[0] > kept[1] > kept[2] == 0


def test_the_usual_crosses_join_the_item_to_the_rest():
    model = fit("wide_deep", bins=None)
    fields = model.encoder.schema.fields
    crossed = {frozenset(fields[f].name for f in cross) for cross in model.model.wide.crosses}
    assert crossed == {frozenset([a, b]) for a in ("user", "hour") for b in ("item", "tags")}


def test_crosses_may_be_written_in_several_ways():
    ways = ["user:tags, hour:item:tags", ["tags:user", ("item", "hour", "TAGS"), "user:tags"]]
    first, second = (fit("wide_deep", crosses=way).predict(shop(9)) for way in ways)
    assert_allclose(first, second)


@pytest.mark.parametrize(
    ("crosses", "message"),
    [
        ("user:itme", "Did you mean 'item'"),
        ("user,item", "two different fields"),
        ("user:user", "two different fields"),
        ("user:price", "'price' is a number"),
    ],
)
def test_a_cross_that_cannot_be_made_is_refused(crosses, message):
    with pytest.raises(InputError, match=message):
        fit("wide_deep", crosses=crosses, bins=None)


def test_ftrl_trains_the_wide_table_and_adagrad_all_the_rest(monkeypatch):
    trainers = []
    monkeypatch.setattr(Trainer, "run_epoch", lambda self, *_: trainers.append(self) or 0.0)
    model = fit("wide_deep").model
    owners = {p: type(o) for o in trainers[0].optimizers for p in o.states}
    assert sum(len(o.states) for o in trainers[0].optimizers) == len(model.parameters())
    for name, parameter in model.parameters().items():
        assert owners[parameter] is (FTRL if name == "wide.weights.table" else AdaGrad)


def test_the_wide_part_alone_is_saved_and_needs_its_class_to_load(tmp_path):
    model = fit(Wide)
    model.save(tmp_path / "model")
    assert_allclose(
        Recommender.load(tmp_path / "model", Wide).predict(shop()), model.predict(shop())
    )
    with pytest.raises(InputError, match="the class 'Wide', but not its code"):
        Recommender.load(tmp_path / "model")
