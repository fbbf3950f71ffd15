"""Further measurements on a wrong gradient, made only when a pattern asks for them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..nn.types import Array, Ids, Mask
from .differences import TensorComparison, derivatives, numerical_gradient
from .subject import Subject

MAX_JACOBIAN = 2_000_000


class TooLarge(Exception):
    """The Jacobian is too large to build, so the patterns that need it are passed over."""


def close(a: Array, b: Array) -> Array:
    return np.abs(a - b) <= 1e-5 * np.abs(b) + 1e-6 * np.abs(b).max(initial=0) + 1e-10


def same(a: Array, b: Array) -> bool:
    return a.shape == b.shape and bool(close(a, b).all())


def is_zero(a: Array) -> Array:
    return np.abs(a) <= 1e-9


def mixture(target: Array, *parts: Array) -> Array | None:
    """The weights with which the parts add up to the target, if some do and it's no accident."""
    basis = np.column_stack([part.ravel() for part in parts])
    if not (np.isfinite(basis).all() and np.isfinite(target).all()):
        return None
    if (~is_zero(basis)).any(axis=1).sum() <= len(parts) or is_zero(basis).all(axis=0).any():
        return None
    weights = np.linalg.lstsq(basis, target.ravel())[0]
    return weights if same(basis @ weights, target.ravel()) else None


@dataclass(frozen=True)
class Evidence:
    subject: Subject
    dy: Array  # flat
    comparison: TensorComparison
    others: tuple[TensorComparison, ...]

    @property
    def name(self) -> str:
        return self.comparison.name

    @property
    def yours(self) -> Array:
        return np.where(self.comparison.at_kink, 0, self.comparison.analytic)

    @property
    def true(self) -> Array:
        return np.where(self.comparison.at_kink, 0, self.comparison.numeric)

    @property
    def tensor(self) -> Array:
        return self.subject.tensors[self.name]

    @cached_property
    def output(self) -> Array:
        return self.subject.output().reshape(self.subject.output_shape())

    @cached_property
    def read_counts(self) -> list[Ids]:
        """For each argument that could be ids into the tensor, with repeats: each row's count."""
        n_rows = len(self.tensor) if self.tensor.ndim else 0
        arrays = (getattr(a, "ids", a) for a in self.subject.arguments.values())
        ids = (a.ravel() for a in arrays if isinstance(a, np.ndarray) and a.dtype.kind in "iu")
        counts = (np.bincount(a[a >= 0], minlength=n_rows) for a in ids if (a < n_rows).all())
        return [count for count in counts if (count > 1).any()]

    def _judged(self, jacobian: Array) -> Array:
        return np.where(self.comparison.at_kink.ravel(), 0, jacobian)

    def _refuse_large(self) -> None:
        if self.dy.size * self.tensor.size > MAX_JACOBIAN:
            raise TooLarge

    def measure_jacobian(self) -> Array:
        self._refuse_large()
        columns = [derivatives(self.subject, self.name, i) for i in range(self.tensor.size)]
        return self._judged(np.column_stack(columns))

    @cached_property
    def true_jacobian(self) -> Array:
        """(outputs, entries): how fast each output moves with each entry."""
        return self.measure_jacobian()

    @cached_property
    def your_jacobian(self) -> Array:
        """The same according to the backward pass, asked about one output at a time."""
        self._refuse_large()
        ones = (np.eye(1, self.dy.size, k)[0] for k in range(self.dy.size))
        return self._judged(np.array([self.yours_for(dy).ravel() for dy in ones]))

    @cached_property
    def is_linear(self) -> bool:
        """Whether the backward pass is linear in the upstream gradient, as any right one is."""
        return same(self.dy @ self.your_jacobian, self.yours.ravel())

    def yours_for(self, dy: Array) -> Array:
        return self.subject.gradients(dy)[self.name]

    def true_with(self, values: Mapping[str, Array | float]) -> Array:
        with self.subject.setting(values):
            numeric = numerical_gradient(self.subject, self.name, self.dy)
        return np.where(self.comparison.at_kink, 0, numeric)

    def reopens(self, shut: Mask) -> bool:
        """Whether these zeros of the Jacobian go at other inputs. A ReLU's do; padding's don't."""
        rng, tensors = np.random.default_rng(0), self.subject.tensors
        for _ in range(4):
            flipped = {name: t * rng.choice([-1, 1], t.shape) for name, t in tensors.items()}
            with self.subject.setting(flipped):
                if (shut & ~is_zero(self.measure_jacobian())).any():
                    return True
        return False
