"""DRN (Zheng et al. 2018): a dueling Q-network for news, and the rules around it. Chapter 18.

The network gives a value to each of a request's C candidates. It is a layer of the agent in
`simulation.drn_agent`, and learns from no table. The paper leaves open the layer sizes, the loss
and how V and A are joined: here they are one small MLP each, squared error, and the usual
subtraction of A's mean.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..nn.examples import normal_arrays
from ..nn.losses import Loss
from ..nn.mlp import Head
from ..nn.parameter import PREDICT, Layer, Mode
from ..nn.types import Array, Example, Ids, Rng, Widths

FIRST_ACTIVENESS, GAIN_ON_RETURN, HAZARD = 0.5, 0.32, 1.2e-5  # S_0, S_a, and λ_0 for a second


class Requests(NamedTuple):
    """S states with their candidates. It stands where a model has a Batch."""

    state: Array  # (S, user and context features)
    news: Array  # (S, C, news and user-news features)
    shown: Ids | None = None  # (S, L): the distinct candidates whose reward is known
    targets: Array | None = None  # (S, L)


def dueling_q(v: Array, a: Array) -> tuple[Array, None]:
    """The state's value, plus each candidate's lead over the mean.  (S, 1), (S, C) -> (S, C)"""
    # BEGIN SOLUTION
    return v + (a - a.mean(axis=1, keepdims=True)), None  # eq. 18.7
    # END SOLUTION


def dueling_q_backward(dq: Array, cache: None) -> tuple[Array, Array]:
    """Gradients of v and a.  (S, C) -> (S, 1), (S, C)"""
    # BEGIN SOLUTION
    dv = dq.sum(axis=1, keepdims=True)  # eq. 18.11
    da = dq - dq.mean(axis=1, keepdims=True)  # eq. 18.12
    return dv, da
    # END SOLUTION


def dueling_q_example(rng: Rng) -> Example:
    return normal_arrays(rng, v=(5, 1), a=(5, 3))


def double_q_target(reward: Array, gamma: float, q_next: Array, q_next_target: Array) -> Array:
    """The online network picks the next candidate, and the target network says what it is worth.

    It is a constant to the loss, so it has no backward pass.  (S, L), (S, C), (S, C) -> (S, L)
    """
    # BEGIN SOLUTION
    best = q_next.argmax(axis=1, keepdims=True)
    return reward + gamma * np.take_along_axis(q_next_target, best, axis=1)  # eq. 18.6
    # END SOLUTION


def activeness_on_return(activeness: Array, seconds_away: Array) -> Array:
    """It fades while the user is away, and jumps when they come back.  (S,), (S,) -> (S,)"""
    # BEGIN SOLUTION
    faded = activeness * np.exp(-HAZARD * seconds_away)  # eq. 18.8
    return np.minimum(1, faded + GAIN_ON_RETURN)  # eq. 18.8
    # END SOLUTION


def perturbed(weights: Mapping[str, Array], alpha: float, rng: Rng) -> dict[str, Array]:
    """The exploring network: each weight is off by up to the fraction α of itself."""
    # eq. 18.13
    return {name: w + alpha * rng.uniform(-1, 1, w.shape) * w for name, w in weights.items()}


def moved_toward(
    weights: Mapping[str, Array], explorer: Mapping[str, Array], eta: float
) -> dict[str, Array]:
    """The minor update. The paper prints W + η W̃, which would inflate every weight at each win."""
    return {name: w + eta * (explorer[name] - w) for name, w in weights.items()}  # eq. 18.14


class DRNCache(NamedTuple):
    """The cache of each step of the forward pass, in order."""

    value: Any
    advantage: Any
    dueling_q: None


class DRN(Layer):
    """Q(s, a) = V(s) + A(s, a) - the mean of A over the candidates"""

    def __init__(self, widths: tuple[int, int], rng: Rng, hidden: Widths = (32,)) -> None:
        """`widths` counts the features of a state and of a candidate."""
        self.value = Head(widths[0], hidden, rng)
        self.advantage = Head(sum(widths), hidden, rng, bias=False)  # the mean would cancel one

    def forward(self, requests: Any, mode: Mode = PREDICT) -> tuple[Array, DRNCache]:
        """Q for each candidate of each of the Requests, (S, C). A Head gives one flat array."""
        state, (S, C, width) = requests.state, requests.news.shape
        pairs = np.hstack([state.repeat(C, axis=0), requests.news.reshape(S * C, width)])
        # BEGIN SOLUTION
        v, value = self.value.forward(state, mode)  # (S,)
        a, advantage = self.advantage.forward(pairs, mode)  # (S·C,)
        q, dueling = dueling_q(v[:, None], a.reshape(S, C))  # eq. 18.7
        return q, DRNCache(value, advantage, dueling)
        # END SOLUTION

    def backward(self, dq: Array, cache: DRNCache) -> None:
        # BEGIN SOLUTION
        dv, da = dueling_q_backward(dq, cache.dueling_q)  # eq. 18.11, eq. 18.12
        self.value.backward(dv[:, 0], cache.value)
        self.advantage.backward(da.ravel(), cache.advantage)
        # END SOLUTION

    def loss(self, requests: Requests, mode: Mode, criterion: Loss) -> tuple[float, Any]:
        """The error on the shown candidates alone."""
        assert requests.shown is not None and requests.targets is not None
        q, cache = self.forward(requests, mode)
        q_shown = np.take_along_axis(q, requests.shown, axis=1)
        error, error_cache = criterion.forward(q_shown.ravel(), y=requests.targets.ravel())
        return float(error), (cache, criterion, error_cache, q, requests.shown)  # eq. 18.10

    def loss_backward(self, dloss: float, cache: Any) -> None:
        forward_cache, criterion, error_cache, q, shown = cache
        dq, dq_shown = np.zeros_like(q), criterion.backward(dloss, error_cache)
        np.put_along_axis(dq, shown, dq_shown.reshape(shown.shape), axis=1)
        self.backward(dq, forward_cache)
