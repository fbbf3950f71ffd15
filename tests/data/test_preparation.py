"""Side tables, thresholds and minimum counts."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from recsys_scratch import Dataset, DataWarning, InputError, Recommender
from tests.tables import shop

IDS = {"user": "user", "item": "item"}
EVENTS = shop()[["user", "item", "hour", "click"]]
ITEMS = shop().drop_duplicates("item")[["item", "title", "tags", "price"]]
USERS = pd.DataFrame({"id": range(30), "age": np.arange(30) % 4})


def fitted(events=EVENTS, **more):
    model = Recommender("fm", epochs=2)
    return model.fit(events, label="click", title="title", progress=False, **IDS, **more)


def test_a_join_gives_the_model_of_the_joined_table_and_is_remembered(tmp_path):
    joined = EVENTS.merge(ITEMS).merge(USERS.rename(columns={"id": "user"}))
    fitted(users=USERS, items=ITEMS).save(tmp_path / "m")
    model, expected = Recommender.load(tmp_path / "m"), fitted(joined)
    assert_allclose(model.predict(EVENTS), expected.predict(joined), atol=1e-6)
    pd.testing.assert_frame_equal(model.recommend(3), expected.recommend(3), atol=1e-6)


@pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
def test_a_new_item_is_scored_with_its_attributes():
    new = ITEMS.head(1).assign(item=99, tags="a|b", price=6.5)
    row = EVENTS.head(1).assign(item=99)
    model = fitted(items=ITEMS)
    expected = model.predict(row.merge(new))
    assert model.predict(row) != expected
    assert_allclose(model.predict(row, items=new), expected)
    assert_allclose(fitted(items=pd.concat([ITEMS, new])).predict(row), expected, atol=1e-6)


def test_what_did_not_match_is_reported_and_no_event_is_lost():
    lacking = ITEMS[ITEMS["item"] != 7]
    n_rows = (EVENTS["item"] == 7).sum()
    with pytest.warns(DataWarning, match=f"{n_rows} in the items' table, such as '7'"):
        data = Dataset.from_table(EVENTS, label="click", items=lacking, **IDS)
    assert data.frame["price"].isna().tolist() == (EVENTS["item"] == 7).tolist()


def test_a_repeated_row_is_harmless_and_a_name_that_is_taken_gets_a_prefix():
    users = pd.concat([USERS, USERS]).rename(columns={"age": "Hour"})
    data = Dataset.from_table(EVENTS, label="click", users=users, **IDS)
    assert (len(data.frame), data.columns().loc["user Hour", "goes with"]) == (600, "user")


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"users": pd.concat([USERS, USERS.head(1).assign(age=9)])}, "says something else"),
        ({"users": USERS.assign(id=lambda f: f["id"].map("u{}".format))}, "No user of .*'u0'"),
        ({"users": USERS, "user": None}, "name the events' --user"),
        ({"users": USERS.reset_index(names="Unnamed: 0")}, "has no name"),
        ({"click_at": 4}, "name the --rating"),
        ({"min_events": 500}, "No rows are left"),
        ({"decimal": ";"}, "--decimal is"),
        ({"seperator": ";"}, "Did you mean 'separator'"),
    ],
)
def test_refusals(more, message):
    with pytest.raises(InputError, match=message):
        Dataset.from_table(EVENTS, **{"label": "click"} | IDS | more)


def test_a_named_index_holds_ids_or_times_but_is_no_field(tmp_path):
    USERS.set_index(pd.RangeIndex(30, name="id"))[["age"]].to_parquet(tmp_path / "users.parquet")
    days = pd.date_range("2024-01-01", periods=600, name="day")
    events = EVENTS.set_index(["user", days, pd.Index(np.arange(600) % 9, name="shard")])
    for users in (USERS.set_index("id"), tmp_path / "users.parquet"):
        data = Dataset.from_table(events, label="click", users=users, **IDS)
        assert data.frame["age"].tolist() == (EVENTS["user"] % 4).tolist()
        assert (data.schema.time, data.columns().loc["shard", "kind"]) == ("day", "left out")


def test_a_threshold_is_reached_in_float32_too():
    frame = EVENTS.assign(click=np.float32(0.7))
    data = Dataset.from_table(frame, rating="click", click_at=0.7, task="ranking", **IDS)
    assert len(data.frame) == 600


def test_grouped_columns_and_arrow_lists():
    grouped = shop().groupby(["user", "item"]).agg({"stars": ["mean", "count"]}).reset_index()
    lists = pd.array([["a", "b"]] * len(grouped), pd.ArrowDtype(pa.list_(pa.string())))
    data = Dataset.from_table(grouped.assign(tags=lists), rating="stars mean", **IDS)
    assert data.columns().loc[["stars count", "tags"], "kind"].tolist() == ["category", "list"]


def test_min_events_holds_for_users_and_items_at_once():
    pairs = ["ax", "ay", "bx", "by", "cy", "cz"]  # without z, c has too few
    frame = pd.DataFrame(map(list, pairs), columns=[*IDS])
    assert Dataset.from_table(frame, min_events=2, **IDS).frame.index.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("task", ["click", "ranking"])
def test_a_rating_becomes_a_click_in_training_and_in_later_tables(task, tmp_path):
    rated = shop()[["user", "item", "stars"]]
    clicks = rated.assign(stars=rated["stars"] >= 3)
    model, expected = (Recommender("mf", epochs=1) for _ in range(2))
    model.fit(rated, rating="stars", click_at=3, task=task, progress=False, **IDS)
    model.save(tmp_path / "m")
    expected.fit(clicks, label="stars", task=task, progress=False, **IDS)
    assert sum(map(len, model.split)) == (600 if task == "click" else clicks["stars"].sum())
    report = Recommender.load(tmp_path / "m").evaluate(rated)
    assert dict(report) == pytest.approx(dict(expected.evaluate(clicks)))


def test_from_the_command_line(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    EVENTS.to_csv("events.csv", index=False)
    USERS.to_parquet("users.parquet")
    ITEMS.to_csv("items.tsv", sep="\t", header=False, index=False)
    roles = ["--label", "click", "--user", "user", "--item", "item", "--title", "title"]
    sides = ["--users", "users.parquet", "--items", "items.tsv", "--item-columns", ",".join(ITEMS)]
    assert run("train", "fm", "events.csv", *roles, *sides, "--epochs", 2, "--out", "m")[0] == 0
    scores = pd.read_csv(io.StringIO(run("predict", "m", "events.csv")[1]))["score"]
    assert_allclose(scores, fitted(users=USERS, items=ITEMS).predict(EVENTS), atol=1e-6)
