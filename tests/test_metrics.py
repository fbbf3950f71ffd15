import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsys_scratch import InputError, metrics

scored_rows = st.lists(
    st.tuples(st.integers(0, 1), st.sampled_from([0.1, 0.3, 0.5, 0.9]), st.sampled_from("abc")),
    max_size=30,
).map(lambda rows: [np.array(c) for c in zip(*rows, (0, 0.2, "a"), (1, 0.4, "a"), strict=True)])


@pytest.fixture(scope="module")
def sklearn():
    return pytest.importorskip("sklearn.metrics")


@given(scored_rows)
def test_against_scikit_learn(sklearn, rows):
    y, p, users = rows
    assert metrics.auc(y, p) == pytest.approx(sklearn.roc_auc_score(y, p))
    assert metrics.log_loss(y, p) == pytest.approx(sklearn.log_loss(y, p))
    assert metrics.rmse(y, p) == pytest.approx(sklearn.root_mean_squared_error(y, p))
    assert metrics.mae(y, p) == pytest.approx(sklearn.mean_absolute_error(y, p))
    mixed = [users == user for user in "abc" if len(set(y[users == user])) == 2]
    each = [sklearn.roc_auc_score(y[own], p[own]) for own in mixed]
    assert metrics.gauc(y, p, users) == pytest.approx(
        np.average(each, weights=np.sum(mixed, axis=1))
    )


def test_ranking_metrics_against_scikit_learn(sklearn):
    scores = np.random.default_rng(0).random((200, 30))
    ranks, first = metrics.rank_among(scores[:, 0], scores[:, 1:]), np.zeros(200, int)
    hits = sklearn.top_k_accuracy_score(first, scores, k=10, labels=range(30))
    assert metrics.hit_rate(ranks) == pytest.approx(hits)
    assert metrics.ndcg(ranks) == pytest.approx(sklearn.ndcg_score(np.eye(30)[first], scores, k=10))


def test_gauc_weighs_users_by_their_rows():
    y, scores = [0, 1, 0, 0, 0, 1, 1, 1, 1], [1, 2, 5, 5, 5, 5, 5, 5, 9]
    assert metrics.gauc(y, scores, list("aabbbbbbc")) == 0.625


def test_one_class_has_no_auc():
    assert metrics.auc([1, 1], [0.2, 0.3]) is None


def test_constant_scores_never_flatter():
    assert metrics.auc([0, 1, 1], [3, 3, 3]) == 0.5
    assert metrics.hit_rate(metrics.rank_among(np.zeros(4), np.zeros((4, 99)))) == 0


@pytest.mark.parametrize("metric", [metrics.auc, metrics.log_loss, metrics.rmse, metrics.mae])
def test_nan_and_unequal_lengths_are_errors(metric):
    for scores in ([0.5, np.nan], [0.5], [[0.5], [0.5]]):
        with pytest.raises(InputError):
            metric([0, 1], scores)


def test_a_nan_rank_is_an_error():
    with pytest.raises(InputError, match="NaN"):
        metrics.rank_among([np.nan], [[1.0]])
