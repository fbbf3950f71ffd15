"""Measures of quality. Each covers all the rows it is given; None means it is undefined there."""

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError
from .nn.types import Array, Ids

LOWER_IS_BETTER = {"logloss", "rmse", "mae"}


def as_loss(metric: str, value: float | None) -> float:
    """A metric's value, signed so that lower is better. Undefined is worst."""
    if value is None:
        return float("inf")
    return value if metric in LOWER_IS_BETTER else -value


def _checked(y: ArrayLike, scores: ArrayLike) -> tuple[Array, Array]:
    y, scores = np.asarray(y, np.float64), np.asarray(scores, np.float64)
    if y.shape != scores.shape or y.ndim != 1 or not len(y):
        raise InputError(f"Give one score for each target, not shapes {scores.shape}, {y.shape}.")
    _refuse_nan(y, scores)
    return y, scores


def _checked_labels(y: ArrayLike, scores: ArrayLike) -> tuple[Array, Array]:
    y, scores = _checked(y, scores)
    if ((y != 0) & (y != 1)).any():
        raise InputError("Labels must be 0 or 1.")
    return y, scores


def _refuse_nan(*arrays: Array) -> None:
    if any(np.isnan(array).any() for array in arrays):
        raise InputError("A score or a target is NaN, so no metric can be computed.")


def auc(y: ArrayLike, scores: ArrayLike) -> float | None:
    """The chance that a positive outscores a negative, with a tie counted as half."""
    return gauc(y, scores, np.zeros(np.shape(y), int))  # eq. 1.3


def gauc(y: ArrayLike, scores: ArrayLike, users: ArrayLike) -> float | None:
    """Each user's own AUC, weighted by their rows. Users with one class are left out."""
    y, scores = _checked_labels(y, scores)
    group = np.unique(users, return_inverse=True)[1]
    rows, positives = np.bincount(group), np.bincount(group, y)
    pairs = positives * (rows - positives)
    # eq. 1.4: a positive's rank counts the rows it beats. Take away its wins over other positives.
    wins = np.bincount(group, y * _ranks_within(group, scores)) - positives * (positives - 1) / 2
    mixed = pairs > 0
    if not mixed.any():
        return None
    return float(np.average(wins[mixed] / pairs[mixed], weights=rows[mixed]))  # eq. 1.5


def _ranks_within(group: Ids, scores: Array) -> Array:
    """How many other rows of its group each row outscores, with a tie counted as half."""
    level = np.unique(scores, return_inverse=True)[1]
    keys = group.astype(np.int64, copy=False) * len(scores) + level
    _, tie, tied = np.unique(keys, return_inverse=True, return_counts=True)
    rows = np.bincount(group)
    return (tied.cumsum() - (tied + 1) / 2)[tie] - (rows.cumsum() - rows)[group]


def log_loss(y: ArrayLike, probabilities: ArrayLike) -> float:
    """The mean of -log(the probability given to what happened)."""
    y, p = _checked_labels(y, probabilities)
    if ((p < 0) | (p > 1)).any():
        raise InputError("Log loss takes probabilities between 0 and 1, not logits.")
    return float(-np.log(np.where(y == 1, p, 1 - p).clip(1e-15)).mean())  # eq. 1.6


def rmse(y: ArrayLike, predictions: ArrayLike) -> float:
    y, predictions = _checked(y, predictions)
    return float(np.sqrt(np.square(predictions - y).mean()))  # eq. 1.7


def mae(y: ArrayLike, predictions: ArrayLike) -> float:
    y, predictions = _checked(y, predictions)
    return float(np.abs(predictions - y).mean())  # eq. 1.8


def rank_among(target_scores: ArrayLike, negative_scores: ArrayLike) -> Ids:
    """Each target's rank, from 1. It loses ties, so equal scores never flatter.  (R,), (R, C)"""
    targets, negatives = np.asarray(target_scores), np.asarray(negative_scores)
    _refuse_nan(targets, negatives)
    return 1 + (negatives >= targets[:, None]).sum(axis=1)  # eq. 1.9


def hit_rate(ranks: ArrayLike, k: int = 10) -> float:
    """HR@k: the fraction of targets ranked in the top k."""
    return float(np.mean(np.asarray(ranks) <= k))  # eq. 1.10


def ndcg(ranks: ArrayLike, k: int = 10) -> float:
    """NDCG@k with one target per list: a hit at rank r is worth 1 / log2(r + 1)."""
    ranks = np.asarray(ranks, np.float64)
    return float(np.mean((ranks <= k) / np.log2(ranks + 1)))  # eq. 1.11
