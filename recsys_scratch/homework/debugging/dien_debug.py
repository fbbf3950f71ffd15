"""The simplest recurrent layer: a sum that forgets."""

import numpy as np

from ...nn.types import Array, Example, Rng


def leaky_sum(events: Array, *, keep: float) -> tuple[Array, float]:
    """Each state is its event plus the fraction `keep` of the state before.  (T, D) -> (T, D)"""
    states = events.copy()
    for t in range(1, len(events)):
        states[t] += keep * states[t - 1]
    return states, keep


def leaky_sum_backward(dstates: Array, keep: float) -> Array:
    """The gradient of the events.  (T, D) -> (T, D)"""
    devents = np.zeros((len(dstates) + 1, dstates.shape[1]))  # nothing follows the last step
    for t in reversed(range(len(dstates))):
        devents[t] = dstates[t] + keep * devents[t + 1]
    return devents[:-1]


def leaky_sum_example(rng: Rng) -> Example:
    return {"events": rng.normal(size=(4, 3)), "keep": 0.7}
