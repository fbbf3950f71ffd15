"""Index arithmetic where NumPy's own integers have 32 bits, as in a browser.

There a product of two indices wraps round in silence. The `narrow` fixture imitates that on any
machine, as far as it can: an array's own methods are out of its reach.
"""

import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from recsys_scratch import DataWarning, Recommender, metrics
from recsys_scratch.data.batching import grouped_parts
from recsys_scratch.data.features import RaggedArray
from recsys_scratch.data.histories import Events
from recsys_scratch.data.interactions import Interactions
from recsys_scratch.models.wide_deep import Wide
from recsys_scratch.nn.batch import Batch, Layout
from recsys_scratch.nn.matrix import SparseMatrix
from recsys_scratch.tasks import baselines
from tests.tables import fit

N = 70_000  # its square is above 2³²


def narrowed(result):
    if isinstance(result, tuple):
        return tuple(map(narrowed, result))
    return result.astype(np.int32) if result.dtype == np.int64 else result


class NarrowNumPy:
    """NumPy, with int32 from the functions that make indices and counts."""

    intp = np.int32

    def __getattr__(self, name):
        found = getattr(np, name)
        if name in ("argsort", "flatnonzero", "lexsort", "nonzero"):
            return lambda *args, **kwargs: narrowed(found(*args, **kwargs))
        return found

    def arange(self, *args, dtype=None):
        return np.arange(*args, dtype=dtype) if dtype else narrowed(np.arange(*args))

    def bincount(self, x, *args, **kwargs):
        assert x.dtype != np.uint32, "It can't be cast to a 32-bit intp."
        return narrowed(np.bincount(x, *args, **kwargs))

    def unique(self, *args, **kwargs):
        found = np.unique(*args, **kwargs)
        return (found[0], *narrowed(found[1:])) if isinstance(found, tuple) else found


@pytest.fixture(autouse=True)
def narrow(monkeypatch):
    for name, module in list(sys.modules.items()):
        if name.startswith("recsys_scratch.") and vars(module).get("np") is np:
            monkeypatch.setattr(module, "np", NarrowNumPy())


def int32(*values):
    return np.array(values, np.int32)


def test_gauc_with_many_users():
    sizes = np.where(np.arange(N) < N / 2, 2, 3)  # with equal sizes, misplaced users would cancel
    users, y = np.arange(N).repeat(sizes), np.zeros(sizes.sum())
    y[sizes.cumsum() - 1] = 1
    scores = np.where(users < N / 2, y, -y)  # right for the users with two rows, wrong for the rest
    assert metrics.gauc(y, scores, users) == pytest.approx(2 / 5)


@pytest.mark.parametrize("size", [1, 2])
def test_many_groups_are_dealt_evenly(size):
    parts = grouped_parts(np.arange(N, dtype=np.int32), size)
    assert_array_equal(parts, np.arange(N).reshape(-1, size))


def test_the_full_catalogue_counts_each_item_once():
    users, items = np.random.default_rng(0).integers(100, size=(2, 2000))
    model = Recommender("mf", epochs=1)  # on more items than the first round holds
    model.fit(
        pd.DataFrame({"user": users, "item": items}), user="user", item="item", progress=False
    )
    full, sampled = model.evaluate(), model.evaluate(sampled=100)
    assert dict(full) == pytest.approx(dict(sampled))


def test_item_knn_is_left_out_for_a_user_with_very_many_items(monkeypatch):
    model = fit("mf", "ranking", epochs=1)
    many = np.zeros(50_000, np.int32)  # its length squared would wrap to a negative number
    monkeypatch.setattr(Interactions, "pairs", lambda self: (many, many))
    with pytest.warns(DataWarning, match="too large"):
        found = baselines.fit_baselines(model.fitted.task, model.rows.train, model.rows.valid)
    assert list(found) == ["popularity"]


def test_interactions_of_many_users_and_items():
    users, items = int32(0, N - 1, N - 1), int32(5, 0, N - 1)
    seen, last = Interactions.of(users, items, N), int32(N - 1)
    assert_array_equal(seen.pairs(), [users, items])
    assert seen.contains(users, int32(5, 1, N - 1)).tolist() == [True, False, True]
    assert seen.items_of(last[0]).tolist() == seen.of_users(last)[1].tolist() == [0, N - 1]
    rng = np.random.default_rng(0)
    assert_array_equal(np.sort(seen.sample_distinct_unseen(last, N - 2, rng)[0]), range(1, N - 1))
    drawn = seen.sample_unseen(last, 1000, rng)
    assert 0 < drawn.min() < N / 10 < 0.9 * N < drawn.max() < N - 1


def test_histories_of_many_users_and_times():
    users = np.arange(N, dtype=np.int32)
    events = Events.of(users, 1.0 * users, users + 1, 0 * users)
    ids, _ = events.before(users, users + 0.5, 3).padded()
    assert_array_equal(ids, users[:, None] + 1)


def test_a_ragged_array_from_a_64_bit_file():
    ragged = RaggedArray(*(np.array(part, np.int64) for part in ([7, 8, 9], [0, 1], [1, 2])))
    assert ragged.take(int32(1, 0)).padded()[0].tolist() == [[8, 9], [7, 0]]


def test_a_rating_matrix_of_many_rows_and_columns():
    matrix = SparseMatrix(N)
    matrix.fill(int32(N - 1, 0, N - 1), int32(N - 1, 3, 3), np.array([1.0, 2, 3]))
    block, columns = matrix.dense(int32(0, N - 1))
    assert (block.tolist(), columns.tolist()) == ([[2, 0], [3, 1]], [3, N - 1])


def test_crosses_of_many_values():
    layout = Layout((N, N))
    wide = Wide(layout, np.random.default_rng(0), (("0", "1"),))
    assert wide.cross_keys(Batch(int32([N, 2 * N]))).tolist() == [[N * layout.n_rows + 2 * N]]
