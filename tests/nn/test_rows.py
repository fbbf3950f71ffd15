import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch.nn.memory import aligned_zeros
from recsys_scratch.nn.parameter import Parameter
from recsys_scratch.nn.rows import Lookup, RowGrad, put_rows, sum_by_row
from recsys_scratch.nn.sequences import PackedSequence

ids = arrays(np.int64, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 9))
dtypes = st.sampled_from([np.float32, np.float64])


@given(ids, st.sampled_from([0, 2**31 - 10]))
def test_lookup_finds_what_unique_finds(ids, offset):
    lookup = Lookup(ids + offset)
    rows, counts = np.unique(ids + offset, return_counts=True)
    assert_array_equal(lookup.rows, rows)
    assert_array_equal(lookup.counts, counts)
    assert_array_equal(lookup.rows[lookup.positions], ids + offset)


@given(ids, st.integers(1, 5), dtypes)
def test_sum_by_row_is_add_at(ids, width, dtype):
    values = np.random.default_rng(0).normal(size=(width, *ids.shape[::-1])).astype(dtype).T
    expected = np.zeros((10, width), dtype)
    np.add.at(expected, ids, values)
    total = sum_by_row(values, ids, 10)
    assert total.dtype == dtype
    assert_allclose(total, expected, atol=1e-5)


@given(st.sets(st.integers(0, 9), min_size=1), st.integers(1, 5), dtypes)
def test_put_rows_is_assignment(rows, width, dtype):
    rows = np.array(sorted(rows))
    values = np.random.default_rng(0).normal(size=(len(rows), width)).astype(dtype)
    table = np.zeros((10, width), dtype)
    put_rows(table, rows, values)
    assert_array_equal(table, RowGrad(rows, values).dense(10))


@given(st.integers(0, 3000), st.sampled_from([1, 16, 500, 2**16]))
def test_blocks_hold_every_row_once(n_rows, width):
    grad = RowGrad(
        2 * np.arange(n_rows), np.broadcast_to(np.arange(n_rows)[:, None], (n_rows, width))
    )
    pairs = [
        (r, v) for rows, values in grad.blocks() for r, v in zip(rows, values[:, 0], strict=True)
    ]
    assert pairs == [(2 * n, n) for n in range(n_rows)]


@given(st.lists(st.integers(0, 5), min_size=1, max_size=6))
def test_totals_over_steps_are_sums_by_row(lengths):
    steps = PackedSequence(np.array(lengths))
    values = np.random.default_rng(0).normal(size=(sum(lengths), 3))
    assert_allclose(steps.totals(values), sum_by_row(values, steps.rows, len(lengths)))


@given(array_shapes(min_side=1), dtypes)
def test_aligned_zeros_begin_on_a_cache_line(shape, dtype):
    zeros = aligned_zeros(shape, dtype)
    assert (zeros.ctypes.data % 64, zeros.shape, zeros.dtype, zeros.any()) == (
        0,
        shape,
        dtype,
        False,
    )


def test_a_table_used_twice_collects_both_shares_and_stays_sparse():
    table = Parameter(np.zeros((4, 1)))
    table.add_grad(RowGrad(np.array([1, 2]), np.array([[1.0], [2.0]])))
    table.add_grad(RowGrad(np.array([2, 3]), np.array([[10.0], [20.0]])))
    assert table.grad.rows.tolist() == [1, 2, 3]
    table.add_grad(np.full((4, 1), 100.0))
    assert table.dense_grad().ravel().tolist() == [100, 101, 112, 120]
