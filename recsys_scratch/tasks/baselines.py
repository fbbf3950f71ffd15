"""Simple predictors that a model has to beat. Each picks its own setting on validation rows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.catalogue import Catalogue
from ..data.examples import Examples
from ..data.interactions import Interactions
from ..errors import warn
from ..metrics import as_loss
from ..nn.types import Array, Ids
from .base import Task
from .prediction import Click, RowTask
from .ranking import Ranking

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SHRINKAGES = (0.5, 1, 2, 4, 8, 16, 64)
NEIGHBOURS = (25, 100, 400)
KNN_MAX_ITEMS = 200_000
KNN_MAX_PAIRS = 2e9  # the sum over users of their item count squared


class Mean:
    """The training mean, for every row."""

    def __init__(self, train: Examples) -> None:
        self.mean = train.y.mean()

    def __call__(self, rows: Examples) -> Array:
        return np.full(len(rows), self.mean)


class Biases:
    """A constant plus one number for the item and one for the user, each shrunk toward zero."""

    def __init__(
        self, train: Examples, task: RowTask, shrinkage: float, with_users: bool = True
    ) -> None:
        self.task, y = task, task.labels(train.y)
        # Place 0 is for ids that training lacks, and stays zero.
        self.item_bias = np.zeros(train.items.max() + 2)
        self.user_bias = np.zeros(train.users.max() + 2)
        sides = [(self.item_bias, train.items + 1), (self.user_bias, train.users + 1)]
        z, logistic = np.full(len(train), task.base_logit), isinstance(task, Click)
        for _ in range(12):
            for bias, ids in sides[: 1 + with_users]:
                # One Newton step on each bias, with the other side held still.
                fitted = task.link(z) if logistic else z
                curvature = fitted * (1 - fitted) if logistic else None
                gradient = np.bincount(ids, fitted - y) + shrinkage * bias
                step = (gradient / (np.bincount(ids, curvature) + shrinkage)).clip(-1, 1)
                step[0] = 0
                bias -= step
                z -= step[ids]

    def __call__(self, rows: Examples) -> Array:
        z = np.full(len(rows), self.task.base_logit)
        for bias, ids in ((self.item_bias, rows.items + 1), (self.user_bias, rows.users + 1)):
            z += bias[np.where(ids < len(bias), ids, 0)]  # eq. 1.12
        return self.task.link(z)


class Popularity:
    """Ranks items by their number of training rows, the same for everyone."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.counts = catalogue.popularity

    def __call__(self, rows: Examples, items: Ids) -> Array:
        return self.counts[items] + np.zeros((len(rows), 1))


class OwnItems:
    """Ranks a user's own items first, the most often chosen at the top; then the popular ones."""

    def __init__(self, train: Examples, catalogue: Catalogue) -> None:
        from scipy.sparse import csr_array

        shape = train.users.max() + 2, catalogue.n_items  # the last row is empty, for new users
        self.counts = csr_array((np.ones(len(train)), (train.users, train.items)), shape)
        self.ties = catalogue.popularity / (catalogue.popularity.max() + 1)

    def __call__(self, rows: Examples, items: Ids) -> Array:
        counts = self.counts[rows.users.clip(max=self.counts.shape[0] - 1)]
        own = _entries(counts, items) if items.ndim == 2 else counts[:, items].toarray()
        return own + self.ties[items]


class ItemKNN:
    """Scores an item by its summed similarity to the user's items, among its nearest neighbours."""

    def __init__(self, pairs: Interactions, neighbours: Ids, similarity: Array) -> None:
        from scipy.sparse import csr_array

        n_items, k = neighbours.shape
        self.interactions = _matrix(pairs)
        targets = np.arange(n_items).repeat(k)
        weights = csr_array((similarity.ravel(), (targets, neighbours.ravel())), (n_items,) * 2)
        weights.eliminate_zeros()
        self.of_candidate, self.weights = weights, weights.T.tocsr()
        self.asked, self.asked_weights = np.arange(n_items), self.weights

    def __call__(self, rows: Examples, items: Ids) -> Array:
        n_users = self.interactions.shape[0]  # the last row is empty, for new users
        own = self.interactions[rows.users.clip(max=n_users - 1)]
        if items.ndim == 2:
            return _entries(own @ self.weights, items)  # eq. 1.13
        if not np.array_equal(items, self.asked):  # a ranking asks for the same items many times
            self.asked, self.asked_weights = items, self.of_candidate[items].T.tocsr()
        return (own @ self.asked_weights).toarray()


