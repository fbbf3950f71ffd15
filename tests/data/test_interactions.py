import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from recsys_scratch.data.interactions import NO_ITEM, Interactions

N_ITEMS = 5
pair_sets = st.lists(st.tuples(st.integers(0, 3), st.integers(0, N_ITEMS - 1)), min_size=1)


@given(pair_sets)
def test_samples_are_exactly_the_unseen_items(pairs):
    pairs += [(2, item) for item in range(N_ITEMS)]  # user 2 has seen everything, user 4 nothing
    seen, rng = Interactions.of(*np.array(pairs).T, N_ITEMS), np.random.default_rng(0)
    many = seen.sample_unseen(np.arange(5), 200, rng)
    distinct = seen.sample_distinct_unseen(np.arange(5), N_ITEMS, rng)
    for user in range(5):
        unseen = [item for item in range(N_ITEMS) if (user, item) not in pairs]
        assert sorted(set(many[user])) == (unseen or [NO_ITEM])
        assert sorted(distinct[user][distinct[user] != NO_ITEM]) == unseen
        assert sorted([*seen.items_of(user), *unseen]) == list(range(N_ITEMS))


def test_samples_are_uniform():
    seen = Interactions.of(np.array([0, 1, 1]), np.array([4, 0, 2]), N_ITEMS)
    draws = seen.sample_unseen(np.array([1]), 30_000, np.random.default_rng(0))[0]
    np.testing.assert_allclose(np.bincount(draws) / 10_000, [0, 1, 0, 1, 1], atol=0.03)
