"""Arrays that are learned, and the layers that own them."""

from collections import deque
from collections.abc import Iterable, Mapping, Set
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..errors import InputError
from .rows import RowGrad
from .types import Array, Rng

if TYPE_CHECKING:
    from .batch import Batch, TrainingSet
    from .penalty import L2

Part = TypeVar("Part")


class Mode(NamedTuple):
    """Training has a source of randomness; predicting has none."""

    rng: Rng | None

    @property
    def training(self) -> bool:
        return self.rng is not None


PREDICT = Mode(None)


class Buffer:
    """An array that is saved with a model, such as a running mean."""

    resizable = False  # whether the training data decides its shape

    def __init__(self, value: ArrayLike, dtype: DTypeLike = np.float32) -> None:
        self.value: Array = np.array(value, dtype, copy=None, order="C", ndmin=1)
        if not self.value.size:  # it is left for `prepare` to fill
            self.resizable = True


class Parameter(Buffer):
    """An array that an optimizer learns, with the gradient collected since its last step."""

    grad: Array | RowGrad | None = None

    def add_grad(self, grad: Array | RowGrad) -> None:
        """Add to the gradient: a parameter that is used twice gets a contribution from each use."""
        if isinstance(grad, float | np.generic):  # the value has one axis at least
            grad = np.atleast_1d(grad)
        if self.grad is None:
            self.grad = grad
        elif isinstance(self.grad, RowGrad) and isinstance(grad, RowGrad):
            self.grad = self.grad.plus(grad)
        else:
            self.grad = self._dense(self.grad) + self._dense(grad)

    def dense_grad(self) -> Array:
        """The gradient, shaped like the value."""
        return np.zeros_like(self.value) if self.grad is None else self._dense(self.grad)

    def _dense(self, grad: Array | RowGrad) -> Array:
        return grad.dense(len(self.value)) if isinstance(grad, RowGrad) else grad


def add_grads(parameters: Iterable[Parameter], grads: Iterable[Array]) -> None:
    for parameter, grad in zip(parameters, grads, strict=True):
        parameter.add_grad(grad)


class Table(Parameter):
    """A row for each value of some fields. A field's first row stands for an unknown value."""

    def __init__(self, value: ArrayLike, rows_of_field: Mapping[int, slice]) -> None:
        super().__init__(value)
        self.rows_of_field = rows_of_field

    def average_unknown_rows(self, fields: Iterable[int]) -> None:
        """Make each of these fields' unknown row the mean of its others."""
        for field in self.rows_of_field.keys() & fields:
            rows = self.value[self.rows_of_field[field]]
            rows[0] = rows[1:].mean(axis=0)


def find_all(kind: type[Part], holder: object) -> dict[str, Part]:
    """Every `kind` inside attributes, lists, tuples and dicts, in order, by its shortest path."""
    found, seen, queue = [], set(), deque[tuple[tuple[int, ...], str, object]]([((), "", holder)])
    while queue:
        place, path, thing = queue.popleft()
        if id(thing) not in seen:
            seen.add(id(thing))
            if isinstance(thing, kind):
                found.append((place, path[1:], thing))
            for n, (key, inner) in enumerate(_contents(thing)):
                queue.append(((*place, n), f"{path}.{key}", inner))
    by_path = {path: thing for _, path, thing in sorted(found, key=lambda entry: entry[0])}
    if len(by_path) < len(found):
        raise InputError(
            "Two parts of the model have one path. Make its dicts' keys distinct texts."
        )
    return by_path


def _contents(thing: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(thing, (np.ndarray, type, ModuleType)):
        return ()
    if isinstance(thing, (list, tuple, deque)):
        return enumerate(thing)
    if isinstance(thing, Set) and any(isinstance(part, Layer | Buffer) for part in thing):
        raise InputError("A set has no order to save layers in. Keep them in a list or a dict.")
    return (thing if isinstance(thing, Mapping) else getattr(thing, "__dict__", {})).items()


class Layer:
    """Owns the parameters, buffers and layers that its attributes hold, at any depth."""

    def prepare(self, train: "TrainingSet") -> None:
        """The one look at the training rows, before any step. It is called on every layer."""

    def penalties(self, batch: "Batch") -> Iterable["L2"]:
        """This layer's own regularisation, which training adds to the batch's loss."""
        return ()

    def parts(self, kind: type[Part]) -> list[Part]:
        """Everything of that class in this layer, itself included, from the outside in."""
        return list(find_all(kind, self).values())

    def parameters(self) -> dict[str, Parameter]:
        return find_all(Parameter, self)

    def clear_grads(self) -> None:
        for parameter in self.parts(Parameter):
            parameter.grad = None

    def state_dict(self) -> dict[str, Array]:
        """A copy of every parameter and buffer."""
        return {name: buffer.value.copy() for name, buffer in find_all(Buffer, self).items()}

    def load_state_dict(self, state: Mapping[str, Array]) -> None:
        """Copy the arrays in. Raises ValueError unless their names and shapes are this layer's."""
        buffers = find_all(Buffer, self)
        if odd := sorted(buffers.keys() ^ state.keys()):
            raise ValueError(f"only one of the two has {odd[0]}")
        for name, buffer in buffers.items():
            if buffer.value.shape == (shape := np.shape(state[name])):
                buffer.value[...] = state[name]
            elif buffer.resizable:
                buffer.value = np.array(state[name])
            else:
                raise ValueError(f"{name} has shape {buffer.value.shape}, and not {shape}")

    def astype(self, dtype: DTypeLike) -> Self:
        """Convert the floats in place: to float64 for a gradient check."""
        for buffer in self.parts(Buffer):
            if buffer.value.dtype.kind == "f":
                buffer.value = buffer.value.astype(dtype)
        return self
