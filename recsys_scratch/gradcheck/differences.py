"""Numerical gradients, and their comparison with a backward pass."""

from dataclasses import dataclass

import numpy as np

from ..nn.types import Array, Mask
from .subject import Subject

STEP = 1e-5
SMALL_STEP = 1e-7  # a second look, where a kink lies within STEP or the curve is sharp
RELATIVE_TOLERANCE = 1e-5
ROUNDING = 50 * float(np.finfo(np.float64).eps)  # what a forward pass may lose, relatively


def nudged_outputs(subject: Subject, name: str, index: int, step: float) -> tuple[Array, Array]:
    """The output with one entry lowered by `step`, and with it raised."""
    entries = subject.tensors[name].reshape(-1)
    original = entries[index]
    try:
        entries[index] = original - step
        below = subject.output()
        entries[index] = original + step
        return below, subject.output()
    finally:
        entries[index] = original


def derivatives(subject: Subject, name: str, index: int) -> Array:
    """How fast each output moves with one entry, by a central difference."""
    below, above = nudged_outputs(subject, name, index, STEP)
    return (above - below) / (2 * STEP)


def numerical_gradient(subject: Subject, name: str, dy: Array) -> Array:
    tensor = subject.tensors[name]
    return np.reshape(
        [derivatives(subject, name, i) @ dy for i in range(tensor.size)], tensor.shape
    )


@dataclass(frozen=True)
class TensorComparison:
    """One tensor's gradient, by the backward pass and by finite differences."""

    name: str
    analytic: Array  # may have the wrong shape
    numeric: Array
    wrong: Mask
    at_kink: Mask  # no derivative exists there, so these entries aren't judged

    @property
    def shapes_agree(self) -> bool:
        return self.analytic.shape == self.numeric.shape

    @property
    def passed(self) -> bool:
        return not self.wrong.any() and self.at_kink.sum() <= self.at_kink.size / 2

    @property
    def errors(self) -> Array:
        if not self.shapes_agree:
            return np.full(self.numeric.shape, np.inf)
        difference = np.nan_to_num(np.abs(self.analytic - self.numeric), nan=np.inf, posinf=np.inf)
        return np.where(self.at_kink, 0, difference)

    @property
    def worst(self) -> tuple[int, ...]:
        index = np.where(self.wrong | ~self.wrong.any(), self.errors, -1).argmax()
        return tuple(map(int, np.unravel_index(index, self.numeric.shape)))


def compare_tensor(subject: Subject, name: str, dy: Array, analytic: Array) -> TensorComparison:
    numeric = numerical_gradient(subject, name, dy)
    at_kink = np.zeros(numeric.shape, dtype=bool)
    if analytic.shape != numeric.shape:
        return TensorComparison(name, analytic, numeric, ~at_kink, at_kink)
    y = subject.output()
    noise = ROUNDING * max(1.0, float(np.abs(y) @ np.abs(dy)))

    def agree(claimed: Array, measured: Array, step: float) -> Mask:
        return np.abs(claimed - measured) <= RELATIVE_TOLERANCE * np.abs(measured) + noise / step

    wrong = np.array(~agree(analytic, numeric, STEP))
    for i in np.flatnonzero(wrong & np.isfinite(analytic)):
        below, above = nudged_outputs(subject, name, int(i), SMALL_STEP)
        left, right = (y - below) / SMALL_STEP, (above - y) / SMALL_STEP
        jump = np.abs(right - left) @ np.abs(dy)
        closer = (left + right) @ dy / 2
        if jump > 1e-3 * (np.abs(left) @ np.abs(dy)) + 4 * noise / SMALL_STEP:
            at_kink.flat[i], wrong.flat[i] = True, False
        elif abs(analytic.flat[i] - closer) < abs(numeric.flat[i] - closer):  # STEP was too long
            numeric.flat[i] = closer
            wrong.flat[i] = not agree(analytic.flat[i], closer, SMALL_STEP)
    return TensorComparison(name, analytic, numeric, wrong, at_kink)