def _entries(matrix: "csr_array", columns: Ids) -> Array:
    """Of each row, the entries in its own columns.  (R, C) -> (R, C)"""
    if matrix.shape[0] * matrix.shape[1] < 30 * (matrix.nnz + columns.size):
        return np.take_along_axis(matrix.toarray(), columns, axis=1)
    if columns.shape[1] > 1:
        matrix.sort_indices()
    rows = np.arange(len(columns)).repeat(columns.shape[1])
    return np.asarray(matrix[rows, columns.ravel()]).reshape(columns.shape)


def _matrix(pairs: Interactions) -> "csr_array":
    from scipy.sparse import csr_array  # slow to import, and only item-kNN needs it

    users, items = pairs.pairs()
    ones = np.ones(len(users), np.float32)
    return csr_array((ones, (users, items)), shape=(users.max() + 2, pairs.n_items))


def nearest_items(pairs: Interactions, k: int, shrinkage: float = 10) -> tuple[Ids, Array]:
    """Each item's k most similar others, best first, and their similarities.  -> (items, k) twice

    Similarity is the cosine of two items' sets of users, shrunk where those sets are small.
    """
    interactions = _matrix(pairs)
    by_item, norms, k = (
        interactions.T.tocsr(),
        np.sqrt(interactions.sum(axis=0)),
        min(k, pairs.n_items),
    )
    neighbours, similarities = [], []
    for start in range(0, pairs.n_items, 256):
        block = np.arange(start, min(start + 256, pairs.n_items))
        shared = by_item[block] @ interactions  # only the pairs that have a user in common
        lengths = np.diff(shared.indptr)
        filled = np.arange(max(k, lengths.max())) < lengths[:, None]
        others, counts = np.zeros(filled.shape, np.int32), np.zeros(filled.shape, np.float32)
        others[filled], counts[filled] = shared.indices, shared.data
        cosine = counts / (norms[block, None] * norms[others] + shrinkage)  # eq. 1.1
        cosine[others == block[:, None]] = 0
        top = np.argpartition(-cosine, k - 1, axis=1)[:, :k]
        order = np.argsort(-np.take_along_axis(cosine, top, axis=1), axis=1, kind="stable")
        top = np.take_along_axis(top, order, axis=1)
        neighbours.append(np.take_along_axis(others, top, axis=1))
        similarities.append(np.take_along_axis(cosine, top, axis=1))
    return np.vstack(neighbours), np.vstack(similarities)


def fit_baselines(task: Task, train: Examples, valid: Examples) -> dict[str, Any]:
    """The baselines that suit the task and the columns, as scorers for the task's tests.

    Without validation rows, those that have a setting to choose are left out.
    """
    measure = task.validation(valid, by_product=True).measure

    def best(candidates: Iterable[Any]) -> Any:
        return min(candidates, key=lambda c: as_loss(task.monitor, measure(c)[task.monitor]))

    baselines: dict[str, Any] = {}
    if isinstance(task, RowTask):
        baselines["mean"] = Mean(train)
        if train.items.max() >= 0 and len(valid):
            baselines["item bias"] = best(Biases(train, task, s, False) for s in SHRINKAGES)
            baselines["user + item bias"] = best(Biases(train, task, s) for s in SHRINKAGES)
    elif isinstance(task, Ranking):
        baselines["popularity"] = Popularity(task.catalogue)
        if task.repeats:
            baselines["own items"] = OwnItems(train, task.catalogue)
        pairs = task.catalogue.trained
        n_pairs = np.square(np.bincount(pairs.pairs()[0]), dtype=np.int64).sum()
        if pairs.n_items > KNN_MAX_ITEMS or n_pairs > KNN_MAX_PAIRS:
            warn("The log is too large for the item-kNN baseline, which is left out.")
        elif len(valid):
            near, similar = nearest_items(pairs, max(NEIGHBOURS))
            candidates = (ItemKNN(pairs, near[:, :k], similar[:, :k]) for k in NEIGHBOURS)
            baselines["item-kNN"] = best(candidates)
    return baselines
