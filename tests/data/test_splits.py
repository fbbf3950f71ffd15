import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsys_scratch import Dataset, InputError, Recommender
from recsys_scratch.data import Field, Schema, split_rows

SCHEMA = Schema((Field("user"),), user="user", time="time")


def log(seed, n_rows=200):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"user": rng.zipf(1.5, n_rows) % 40, "time": rng.integers(50, size=n_rows)})


DISTINCT = log(0).assign(time=range(200))


@given(st.integers(0, 99), st.sampled_from(["random", "time", "last"]))
def test_every_row_lands_in_exactly_one_part(seed, how):
    parts = split_rows(log(seed), SCHEMA, how, seed)
    assert sorted(pd.concat(parts).index) == list(range(200))


def test_random_holds_out_two_tenths():
    assert [len(part) for part in split_rows(DISTINCT, SCHEMA)] == [160, 20, 20]


@given(st.integers(0, 99))
def test_by_time_no_part_overlaps_the_next_even_with_ties(seed):
    train, valid, test = split_rows(log(seed), SCHEMA, "time")
    assert train["time"].max() < valid["time"].min() <= valid["time"].max() < test["time"].min()


@given(st.integers(0, 99))
def test_leave_last_out_holds_out_each_users_two_latest(seed):
    frame = log(seed)
    train, valid, test = (
        p.groupby("user")["time"].max() for p in split_rows(frame, SCHEMA, "last")
    )
    sizes = frame.groupby("user").size()
    assert list(test.index) == list(valid.index) == list(sizes.index[sizes >= 3])
    assert (train[test.index] <= valid).all()
    assert (valid <= test).all()


def test_dates_sort_as_dates():
    frame = log(0)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["time"], unit="D")
    expected = split_rows(frame, SCHEMA, "time").test.index
    for column in (dates, dates.astype(str), dates.dt.strftime("%d/%m/%Y")):
        assert split_rows(frame.assign(time=column), SCHEMA, "time").test.index.equals(expected)


def coin_flips(n_rows, n_values, seed=0):
    rng = np.random.default_rng(seed)
    columns = {name: rng.integers(n_values, size=n_rows).astype(str) for name in ("a", "b")}
    return pd.DataFrame({name: "v" + pd.Series(cells) for name, cells in columns.items()}).assign(
        y=rng.integers(2, size=n_rows)
    )


def shared_rows(frame, how="random", **roles):
    """How many test rows have a twin in training."""
    data = Dataset.from_table(frame, **roles)
    train, _, test = (
        set(zip(p["a"], p["b"], strict=True)) for p in split_rows(data.frame, data.schema, how)
    )
    return len(train & test)


@pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
@pytest.mark.parametrize("roles", [{"label": "y"}, {"rating": "y", "user": "a", "item": "b"}])
@pytest.mark.parametrize("n_values", [40, 300])
def test_copies_of_an_event_stay_on_one_side(roles, n_values):
    once = coin_flips(1500, n_values)
    twice = pd.concat([once, once])
    assert shared_rows(twice, **roles) == 0
    assert shared_rows(twice.assign(row=[f"e{n}" for n in range(3000)]), **roles) == 0
    assert shared_rows(pd.concat([once.drop_duplicates(["a", "b"]).head(150)] * 20), **roles) == 0


def test_a_few_copies_among_many_rows_stay_together():
    once = coin_flips(3000, 1000)
    assert shared_rows(pd.concat([once, once.head(150)]), label="y") == 0


def test_copies_among_pairs_that_never_repeat_otherwise():
    once = coin_flips(3000, 100).drop_duplicates(["a", "b"])
    assert shared_rows(pd.concat([once, once.head(100)]), label="y") == 0


def test_models_that_read_other_fields_share_a_split():
    frame = pd.concat([coin_flips(500, 300)] * 2, ignore_index=True).assign(c=lambda f: f.index / 7)
    roles = {"label": "y", "user": "a", "item": "b", "progress": False}
    mf, fm = (Recommender(name, epochs=1).fit(frame, **roles).split for name in ("mf", "fm"))
    assert mf.test.index.equals(fm.test.index)


def test_copied_coin_flips_cannot_be_predicted():
    once = coin_flips(1500, 300)
    model = Recommender("fm", learning_rate=0.03, l2=0, epochs=15, patience=None)
    assert model.fit(pd.concat([once, once]), label="y", progress=False).evaluate()["auc"] < 0.65


def test_rows_that_repeat_by_chance_split_at_random():
    frame = coin_flips(2000, 5)
    assert shared_rows(frame, label="y") == 25
    assert shared_rows(frame.assign(country=frame["a"] < "v2"), label="y") == 25


def test_leave_last_out_keeps_copies_together():
    once = coin_flips(1500, 100).drop_duplicates(["a", "b"]).assign(t=lambda f: f.index)
    roles = {"label": "y", "user": "a", "item": "b", "time": "t"}
    data = Dataset.from_table(pd.concat([once, once]), **roles)
    _, valid, test = split_rows(data.frame, data.schema, "last")
    assert set(test.index.value_counts()) == {2}
    assert not set(valid.index) & set(test.index)


def test_three_days_are_enough_to_split_by():
    parts = split_rows(log(0).assign(time=lambda f: f["time"] % 3), SCHEMA, "time")
    assert [set(part["time"]) for part in parts] == [{0}, {1}, {2}]


def test_given_parts_are_used_as_they_are():
    assert [len(p) for p in split_rows(DISTINCT, SCHEMA, test=log(1, 7))] == [180, 20, 7]
    assert [len(p) for p in split_rows(log(0), SCHEMA, valid=log(1, 7))] == [200, 7, 0]


@pytest.mark.parametrize(("frame", "how"), [(log(0, 2), "random"), (log(0).assign(time=1), "time")])
def test_too_little_to_split(frame, how):
    with pytest.raises(InputError, match="too few"):
        split_rows(frame, SCHEMA, how)
