"""Each speed trick against the plain NumPy that its docstring names."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch.nn import fast
from recsys_scratch.nn.activations import sigmoid

INTEGERS, FLOATS = [np.int32, np.int64], [np.float32, np.float64]
any_dtype = pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
widths, orders = st.integers(1, 6), st.sampled_from("CF")


def numbers(dtype, shape):
    """Of either sign, and in eighths if they are floats, so that any order of adding is exact."""
    whole = arrays(dtype, shape, elements=st.integers(-999, 999), fill=st.nothing())
    return whole.map(lambda array: array / 8) if dtype in FLOATS else whole


def test_every_trick_is_tested():
    tricks = [
        name for name, _ in inspect.getmembers(fast, inspect.isfunction) if name != "lru_cache"
    ]
    tests = " ".join(globals())
    assert [name for name in tricks if f"test_{name}_" not in tests] == []


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize(
    "id_range",
    [(0, 63), (64 * 40, 2**31 - 1), (2**31 - 4, 2**31 - 1)],
    ids=["marks", "sorts", "top"],
)
@given(data=st.data())
def test_unique_is_np_unique(id_range, dtype, data):
    pool = data.draw(st.lists(st.integers(*id_range), min_size=1, max_size=8))
    ids = np.array(data.draw(st.lists(st.sampled_from(pool), max_size=40)), dtype)
    for found, plain in zip(fast.unique(ids), np.unique(ids, return_inverse=True), strict=True):
        assert_array_equal(found, plain.astype(np.intp), strict=True)


@any_dtype
@given(
    arrays(np.intp, array_shapes(max_dims=2, min_side=0), elements=st.integers(0, 4)),
    widths,
    orders,
    st.data(),
)
def test_sum_by_row_is_add_at(dtype, rows, width, order, data):
    values = data.draw(numbers(dtype, (*rows.shape, width))).copy(order)
    plain = np.zeros((6, width), dtype)
    np.add.at(plain, rows, values)
    assert_array_equal(fast.sum_by_row(values, rows, 6), plain, strict=True)


@any_dtype
@given(array_shapes(min_dims=3, max_dims=3, min_side=0), orders, st.data())
def test_sum_slots_is_a_sum(dtype, shape, order, data):
    e = data.draw(numbers(dtype, shape)).copy(order)
    assert_array_equal(fast.sum_slots(e), e.sum(axis=1, dtype=dtype), strict=True)


@any_dtype
@given(st.lists(st.integers(0, 7), unique=True), widths, st.data())
def test_put_rows_is_assignment(dtype, rows, width, data):
    table, values = (data.draw(numbers(dtype, (n, width))) for n in (8, len(rows)))
    plain = table.copy()
    plain[rows] = values
    fast.put_rows(table, np.array(rows, np.intp), values)
    assert_array_equal(table, plain, strict=True)


@any_dtype
@given(shape=array_shapes(), scale=st.sampled_from([1, 100]), data=st.data())
def test_expit_is_the_sigmoid_even_where_exp_overflows(dtype, shape, scale, data):
    x = scale * data.draw(numbers(dtype, shape))
    y, (plain, _) = fast.expit(x), sigmoid(x)
    precision = np.finfo(plain.dtype)
    assert y.dtype == plain.dtype
    assert_allclose(y, plain, rtol=16 * precision.eps, atol=precision.tiny)


@any_dtype
@given(array_shapes())
def test_aligned_zeros_are_zeros_on_a_cache_line(dtype, shape):
    zeros = fast.aligned_zeros(shape, dtype)
    assert_array_equal(zeros, np.zeros(shape, dtype), strict=True)
    assert zeros.ctypes.data % 64 == 0
    assert zeros.flags.c_contiguous and zeros.flags.writeable


@pytest.mark.parametrize("dtype", FLOATS)
@given(data=st.data())
def test_flush_subnormals_zeroes_them_and_keeps_what_matters(dtype, data):
    tiny = np.finfo(dtype).tiny
    drawn = data.draw(arrays(dtype, st.integers(0, 20)))  # with NaN and infinities
    before = np.append(drawn, np.array([tiny / 2, -tiny / 2, 1e-28, -1e-28], dtype))
    after = before.copy()
    fast.flush_subnormals(after)
    assert not after[np.abs(before) < tiny].any()
    kept = ~(np.abs(before) < 1e-29)
    assert_array_equal(after[kept], before[kept])


@pytest.mark.parametrize("dtype", INTEGERS)
@given(data=st.data())
def test_flush_subnormals_leaves_integers_alone(dtype, data):
    before = data.draw(numbers(dtype, 9))
    fast.flush_subnormals(after := before.copy())
    assert_array_equal(after, before, strict=True)


def test_invert_positive_definite_is_inv():
    root = np.random.default_rng(0).normal(size=(700, 601))
    A = root.T @ root + np.eye(601)
    np.testing.assert_allclose(fast.invert_positive_definite(A), np.linalg.inv(A), atol=1e-12)


@pytest.mark.parametrize("length", [1, 4, 9])
def test_solve_updated_is_solve(length):
    rng = np.random.default_rng(length)
    U, root = rng.normal(size=(3, length, 5)), rng.normal(size=(9, 5))
    plain = [np.linalg.solve(root.T @ root + u.T @ u, u.sum(axis=0)) for u in U]
    np.testing.assert_allclose(fast.solve_updated(root.T @ root, U), plain)
