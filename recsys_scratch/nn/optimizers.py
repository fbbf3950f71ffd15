"""Rules that turn gradients into steps. Each is written once, for dense and row-sparse alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np

from ..errors import InputError
from .fast import aligned_zeros, flush_subnormals, put_rows
from .parameter import Parameter
from .rows import RowGrad
from .types import Array, Count, NonNegative, Positive

BLOCK = 2**15  # numbers that are updated at a time, so that they stay in a core's own cache


class Optimizer(ABC):
    """Applies `update` to the rows that have a gradient. Other rows, and their state, wait."""

    n_states: ClassVar[int] = 0  # arrays kept beside each parameter
    schedule: ClassVar[Mapping[str, int]] = {}  # the defaults that it needs changed

    def __init__(self, parameters: Iterable[Parameter], learning_rate: float) -> None:
        self.learning_rate = learning_rate
        self.steps = 0
        self.states = {parameter: self.start(parameter.value) for parameter in parameters}

    def start(self, w: Array) -> list[Array]:
        return [aligned_zeros(w.shape, w.dtype) for _ in range(self.n_states)]

    @abstractmethod
    def update(self, w: Array, g: Array, *state: Array) -> None:
        """Change the weights w and their state in place, given their gradient g."""

    def scale_rate(self, factor: float) -> None:
        self.learning_rate *= factor

    def after_batch(self, n_rows: int) -> None:
        self.step()

    def after_epoch(self) -> None:  # noqa: B027
        """Most rules have stepped already."""

    def step(self) -> None:
        """Update every parameter from its gradient, then clear the gradient."""
        self.steps += 1
        for parameter, state in self.states.items():
            grad, parameter.grad = parameter.grad, None
            arrays = [parameter.value, *state]
            if isinstance(grad, RowGrad):
                self._update_rows(arrays, grad)
            elif grad is not None:
                if grad.shape != (shape := parameter.value.shape):
                    problem = f"A Parameter of shape {shape} got a gradient of shape {grad.shape}"
                    raise InputError(f"{problem}. check_model will say which.")
                self.update(parameter.value, grad, *state)
                for array in arrays if self.steps % 100 == 0 else ():
                    flush_subnormals(array)

    def _update_rows(self, tables: list[Array], grad: RowGrad) -> None:
        size = 1 + BLOCK // grad.values.shape[1]
        for start in range(0, len(grad.rows), size):
            rows = grad.rows[start : start + size]
            w, *state = (table.take(rows, axis=0) for table in tables)
            self.update(w, grad.values[start : start + size], *state)
            for table, part in zip(tables, (w, *state), strict=True):
                put_rows(table, rows, part)


class SGD(Optimizer):
    """Step against the gradient."""

    def __init__(self, parameters: Iterable[Parameter], learning_rate: Positive = 1.0) -> None:
        super().__init__(parameters, learning_rate)

    def update(self, w: Array, g: Array, *state: Array) -> None:
        """Move w, in place."""
        # BEGIN SOLUTION
        w -= self.learning_rate * g  # eq. 3.10
        # END SOLUTION


class AdaGrad(Optimizer):
    """Each weight's rate falls with the squared gradients it has had, so rare ones stay quick."""

    n_states = 1
    epsilon = 1e-8

    def __init__(self, parameters: Iterable[Parameter], learning_rate: Positive = 0.05) -> None:
        super().__init__(parameters, learning_rate)

    def update(self, w: Array, g: Array, *state: Array) -> None:
        """Change n, the sum of squared gradients, and then w, in place."""
        (n,) = state
        # BEGIN SOLUTION
        n += g**2  # eq. 3.11
        w -= self.learning_rate * g / (np.sqrt(n) + self.epsilon)  # eq. 3.11
        # END SOLUTION


class Adam(Optimizer):
    """Step along the recent mean of the gradient, divided by its recent root mean square."""

    n_states = 2
    beta1, beta2, epsilon = 0.9, 0.999, 1e-8

    def __init__(self, parameters: Iterable[Parameter], learning_rate: Positive = 0.001) -> None:
        super().__init__(parameters, learning_rate)

    def update(self, w: Array, g: Array, *state: Array) -> None:
        """Change m and v, the moving averages of g and g², and then w, in place."""
        m, v = state
        t = self.steps  # counted from 1
        # BEGIN SOLUTION
        m *= self.beta1
        m += (1 - self.beta1) * g  # eq. 3.12
        v *= self.beta2
        v += (1 - self.beta2) * g**2  # eq. 3.12
        m_hat = m / (1 - self.beta1**t)  # eq. 3.13
        v_hat = v / (1 - self.beta2**t)  # eq. 3.13
        w -= self.learning_rate * m_hat / (np.sqrt(v_hat) + self.epsilon)  # eq. 3.14
        # END SOLUTION


