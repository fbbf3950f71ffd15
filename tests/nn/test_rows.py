import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch.nn.fast import sum_by_row
from recsys_scratch.nn.parameter import Parameter
from recsys_scratch.nn.rows import Lookup, RowGrad
from recsys_scratch.nn.sequences import PackedSequence

ids = arrays(np.int64, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 9))


@given(ids, st.sampled_from([0, 2**31 - 10]))
def test_lookup_finds_what_unique_finds(ids, offset):
    lookup = Lookup(ids + offset)
    rows, counts = np.unique(ids + offset, return_counts=True)
    assert_array_equal(lookup.rows, rows)
    assert_array_equal(lookup.counts, counts)
    assert_array_equal(lookup.rows[lookup.positions], ids + offset)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=6))
def test_a_packed_sum_is_a_sum_by_row(lengths):
    packed = PackedSequence(np.array(lengths))
    values = np.random.default_rng(0).normal(size=(sum(lengths), 3))
    assert_allclose(packed.sum(values), sum_by_row(values, packed.rows, len(lengths)))


def test_a_table_used_twice_collects_both_shares_and_stays_sparse():
    table = Parameter(np.zeros((4, 1)))
    table.add_grad(RowGrad(np.array([1, 2]), np.array([[1.0], [2.0]])))
    table.add_grad(RowGrad(np.array([2, 3]), np.array([[10.0], [20.0]])))
    assert table.grad.rows.tolist() == [1, 2, 3]
    table.add_grad(np.full((4, 1), 100.0))
    assert table.dense_grad().ravel().tolist() == [100, 101, 112, 120]
