import numpy as np
import pandas as pd
import pytest

from recsys_scratch import (
    Dataset,
    DataWarning,
    InputError,
    Recommender,
    load_dataset,
    planted_clicks,
)
from recsys_scratch.data import Field, cells, dates
from recsys_scratch.data.targets import labels
from tests.tables import dataset, fit, shop


def test_movielens():
    frame = load_dataset("movielens").frame
    assert (len(frame), frame["user"].nunique(), frame["item"].nunique()) == (100_004, 671, 9066)
    assert frame.groupby("click")["rating"].min().tolist() == [0.5, 4]


def test_adult():
    data = load_dataset("adult")
    assert (len(data.frame), data.frame["high_income"].sum()) == (48_842, 11_687)
    assert Field("age", "numeric") in data.schema.fields


def test_planted_effects_are_the_ones_reported():
    crosses = {("user", "item", "price"): 2.0}
    data, w, v = planted_clicks(
        20_000, {"user": 5, "item": 6, "price": 0}, crosses=crosses, bias=-1
    )
    user, item, price, p, click = data.frame.to_dict("series").values()
    triple = (v["user"][user] * v["item"][item] * v["price"][0]).sum(axis=1) * price
    logit = -1 + w["user"][user] + w["item"][item] + w["price"][0] * price + triple
    np.testing.assert_allclose(p, 1 / (1 + np.exp(-logit)))
    assert click[p > 0.7].mean() == pytest.approx(p[p > 0.7].mean(), abs=0.02)
    assert "probability" not in [field.name for field in data.schema.fields]


def test_kinds_and_owners():
    data = Dataset.from_table(
        shop(),
        label="Click",
        item="item",
        item_features="tags",
        ignore=["title", "price", "stars", "time"],
    )
    assert data.schema.fields == (
        Field("item", "categorical", "item"),
        Field("basket", "numeric"),
        Field("user"),
        Field("hour"),
        Field("tags", "multi", "item"),
    )


def test_attributes_are_recognised_so_that_they_cant_give_the_item_away():
    frame = shop().assign(age=lambda f: f["user"] % 5, rare=lambda f: f.index == 7)
    fields = Dataset.from_table(frame, label="click", user="user", item="item").schema.fields
    owned = {field.name: field.owner for field in fields if field.owner != "context"}
    item_columns = dict.fromkeys(["item", "price", "tags", "title"], "item")
    assert owned == {"user": "user", "age": "user", **item_columns}


def test_a_forgotten_label_gets_a_warning():
    with pytest.warns(DataWarning, match="If 'click' is a label"):
        Dataset.from_table(shop(), user="user", item="item")


def test_columns_without_names():
    frame = shop()[["click", "user", "item"]].set_axis(range(3), axis=1)
    model = Recommender("mf", epochs=1).fit(frame, label=0, user=1, item=2, progress=False)
    assert model.encoder.schema.task == "click"
    with pytest.raises(InputError, match="Settings go to Recommender"):
        model.fit(frame, label=0, epochs=2)


def test_a_date_is_one_value_as_a_timestamp_and_as_text():
    assert cells.as_text(pd.Timestamp("2024-03-01")) == cells.as_text("2024-03-01")


def test_column_order_and_empty_columns_change_nothing():
    shuffled = shop().iloc[:, ::-1].assign(empty=None)
    assert dataset(frame=shuffled).schema == dataset().schema


@pytest.mark.parametrize("spelling", ["${:,.2f}", "{:.1f} kg", "({:.2f})", "{:.0%}"])
def test_dressed_up_numbers_never_silently_become_categories(spelling):
    with pytest.raises(InputError, match=r"column 'basket', row \d+ holds .* plain"):
        fit("lr", frame=shop().assign(basket=lambda f: f["basket"].abs().map(spelling.format)))


@pytest.mark.parametrize("odd", ["1 003,5", "unknown"])
def test_many_odd_cells_do_not_turn_a_quantity_into_categories(odd):
    frame = shop().assign(basket=lambda f: f["basket"].astype(str).where(f.index % 3 > 0, odd))
    with pytest.raises(InputError, match="column 'basket'"):
        fit("lr", frame=frame)


def test_a_range_of_columns():
    frame = pd.DataFrame(np.eye(4, dtype=int), columns=[*"yabc"])
    kinds = Dataset.from_table(frame, label="y", numeric="a..b").columns()["kind"]
    assert kinds.tolist() == ["label", "number", "number", "category"]


