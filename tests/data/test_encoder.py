import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch import DataWarning, InputError
from recsys_scratch.data import Encoder, Field, Schema
from recsys_scratch.data.coders import Quantiles
from recsys_scratch.errors import counting_unknowns
from recsys_scratch.nn.embedding import Embedding
from recsys_scratch.nn.pooling import Pool


def encoder_for(values, kind="categorical", min_count=1):
    frame = pd.DataFrame({"a": values})
    return Encoder.fit(frame, Schema((Field("a", kind),)), min_count)


def encode(encoder, values):
    return encoder.transform(pd.DataFrame({"a": values})).batch()


def test_ids_that_only_look_alike_stay_apart():
    ids = ["007", "7", "NA", "12345678901234567890"]
    assert sorted(encoder_for(ids).coders[0].values) == sorted(ids)


@pytest.mark.parametrize("spelling", [[42], ["42"], [" 42 "], ["42.0"], [42.0, None], [42, "x"]])
def test_one_id_in_any_spelling(spelling):
    assert encode(encoder_for([7, 42]), spelling).ids[0, 0] == 2


@given(st.lists(st.text("abc7", max_size=2) | st.none(), min_size=1), st.integers(1, 3))
def test_a_value_has_its_own_row_exactly_when_it_is_common_enough(values, min_count):
    encoder = encoder_for(values, min_count=min_count)
    names = encoder.row_names()[encode(encoder, values).ids[:, 0]].get_level_values("value")
    assert list(names) == [v if v and values.count(v) >= min_count else "(unknown)" for v in values]


def test_unseen_values_are_counted_in_a_warning():
    with (
        pytest.warns(DataWarning, match="2 in 'a', such as 'y', 'z'") as caught,
        counting_unknowns() as counts,
    ):
        encoder_for(["x"]).transform(pd.DataFrame({"a": ["x", "y", "z", None]}), counts)
    assert caught[0].filename == __file__


def test_lists_pool_to_their_mean_and_an_empty_cell_to_zero():
    encoder = encoder_for(["a|b", "c"], "multi")
    batch = encode(encoder, ["b| a|a", "", None, ["c"], ["a", "b"]])
    embedding = Embedding(encoder.layout, 3, np.random.default_rng(0), std=1)
    pooled, _ = Pool().forward(embedding.forward(batch)[0], batch)
    a, b, c = embedding.table.value[2:]
    assert_allclose(pooled[:, 0], [(a + b) / 2, 0 * a, 0 * a, c, (a + b) / 2], atol=1e-6)


def test_an_overlong_list_is_refused():
    with pytest.raises(InputError, match=r"row 1 .* at most 256"):
        encoder_for(["a", "|".join(map(str, range(300)))], "multi")


@given(st.lists(st.floats(-1e12, 1e12, width=64).map(lambda x: round(x, 6)), min_size=1))
def test_any_numbers_become_moderate_and_keep_their_order(values):
    values = sorted(values)
    x = encode(encoder_for(values, "numeric"), values).x[:, 0]
    assert np.abs(x).max() <= len(values) ** 0.5 + 1e-3
    assert (np.diff(x) >= 0).all()


def test_a_missing_number_has_a_row_of_its_own():
    batch = encode(encoder_for([1.0, 2.0, 3.0], "numeric"), ["2", "n/a", None])
    assert batch.ids[:, 0].tolist() == [2, 1, 1]
    assert_allclose(batch.x[:, 0], [0, 1, 1], atol=1e-7)


def test_decimal_commas_are_read_unless_they_could_be_thousands():
    encoder = encoder_for([1.0, 2.0, 3.0], "numeric")
    for spelled in (
        ["1,5", "2,125", "1.200,5"],
        ["1.5", "2.125", "1,200.5"],
        ["1,5", "2,125", "1 200,5"],
    ):
        assert_array_equal(encode(encoder, spelled).x, encode(encoder, [1.5, 2.125, 1200.5]).x)
    for unclear in (["1,500", "2"], ["1,5", "1.500"], ["inf"], ["950", "1.200"], ["12,5", "4,500"]):
        with pytest.raises(InputError, match="column 'a', row"):
            encode(encoder, unclear)


def test_columns_are_found_by_name():
    frame = pd.DataFrame({"a": ["x", "y"], "b": ["y", "x"]})
    encoder = Encoder.fit(frame, Schema((Field("a"), Field("b"))), 1)
    shuffled = frame[["b", "a"]].rename(columns={"a": " A"}).assign(extra=1)
    assert_array_equal(encoder.transform(shuffled).ids, encoder.transform(frame).ids)
    with pytest.raises(InputError, match="no column of the table called 'a'"):
        encoder.transform(frame[["b"]])


def test_the_ith_of_n_quantiles_becomes_i_minus_1_over_n_minus_1():
    coder = Quantiles.fit(pd.Series(10.0 ** np.arange(10)), 5)
    assert (4 * coder.scaled(10.0 ** np.arange(10))).tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    assert coder.scaled(np.array([-1e30, 1e30])).tolist() == [0, 1]


@given(st.lists(st.floats(-1e12, 1e12) | st.just(np.nan), min_size=1), st.integers(2, 200))
def test_quantiles_keep_the_order_within_0_and_1(values, n):
    column = pd.Series(values).sort_values()
    rows, x = Quantiles.fit(column, n).encode(column)
    assert rows.tolist() == column.notna().tolist()
    assert (np.diff([0, *x, 1]) >= 0).all()


def test_a_number_keeps_its_quantile_when_its_last_digit_changes():
    values = np.array([-2.3, 0.1, 0.7, 1.9])
    coder = Quantiles.fit(pd.Series(values), 4)
    assert coder.scaled(np.nextafter(values, np.inf)).tolist() == [0, 1 / 3, 2 / 3, 1]
