"""A saved model reads later tables as it read its training table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from recsys_scratch import DataWarning, InputError, Recommender
from tests.tables import shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
PRICES = np.random.default_rng(0).integers(100, 5000, size=600)


@pytest.fixture
def reloaded(tmp_path):
    def reloaded(table, name="lr", **roles):
        model = Recommender(name, epochs=2).fit(table, progress=False, **{"label": "y"} | roles)
        model.save(tmp_path / "model")
        return Recommender.load(tmp_path / "model")

    return reloaded


def priced(spell):
    return pd.DataFrame({"price": [spell(price) for price in PRICES], "y": PRICES > 2500})


def asked(*cells):
    return pd.DataFrame({"price": cells})


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("spell", "reading", "meant"),
    [
        (lambda price: str(price + 0.5), {}, 4.5),
        (lambda price: german(price + 0.5), {}, 4500),
        (german, {"decimal": ","}, 4500),
    ],
)
def test_the_training_files_decimal_mark_holds(reloaded, spell, reading, meant):
    model = reloaded(priced(spell), **reading)
    assert_allclose(model.predict(asked("4.500")), model.predict(asked(meant)))
    assert model.predict(asked(4.5)) != model.predict(asked(4500))


@pytest.mark.parametrize("cells", [["4.500"], ["4.000"], ["4,500"], ["12,5", "4,500"]])
def test_an_ambiguous_number_is_refused_until_the_mark_is_given(reloaded, cells):
    model = reloaded(priced(str))
    with pytest.raises(InputError, match=r"column 'price', row .* --decimal"):
        model.predict(asked(*cells))
    assert_allclose(model.predict(asked("4.500"), decimal=","), model.predict(asked(4500)))


def test_another_files_mark_is_read_unless_the_two_disagree_on_a_cell(reloaded):
    model = reloaded(priced(lambda price: str(price + 0.5)))
    assert_allclose(model.predict(asked("120,5")), model.predict(asked(120.5)))
    with pytest.raises(InputError, match=r"row 1 holds '2,125'"):
        model.predict(asked("120,5", "2,125"))


def test_categories_match_in_any_case_or_spacing_and_ids_do_not(reloaded):
    frame = pd.DataFrame({"colour": ["Dark Red", "Blue"] * 50, "sale": [True, False] * 50})
    frame = frame.assign(user=["ann", "bo"] * 50, tags=["Tea|Jam", "Pie"] * 50, y=[1, 0] * 50)
    model, row = reloaded(frame, user="user"), frame.head(1)
    for cells in ({"colour": "dark\u00a0red"}, {"sale": "TRUE"}, {"tags": "jam, TEA"}):
        assert_allclose(model.predict(row.assign(**cells)), model.predict(row))
    with pytest.warns(DataWarning, match="1 in 'user', such as 'ANN'"):
        assert model.predict(row.assign(user="ANN")) != model.predict(row)


def dated():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(shop()["time"], "D")
    return shop()[["user", "item"]].assign(y=shop()["click"], time=days)


def test_the_training_files_date_order_holds(reloaded):
    frame = dated()
    spelled = frame.assign(time=frame["time"].dt.strftime("%d/%m/%Y"))
    model = reloaded(spelled, "din", user="user", item="item")
    early = frame["time"].dt.day <= 12
    assert_allclose(model.predict(spelled[early]), model.predict(frame[early]), atol=1e-6)
    american = frame.assign(time=frame["time"].dt.strftime("%m/%d/%Y"))
    with pytest.raises(InputError, match="--date-format"):
        model.predict(american)
    assert_allclose(model.predict(american, date_format="mdy"), model.predict(frame), atol=1e-6)


def test_times_in_another_unit_are_refused(reloaded):
    frame = dated()
    model, seconds = reloaded(frame, "din", user="user", item="item"), frame["time"].dt.as_unit("s")
    seconds, compact = seconds.astype(int), frame["time"].dt.strftime("%Y%m%d")
    for times in (1000 * seconds, compact):
        with pytest.raises(InputError, match=r"column 'time', row 0 .* same unit"):
            model.predict(frame.assign(time=times))
    expected = model.predict(frame)
    assert_allclose(model.predict(frame.assign(time=seconds)), expected, atol=1e-6)
    assert_allclose(
        model.predict(frame.assign(time=compact), date_format="%Y%m%d"), expected, atol=1e-6
    )


def test_a_files_layout_is_remembered(reloaded, tmp_path):
    frame = dated().drop(columns="time")
    frame.to_csv(path := tmp_path / "log.txt", sep=" ", header=False, index=False)
    model = reloaded(path, separator="space", columns="user,item,y")
    assert_allclose(model.predict(path), model.predict(frame), atol=1e-6)
