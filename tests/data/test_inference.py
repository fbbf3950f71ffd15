"""What unnamed columns are taken for."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recsys_scratch import Dataset, DataWarning, InputError, Recommender, metrics
from tests.tables import shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
RNG = np.random.default_rng(0)
DAYS = pd.Timestamp("2024-03-01") + pd.to_timedelta(RNG.integers(30, size=600), "D")


def kind_of(values, **roles):
    frame = pd.DataFrame({"x": values, "other": "a", "y": 1})
    return Dataset.from_table(frame, label="y", **roles).columns().loc["x", "kind"]


def fitted(frame, name="lr", **roles):
    return Recommender(name).fit(frame, label="y", progress=False, **roles)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (RNG.integers(5000, size=600), "category and number"),
        ([f"{n:,}" for n in RNG.integers(10**7, size=600)], "category and number"),
        ([*map(str, RNG.integers(-500, 500, size=600)), "n/a"], "category and number"),
        (RNG.integers(7, size=600), "category"),
        ([*RNG.integers(1, 5, size=60).astype(str), "5+"], "category"),
        ([f"{n:05}" for n in RNG.integers(10**5, size=600)], "category"),
        (RNG.integers(10**17, 10**18, size=600), "category"),
        (["1.2.3", "1.2.10", "2.0.1"], "category"),
        (RNG.integers(7, size=600) / 2, "number"),
        (["['a', 'b']", "[]"], "list"),
        (np.arange(600), "left out"),
        ([0, *(1_600_000_000 + RNG.integers(10**7, size=600))], "time"),
    ],
    ids=range(12),
)
def test_the_cells_decide(values, kind):
    assert kind_of(values) == kind


@pytest.mark.parametrize("meaning", ["price", "code"])
def test_whole_numbers_work_as_a_quantity_or_as_a_code(meaning):
    rng = np.random.default_rng(1)
    values = rng.permutation(np.arange(100, 5000))[: 4900 if meaning == "price" else 100]
    effects = (values - 2500) / 1000 if meaning == "price" else 1.5 * rng.normal(size=100)
    which = rng.integers(len(values), size=5000)
    y = rng.random(5000) < 1 / (1 + np.exp(-effects[which]))
    model = fitted(pd.DataFrame({"item_id": values[which], "y": y}))
    test = model.split.test.index
    assert model.evaluate()["auc"] > metrics.auc(y[test], effects[which][test]) - 0.03


@pytest.mark.parametrize("name", ["fm", "deepfm"])
def test_neither_names_nor_places_change_a_score(name):
    frame = shop().drop(columns=["stars", "time"]).rename(columns={"click": "y"})
    frame = frame.assign(timestamp=DAYS, amount=RNG.integers(900, size=600), zip=frame.index % 70)
    names = {old: f"x{n}" for n, old in enumerate(frame.columns.drop("y"))}
    renamed = frame.rename(columns=names).iloc[:, ::-1]
    first, second = (
        Recommender(name, epochs=2).fit(table, label="y", progress=False).predict(table)
        for table in (frame, renamed)
    )
    assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        DAYS.strftime("%d/%m/%Y"),
        DAYS.strftime("%Y%m%d"),
        DAYS.as_unit("s").astype(int),
        DAYS.as_unit("ns").astype(int),
        DAYS.strftime("%d%b%Y"),
        DAYS.strftime("%Y%m%dT%H%M%SZ"),
        DAYS.as_unit("ms").astype(int) + RNG.integers(10**7, size=600),
    ],
    ids=range(8),
)
def test_a_tables_one_column_of_event_times_is_its_time(times):
    frame = pd.DataFrame({"x": times, "c": RNG.integers(3, size=600), "y": np.arange(600) % 2})
    train, valid, test = (DAYS[part.index] for part in fitted(frame).split)
    assert train.max() <= valid.min() <= valid.max() <= test.min()


def test_an_items_release_date_is_no_event_time():
    frame = shop(3000).assign(item=lambda f: f.index % 100).drop(columns="time")
    frame["released"] = pd.Timestamp("2001-01-01") + pd.to_timedelta(frame["item"], "D")
    with pytest.warns(DataWarning, match="'released' holds times, and is left out"):
        assert Dataset.from_table(frame, label="click", item="item").split == "random"


def test_a_dirty_column_stops_only_a_model_that_reads_it():
    frame = shop()[["user", "item"]].assign(y=shop()["click"], price="$4.50")
    assert fitted(frame, "mf", user="user", item="item").name == "mf"
    with pytest.raises(InputError, match="column 'price'"):
        fitted(frame, "fm", user="user", item="item")


def test_two_columns_of_event_times_need_a_choice():
    frame = pd.DataFrame({"sent": DAYS, "opened": DAYS[::-1], "c": "a", "y": 1})
    with pytest.raises(InputError, match=r"'sent', 'opened' all hold times.*--time"):
        Dataset.from_table(frame, label="y")
    assert Dataset.from_table(frame, label="y", time="sent").split == "time"


@pytest.mark.parametrize(
    "spell",
    [",".join, ", ".join, ";".join, str, lambda v: str(np.array(v)), "{{{0[0]},{0[1]}}}".format],
)
def test_lists_as_programs_write_them(spell):
    lists = [RNG.permutation([*"abcdefghij"])[:2].tolist() for _ in range(200)]
    frame = pd.DataFrame({"x": map(spell, lists), "y": np.arange(200) % 2})
    assert fitted(frame, multi="x").encoder.coders[0].values == tuple("abcdefghij")


def test_arrays_tuples_and_sets_as_text():
    frame = pd.DataFrame({"x": ["[1 2  3]", "(2, 4)", "('5',)", "set()"] * 20, "y": [0, 1] * 40})
    assert fitted(frame).encoder.coders[0].values == tuple("12345")


def test_a_list_with_two_possible_separators_is_refused():
    frame = pd.DataFrame({"x": ["Tea, green;Jam", "Jam"] * 20, "y": [0, 1] * 20})
    with pytest.raises(InputError, match=r"row 0 .* --list-separator"):
        fitted(frame, multi="x")
    assert fitted(frame, multi="x", list_separator=";").encoder.coders[0].values == (
        "Jam",
        "Tea, green",
    )


def test_spellings_of_a_category_are_one_unless_it_is_named_or_looks_like_ids():
    frame = pd.DataFrame({"x": ["Red", "Red", "red", "ＲＥＤ", "blue"] * 20, "y": [0, 1] * 50})
    assert fitted(frame).encoder.coders[0].values == ("blue", "Red")
    assert len(fitted(frame, categorical="x").encoder.coders[0].values) == 4
    ids = ["".join(letters) for letters in product("aAbB", repeat=4)]
    frame = pd.DataFrame({"x": ids * 20, "y": RNG.integers(2, size=20 * 256)})
    assert len(fitted(frame).encoder.coders[0].values) == 256
