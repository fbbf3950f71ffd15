"""Losses. Each is a mean over the batch, and takes raw scores: any sigmoid is applied here."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from .activations import sigmoid
from .types import Array, Example, Rng


def softplus(z: Array) -> Array:
    """log(1 + exp(z)), with no overflow however large z is."""
    return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))  # eq. 3.3


class LossCache(NamedTuple):
    z: Array  # (B,)
    y: Array  # (B,)


def log_loss(z: Array, *, y: Array) -> tuple[Array, LossCache]:
    """Mean cross-entropy of the logits z against labels y in {0, 1}.  (B,) -> ()"""
    # BEGIN SOLUTION
    return (softplus(z) - y * z).mean(), LossCache(z, y)  # eq. 3.2
    # END SOLUTION


def log_loss_backward(dloss: float, cache: LossCache) -> Array:
    """The gradient of z.  () -> (B,)"""
    z, y = cache
    # BEGIN SOLUTION
    p, _ = sigmoid(z)
    return dloss * (p - y) / len(z)  # eq. 3.4
    # END SOLUTION


def log_loss_example(rng: Rng) -> Example:
    z = np.append(rng.normal(size=5), [800, -800])
    return {"z": z, "y": np.array([1.0, 0, 0, 1, 0, 0, 1])}


def squared_error(z: Array, *, y: Array) -> tuple[Array, LossCache]:
    """Half the mean squared difference between z and y.  (B,) -> ()"""
    # BEGIN SOLUTION
    return 0.5 * ((z - y) ** 2).mean(), LossCache(z, y)  # eq. 4.5
    # END SOLUTION


def squared_error_backward(dloss: float, cache: LossCache) -> Array:
    """The gradient of z.  () -> (B,)"""
    z, y = cache
    # BEGIN SOLUTION
    return dloss * (z - y) / len(z)  # eq. 4.6
    # END SOLUTION


def squared_error_example(rng: Rng) -> Example:
    return {"z": rng.normal(size=5), "y": rng.normal(size=5)}


class BprCache(NamedTuple):
    margin: Array  # (B,), the positive's score less the negative's


def bpr_loss(z_pos: Array, z_neg: Array) -> tuple[Array, BprCache]:
    """Mean of -log P(the positive outranks the negative).  (B,), (B,) -> ()"""
    # BEGIN SOLUTION
    margin = z_pos - z_neg  # eq. 4.8
    return softplus(-margin).mean(), BprCache(margin)  # eq. 4.9
    # END SOLUTION


def bpr_loss_backward(dloss: float, cache: BprCache) -> tuple[Array, Array]:
    """Gradients of z_pos and z_neg.  () -> (B,), (B,)"""
    (margin,) = cache
    # BEGIN SOLUTION
    p_wrong_order, _ = sigmoid(-margin)
    dmargin = -dloss * p_wrong_order / len(margin)  # eq. 4.10
    return dmargin, -dmargin
    # END SOLUTION


def bpr_loss_example(rng: Rng) -> Example:
    return {"z_pos": rng.normal(size=5), "z_neg": rng.normal(size=5)}


class Loss(Protocol):
    """The last layer of training: logits and labels in, one number out."""

    def forward(self, z: Array, *, y: Array) -> tuple[Array, Any]: ...
    def backward(self, dloss: float, cache: Any) -> Array: ...


class LogLoss:
    def forward(self, z: Array, *, y: Array) -> tuple[Array, LossCache]:
        return log_loss(z, y=y)

    def backward(self, dloss: float, cache: LossCache) -> Array:
        return log_loss_backward(dloss, cache)


class SquaredError:
    def forward(self, z: Array, *, y: Array) -> tuple[Array, LossCache]:
        return squared_error(z, y=y)

    def backward(self, dloss: float, cache: LossCache) -> Array:
        return squared_error_backward(dloss, cache)


class BprLoss:
    """For a batch whose rows alternate: a positive, its negative, a positive, its negative."""

    def forward(self, z: Array, *, y: Array) -> tuple[Array, BprCache]:
        return bpr_loss(z[0::2], z[1::2])

    def backward(self, dloss: float, cache: BprCache) -> Array:
        return np.column_stack(bpr_loss_backward(dloss, cache)).ravel()
