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


class SampledSoftmaxCache(NamedTuple):
    p_pos: Array  # (B,), the probability given to the positive
    p_neg: Array  # (B, C), and to each negative


def sampled_softmax(
    z_pos: Array, z_neg: Array, *, log_q: Array
) -> tuple[Array, SampledSoftmaxCache]:
    """Mean of -log P(the positive is chosen), among C negatives.  (B,), (B, C), (C,) -> ()

    log_q is the log of the number of times that each negative is expected in the draw.
    """
    # BEGIN SOLUTION
    s = z_neg - log_q  # eq. 4.13
    m = np.maximum(z_pos, s.max(axis=1))  # subtracted, so that no exp overflows
    e_pos, e_neg = np.exp(z_pos - m), np.exp(s - m[:, None])
    total = e_pos + e_neg.sum(axis=1)
    loss = (np.log(total) + m - z_pos).mean()  # eq. 4.14
    return loss, SampledSoftmaxCache(e_pos / total, e_neg / total[:, None])
    # END SOLUTION


def sampled_softmax_backward(dloss: float, cache: SampledSoftmaxCache) -> tuple[Array, Array]:
    """Gradients of z_pos and z_neg.  () -> (B,), (B, C)"""
    p_pos, p_neg = cache
    # BEGIN SOLUTION
    dz_pos = dloss / len(p_pos) * (p_pos - 1)  # eq. 4.15
    dz_neg = dloss / len(p_pos) * p_neg  # eq. 4.15
    return dz_pos, dz_neg
    # END SOLUTION


def sampled_softmax_example(rng: Rng) -> Example:
    return {
        "z_pos": rng.normal(size=5),
        "z_neg": rng.normal(size=(5, 4)),
        "log_q": rng.normal(size=4),
    }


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


class SoftmaxLoss(NamedTuple):
    """For a batch in which each positive is followed by its own C negatives."""

    log_q: Array  # (C,)

    def forward(self, z: Array, *, y: Array) -> tuple[Array, SampledSoftmaxCache]:
        z = z.reshape(-1, 1 + len(self.log_q))
        return sampled_softmax(z[:, 0], z[:, 1:], log_q=self.log_q)

    def backward(self, dloss: float, cache: SampledSoftmaxCache) -> Array:
        return np.column_stack(sampled_softmax_backward(dloss, cache)).ravel()


class ShiftedLoss(NamedTuple):
    """A loss of the logits plus a fixed offset, which leaves the gradient's form as it is."""

    loss: Loss
    offset: Array  # (B,)

    def forward(self, z: Array, *, y: Array) -> tuple[Array, Any]:
        return self.loss.forward(z + self.offset, y=y)

    def backward(self, dloss: float, cache: Any) -> Array:
        return self.loss.backward(dloss, cache)
