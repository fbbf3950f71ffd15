"""Sums and softmaxes over packed histories. Each row's own events are its *segment*."""

from typing import NamedTuple

import numpy as np

from .sequences import PackedSequence
from .types import Array, Example, Rng

EXAMPLE_PACKING = PackedSequence(np.array([2, 1, 0, 4]))


class WeightedSegmentSumCache(NamedTuple):
    a: Array  # (N,)
    e: Array  # (N, D)
    packed: PackedSequence


def weighted_segment_sum(
    a: Array, e: Array, *, packed: PackedSequence
) -> tuple[Array, WeightedSegmentSumCache]:
    """Add up each row's events with the weights a. No events give 0.  (N,), (N, D) -> (B, D)"""
    # BEGIN SOLUTION
    v = packed.sum(a[:, None] * e)  # eq. 16.2
    return v, WeightedSegmentSumCache(a, e, packed)
    # END SOLUTION


def weighted_segment_sum_backward(dv: Array, cache: WeightedSegmentSumCache) -> tuple[Array, Array]:
    """Gradients of a and e.  (B, D) -> (N,), (N, D)"""
    a, e, packed = cache
    # BEGIN SOLUTION
    dv_of_event = dv[packed.rows]  # (N, D)
    da = np.vecdot(dv_of_event, e)  # eq. 16.10
    de = a[:, None] * dv_of_event  # eq. 16.10
    return da, de
    # END SOLUTION


def weighted_segment_sum_example(rng: Rng) -> Example:
    return {"a": rng.normal(size=7), "e": rng.normal(size=(7, 3)), "packed": EXAMPLE_PACKING}


class SegmentSoftmaxCache(NamedTuple):
    a: Array  # (N,), the output
    packed: PackedSequence


def segment_softmax(score: Array, *, packed: PackedSequence) -> tuple[Array, SegmentSoftmaxCache]:
    """A softmax over each row's events.  (N,) -> (N,)"""
    highest = np.full(packed.n_rows, -np.inf, score.dtype)
    np.maximum.at(highest, packed.rows, score)
    exp = np.exp(score - highest[packed.rows])
    a = exp / packed.sum(exp)[packed.rows]
    return a, SegmentSoftmaxCache(a, packed)


def segment_softmax_backward(da: Array, cache: SegmentSoftmaxCache) -> Array:
    """The gradient of the scores.  (N,) -> (N,)"""
    a, packed = cache
    return a * (da - packed.sum(a * da)[packed.rows])  # eq. 16.11


def segment_softmax_example(rng: Rng) -> Example:
    score = rng.normal(size=7) + 1000 * (EXAMPLE_PACKING.rows == 0)
    return {"score": score, "packed": EXAMPLE_PACKING}
