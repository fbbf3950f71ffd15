"""95% intervals for a metric: how far it might move on other test rows like these."""

from typing import TypeAlias

import numpy as np

from ..nn.types import Array, Ids

Interval: TypeAlias = tuple[float, float]

Z = 1.96
FEWEST = 30  # positives, negatives or rows: with fewer, a figure says little
_TRUTHS = np.linspace(0, 1, 100_001)


def of_mean(terms: Array) -> Interval | None:
    """For the mean of terms that can't be negative."""
    if len(terms) < 2:
        return None
    mean, margin = terms.mean(), Z * terms.std(ddof=1) / len(terms) ** 0.5
    return float(max(0, mean - margin)), float(mean + margin)


def of_gains(gains: Array) -> Interval:
    """For the mean of gains in [0, 1]. For hits and misses, this is Wilson's interval."""
    typical_hit = np.square(gains).sum() / gains.sum() if gains.any() else 1
    return _plausible(gains.mean(), _TRUTHS * (typical_hit - _TRUTHS).clip(0) / len(gains))


def of_auc(auc: float, y: Array, users: Ids) -> Interval:
    """Hanley and McNeil's variance in Newcombe's symmetric form, summed over GAUC's users."""
    rows, pairs = pairs_by_user(y, users)
    rows, pairs, t = rows[pairs > 0], pairs[pairs > 0], _TRUTHS
    scale = np.square(rows / rows.sum()) / pairs
    overlap = (1 - t) / (2 - t) + t / (1 + t)
    return _plausible(auc, t * (1 - t) * (scale.sum() + scale @ (rows / 2 - 1) * overlap))


def pairs_by_user(y: Array, users: Ids) -> tuple[Array, Array]:
    """Each user's rows, and their pairs of a positive and a negative."""
    group = np.unique(users, return_inverse=True)[1]
    rows, positives = np.bincount(group), np.bincount(group, y)
    return rows, positives * (rows - positives)


def _plausible(measured: float, variances: Array) -> Interval:
    """The true values that the measured one is within Z standard errors of.

    Each is judged by its own variance, so the interval stays wide at a measured 0 or 1.
    """
    near = np.append(_TRUTHS[np.square(_TRUTHS - measured) <= Z**2 * variances], measured)
    return float(near.min()), float(near.max())