@pytest.mark.parametrize(
    "spelling",
    ["%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M", "%m/%d/%y %I:%M %p", "%d %b %Y %H:%M", "%B %d, %Y %H:%M"],
)
def test_date_spellings(spelling):
    moments = pd.Series(pd.date_range("2024-01-05 09:30", periods=30, freq="31h"))
    np.testing.assert_array_equal(dates.times(moments.dt.strftime(spelling)), dates.times(moments))


@pytest.mark.parametrize("given", ["ymd", "%y/%m/%d"])
def test_a_date_format_settles_the_order(given):
    read, _ = dates.parse(pd.Series(["24/01/30"]), given)
    assert read.tolist() == [pd.Timestamp("2024-01-30", tz="UTC")]


def test_a_date_order_applies_to_digits_alone():
    read, _ = dates.parse(pd.Series([9102023, 31102023]), "dmy")
    assert read.dt.strftime("%F").tolist() == ["2023-10-09", "2023-10-31"]


@pytest.mark.parametrize("day", ["2024-03-13", "13.03.2024", "Mar 13, 2024"])
@pytest.mark.parametrize("clock", ["10:00 GMT+8", "04:00 UTC+2", "21:00 +19:00", "2:00 AM UTC"])
def test_time_zones(day, clock):
    read, _ = dates.parse(pd.Series([f"{day} {clock}"]))
    assert read.tolist() == [pd.Timestamp("2024-03-13 02:00", tz="UTC")]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/01/2024", "01/02/2024"], "row 1 .* --date-format dmy"),
        (["13/02/2024", "02/13/2024"], "row 1 .* --date-format"),
        (["24/01/01", "24/01/30"], "column 'when', row 0 .* --date-format dmy, mdy or ymd"),
        (["2024-03-01 10:00 EST"], "row 0 holds"),
        (["2024-01-01", "monday"], "row 1 holds 'monday'"),
        (["2024-01-01", "2024-02-30"], "row 1 holds"),
        (["2024-01-01", None], "row 1 is empty"),
        (["5", None], "row 1 is empty"),
    ],
)
def test_doubtful_times_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        dates.times(pd.Series(values, name="when"))


@pytest.mark.parametrize(
    "leak", [lambda f: f["click"].map({0: "no", 1: "sold"}), lambda f: f["click"] * f["price"]]
)
def test_a_column_that_gives_the_label_away(leak):
    with pytest.warns(DataWarning, match="'after' alone explains"):
        fit("lr", frame=shop().assign(after=leak))


@pytest.mark.filterwarnings("error::recsys_scratch.DataWarning")
def test_honest_columns_raise_no_warning():
    fit("lr", epochs=1)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, "Say what to predict"),
        ({"label": "clik"}, "Did you mean 'click'"),
        ({"label": "click", "rating": "stars"}, "not both"),
        ({"label": "click", "numeric": "click"}, "can't be both"),
        ({"label": "click", "item_features": "click"}, "can't be both"),
        ({"user": "user", "item": "user"}, "can't be both"),
    ],
)
def test_contradictory_columns(columns, message):
    with pytest.raises(InputError, match=message):
        Dataset.from_table(shop(), **columns)


@pytest.mark.parametrize("pair", [(0, 1), (-1, 1), (False, True), ("No", " YES"), ("0.0", "1.0")])
def test_label_spellings(pair):
    assert labels(pd.Series(pair)).tolist() == [0, 1]


@pytest.mark.parametrize("values", [(1, 2), (1, None), (-1, 0, 1)])
def test_other_labels_are_refused(values):
    with pytest.raises(InputError, match="A label is"):
        labels(pd.Series(values, name="y"))


def test_a_list_that_gives_the_label_away():
    rng, frame = np.random.default_rng(0), shop()
    events = [f"v{rng.integers(40)}|w{rng.integers(40)}" + "|buy" * y for y in frame["click"]]
    with pytest.warns(DataWarning, match="'events' alone explains"):
        fit("lr", frame=frame.assign(events=events))


def test_groceries():
    data = load_dataset("groceries")
    assert (len(data.frame), data.split) == (186_869, "time")
    owners = data.columns()["goes with"]
    assert owners[["income", "brand", "mailer"]].tolist() == ["user", "item", "context"]
    purchases = load_dataset("groceries", "ranking").frame
    assert len(purchases) == (data.frame["bought"] == "1").sum()