class FTRL(Optimizer):
    """FTRL-Proximal (McMahan et al. 2013): AdaGrad's rates, and an L1 term that gives true zeros.

    The paper sums losses where we average them, so gradients are multiplied by `batch_size`.
    """

    def __init__(
        self,
        parameters: Iterable[Parameter],
        learning_rate: Positive = 0.1,
        ftrl_l1: NonNegative = 0.0,
        ftrl_l2: NonNegative = 0.0,
        ftrl_beta: Positive = 1.0,
        batch_size: Count = 1,
    ) -> None:
        self.l1, self.l2, self.beta, self.batch_size = ftrl_l1, ftrl_l2, ftrl_beta, batch_size
        super().__init__(parameters, learning_rate)

    def start(self, w: Array) -> list[Array]:
        n = np.zeros_like(w)
        return [self._z_for(w, n), n]

    def scale_rate(self, factor: float) -> None:
        super().scale_rate(factor)
        for parameter, (z, n) in self.states.items():
            np.copyto(z, self._z_for(parameter.value, n), where=parameter.value != 0)

    def _z_for(self, w: Array, n: Array) -> Array:
        """A weight is a function of z, n and the rate. This z gives the weight as it stands."""
        return -w * ((self.beta + np.sqrt(n)) / self.learning_rate + self.l2) - np.sign(w) * self.l1

    def update(self, w: Array, g: Array, *state: Array) -> None:
        """Change z and n, then set w from them, all in place."""
        z, n = state
        g = g * self.batch_size
        # BEGIN SOLUTION
        sigma = (np.sqrt(n + g**2) - np.sqrt(n)) / self.learning_rate
        z += g - sigma * w  # eq. 3.16
        n += g**2  # eq. 3.16
        denominator = (self.beta + np.sqrt(n)) / self.learning_rate + self.l2
        shrunk = -(z - np.sign(z) * self.l1) / denominator
        w[...] = np.where(np.abs(z) <= self.l1, 0, shrunk)  # eq. 3.17
        # END SOLUTION


class RProp(Optimizer):
    """Resilient propagation (iRprop⁻): one step for each epoch, from the gradient's signs alone.

    Each weight has its own step size, which `learning_rate` starts. Signs of a mini-batch's
    gradient would be noise, so the batches are only chunks of the sum over all the rows.
    """

    schedule: ClassVar = {"epochs": 500, "patience": 30}
    grow, shrink, smallest, largest = 1.2, 0.5, 1e-6, 1.0

    def __init__(self, parameters: Iterable[Parameter], learning_rate: Positive = 0.003) -> None:
        super().__init__(parameters, learning_rate)
        self.totals = {parameter: np.zeros_like(parameter.value) for parameter in self.states}

    def start(self, w: Array) -> list[Array]:
        return [np.zeros_like(w), np.full_like(w, self.learning_rate)]

    def scale_rate(self, factor: float) -> None:
        for _, size in self.states.values():
            size *= factor

    def after_batch(self, n_rows: int) -> None:
        """Add up the gradients. Each is of a mean, so it counts as often as its batch has rows."""
        for parameter, total in self.totals.items():
            grad, parameter.grad = parameter.grad, None
            if isinstance(grad, RowGrad):
                put_rows(total, grad.rows, total.take(grad.rows, axis=0) + n_rows * grad.values)
            elif grad is not None:
                total += n_rows * grad  # eq. 6.13

    def after_epoch(self) -> None:
        for parameter, total in self.totals.items():
            parameter.grad, self.totals[parameter] = total, np.zeros_like(total)
        self.step()

    def update(self, w: Array, g: Array, *state: Array) -> None:
        """Change the step sizes, the remembered signs and then w, in place."""
        last_sign, size = state
        # BEGIN SOLUTION
        agreement = last_sign * g
        size[agreement > 0] *= self.grow  # eq. 6.14
        size[agreement < 0] *= self.shrink  # eq. 6.14
        size[...] = np.clip(size, self.smallest, self.largest)
        last_sign[...] = np.where(agreement < 0, 0, np.sign(g))  # eq. 6.15
        w -= last_sign * size  # eq. 6.15
        # END SOLUTION


OPTIMIZERS: dict[str, type[Optimizer]] = {
    "sgd": SGD,
    "adagrad": AdaGrad,
    "adam": Adam,
    "ftrl": FTRL,
    "rprop": RProp,
}
