"""Count features."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recsys_scratch import Dataset, InputError, Recommender
from recsys_scratch.data.counts import FEWEST
from tests.tables import shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
LOG = shop(1500)[["user", "item", "time", "click"]].assign(aisle=lambda f: f["item"] % 3)
IDS = {"user": "user", "item": "item", "time": "time", "progress": False}


def bands(model, features, name):
    place = model.encoder.layout.place(name)
    return features.batch().ids_of(place)[:, 0] - model.encoder.layout.offsets[place]


@pytest.mark.parametrize("column", ["item", "aisle"])
def test_a_row_counts_only_earlier_positives_that_its_part_may_see(column):
    model = Recommender("lr", counts=True, split="random", epochs=1).fit(LOG, label="click", **IDS)
    for n, part in enumerate(["train", "valid", "test"]):
        visible = pd.concat(model.split[: n + 1]).query("click == 1")
        pairs = model.split[n].reset_index().merge(visible, on=["user", column], suffixes=("", "_"))
        earlier = pairs.query("time_ < time").groupby("index")
        counts = earlier.size().reindex(model.split[n].index, fill_value=0)
        ago = model.split[n]["time"] - earlier["time_"].max()
        span = np.ptp(model.split.train.query("click == 1")["time"])
        lately = (2 + np.floor(np.log2(span / ago))).fillna(1)[model.split[n].index]
        features = getattr(model.rows, part).features
        assert (
            bands(model, features, f"how often: {column}") == FEWEST.searchsorted(counts, "right")
        ).all()
        assert (bands(model, features, f"how lately: {column}") == lately).all()


@pytest.mark.parametrize("name", ["lr", "din"])
def test_a_candidate_gets_its_own_counts_also_after_saving(name, tmp_path):
    Recommender(name, counts=True, epochs=2).fit(LOG, label="click", **IDS).save(tmp_path / "m")
    model = Recommender.load(tmp_path / "m")
    top = model.recommend(3, k=40, repeats=True)
    after_all = LOG["time"].max() + 1e-9
    rows = top.assign(user=3, time=after_all, aisle=top["item"] % 3)
    assert_allclose(model.predict(rows), top["score"], atol=1e-5)


def test_counts_find_habits_that_lr_alone_cannot():
    rng = np.random.default_rng(0)
    users, favourites = rng.integers(100, size=6000), rng.integers(200, size=(100, 4))
    bought = pd.DataFrame({"user": users, "item": favourites[users, rng.integers(4, size=6000)]})
    passed = bought.assign(item=rng.choice(favourites.ravel(), 6000))
    frame = pd.concat([bought.assign(y=1), passed.assign(y=0)]).reset_index(names="time")
    plain, counting = (
        Recommender("lr", counts=c).fit(frame, label="y", **IDS) for c in (False, True)
    )
    assert plain.evaluate()["auc"] < 0.6 < 0.95 < counting.evaluate()["auc"]
    assert counting.recommend(items=[favourites[0, 0]], repeats=True)["item"][0] == favourites[0, 0]


def test_counts_need_times():
    with pytest.raises(InputError, match="a time column"):
        Recommender("lr", counts=True).fit(Dataset.from_table(shop(), label="click"))
