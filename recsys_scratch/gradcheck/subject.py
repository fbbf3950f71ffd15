"""A forward and backward pair with its inputs, made safe to run again and again."""

import copy
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..errors import InputError, unknown
from ..nn.parameter import Mode, Parameter
from ..nn.rows import RowGrad
from ..nn.types import Array

MAX_ENTRIES = 20_000  # each costs two forward passes


class Fault(Exception):
    """The pair broke its contract, so there are no gradients to compare."""

    def __init__(self, kind: str, message: str, in_forward: bool = False) -> None:
        super().__init__(message)
        self.kind, self.in_forward = kind, in_forward


class NothingToCheck(InputError):
    """The pair has neither float inputs nor parameters."""


class Subject:
    """`tensors` are the arrays to differentiate: float arguments, then the layer's parameters.

    The checker changes them in place. Every run gets copies of the arguments and the same random
    draws, so a dropout mask never changes.
    """

    def __init__(
        self,
        forward: Callable[..., Any],
        backward: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        parameters: Mapping[str, Parameter] | None = None,
        wrt: Sequence[str] | None = None,
    ) -> None:
        self.forward, self.backward, self.parameters = forward, backward, parameters or {}
        signature = inspect.signature(forward)
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise InputError(f"The inputs don't fit the forward function: {error}.") from None
        self.positional = _positional_names(bound)
        given = dict(zip(self.positional, bound.args, strict=True)) | bound.kwargs
        self.arguments = {name: _as_float64(value) for name, value in given.items()}
        sources = _random_sources(forward, self.arguments.values())
        self.random_states = [(source, source.state) for source in sources]
        floats = [name for name, value in self.arguments.items() if is_float_array(value)]
        for name in set(wrt or ()) - set(floats):
            raise unknown("float array called", name, floats)
        constants = {n for n, p in signature.parameters.items() if p.kind == p.KEYWORD_ONLY}
        constants |= bound.kwargs.keys() - signature.parameters.keys()
        self.inputs = list(wrt or (name for name in floats if name not in constants))
        self.tensors = {name: self.arguments[name] for name in self.inputs}
        self.tensors |= {name: parameter.value for name, parameter in self.parameters.items()}
        if not self.tensors:
            raise NothingToCheck(
                "There is no float array to differentiate: give NumPy arrays of floats, and keep "
                "a layer's weights in Parameters."
            )
        if sum(tensor.size for tensor in self.tensors.values()) > MAX_ENTRIES:
            raise InputError(
                f"Check small inputs and layers: at most {MAX_ENTRIES:,} numbers in all."
            )

    def output(self) -> Array:
        """The output, as a flat array."""
        return _flatten(self._run()[0])

    def output_shape(self) -> tuple[int, ...]:
        y = self._run()[0]
        return _flatten(y).shape if isinstance(y, tuple) else np.shape(y)

    def _run(self) -> tuple[Any, Any, dict[str, Any]]:
        arguments = {name: _fresh(value) for name, value in self.arguments.items()}
        for source, state in self.random_states:
            source.state = state
        keywords = dict(arguments)
        positional = [keywords.pop(name) for name in self.positional]
        with _contained(in_forward=True):
            result = self.forward(*positional, **keywords)
        if not (isinstance(result, tuple) and len(result) == 2):
            raise Fault("returns", "It should return two things: the output and a cache.", True)
        if getattr(result[0], "dtype", None) in (np.float16, np.float32):
            raise Fault("returns", "Its output must stay float64, or rounding swamps it.", True)
        return *result, arguments

    def gradients(self, dy: Array, clear: bool = True) -> dict[str, Array]:
        """What the backward pass says, given a flat upstream gradient."""
        weights = {f"the parameter {name}": p.value for name, p in self.parameters.items()}
        saved = {name: array.copy() for name, array in weights.items()}
        try:
            y, cache, arguments = self._run()
            inputs = {f"its input {name}": arguments[name] for name in self.inputs}
            originals = {f"its input {name}": self.arguments[name] for name in self.inputs}
            _refuse_changes(inputs | weights, originals | saved, in_forward=True)

            upstream = _unflatten(dy, y)
            watched = {f"the input {name}": value for name, value in arguments.items()}
            watched |= {"the upstream gradient": upstream, "the output": y, **weights}
            watched = {name: a for name, a in watched.items() if isinstance(a, np.ndarray)}
            before = copy.deepcopy(watched)
            for parameter in self.parameters.values() if clear else ():
                parameter.grad = None
            with _contained(in_forward=False):
                returned = self.backward(upstream, cache)
            _refuse_changes(watched, before, in_forward=False)
        finally:
            for name, array in weights.items():
                array[...] = saved[name]
        grads = self._by_name(returned) | {name: p.grad for name, p in self.parameters.items()}
        return {name: self._dense(name, grad) for name, grad in grads.items()}

    def _by_name(self, returned: Any) -> dict[str, Any]:
        if not self.inputs:
            return {}
        if isinstance(returned, Mapping):
            returned = tuple(returned.get(name) for name in self.inputs)
        several = isinstance(returned, tuple) or (isinstance(returned, list) and self.inputs[1:])
        grads = returned if several and not isinstance(returned, RowGrad) else (returned,)
        n_given = sum(grad is not None for grad in grads)
        if len(grads) != len(self.inputs) or n_given != len(grads):
            wanted = ", ".join(f"d{name}" for name in self.inputs)
            raise Fault("returns", f"It should return {wanted}, but returned {n_given} array(s).")
        return dict(zip(self.inputs, grads, strict=True))

    def _dense(self, name: str, grad: Any) -> Array:
        tensor = self.tensors[name]
        if grad is None:
            return np.zeros_like(tensor)
        if not isinstance(grad, RowGrad):
            with _contained(in_forward=False):
                return np.array(grad, np.float64)
        rows, values = np.asarray(grad.rows), np.asarray(grad.values)
        if rows.ndim != 1 or values.shape != (len(rows), tensor.shape[1]):
            message = f"The RowGrad of {name} has rows {rows.shape} and values {values.shape}"
            raise Fault("shape", f"{message}, not (R,) and (R, {tensor.shape[1]}).")
        if len(set(rows.tolist())) < len(rows):
            message = (
                f"The RowGrad of {name} names a row twice, so one contribution overwrites another"
            )
            raise Fault("overwritten", f"{message}. Sum the contributions of a repeated id.")
        with _contained(in_forward=False):
            return RowGrad(rows, values).dense(len(tensor))

    @contextmanager
    def setting(self, values: Mapping[str, Array | float]) -> Iterator[None]:
        """Give some tensors other values for a while."""
        saved = {name: self.tensors[name].copy() for name in values}
        try:
            for name, value in values.items():
                self.tensors[name][...] = value
            yield
        finally:
            for name, value in saved.items():
                self.tensors[name][...] = value


def _positional_names(bound: inspect.BoundArguments) -> list[str]:
    """A name for each of `bound.args`. Those of `*inputs` are inputs[0], inputs[1] and so on."""
    names = []
    for name, value in bound.arguments.items():
        starred = bound.signature.parameters[name].kind == inspect.Parameter.VAR_POSITIONAL
        names += [f"{name}[{n}]" for n in range(len(value))] if starred else [name]
    return names[: len(bound.args)]


def _random_sources(forward: Callable[..., Any], arguments: Iterable[Any]) -> list[Any]:
    """What `forward` may draw from: a Generator that it is given or names, or np.random."""
    values = [argument.rng if isinstance(argument, Mode) else argument for argument in arguments]
    sources = []
    if inspect.isfunction(forward):
        outside = inspect.getclosurevars(forward)
        values += [*outside.nonlocals.values(), *outside.globals.values()]
        if "random" in forward.__code__.co_names:
            sources.append(np.random.get_bit_generator())  # type: ignore[attr-defined]
    return sources + [v.bit_generator for v in values if isinstance(v, np.random.Generator)]


@contextmanager
def _contained(in_forward: bool) -> Iterator[None]:
    """Turn an exception in the code being checked into a Fault."""
    try:
        with np.errstate(all="ignore"):
            yield
    except Fault:
        raise
    except NotImplementedError:
        raise Fault("blank", "It is not written yet.", in_forward) from None
    except Exception as error:
        text = " ".join([f"It raised {error!r}.", *getattr(error, "__notes__", [])])
        if any(word in str(error) for word in ("matmul", "not aligned")):
            advice = "A matrix product's inner sizes differ: is a transpose missing or misplaced?"
            raise Fault("transpose", f"{advice} {text}", in_forward) from error
        if any(word in str(error) for word in ("broadcast", "shape", "dimension", "axis")):
            advice = "Two shapes don't fit: write each array's shape beside its line."
            raise Fault("shape", f"{advice} {text}", in_forward) from error
        raise Fault("error", text, in_forward) from error


def _refuse_changes(
    now: Mapping[str, Array], before: Mapping[str, Array], in_forward: bool
) -> None:
    for name, array in now.items():
        if not np.array_equal(array, before[name], equal_nan=True):
            advice = "Other code still needs it: write `a = a * b`, not `a *= b`, or copy it first."
            raise Fault("in_place", f"It changes {name} in place. {advice}", in_forward)


def is_float_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


def _as_float64(value: Any) -> Any:
    if is_float_array(value):
        return np.array(value, np.float64, order="C")
    return copy.deepcopy(value)


def _fresh(value: Any) -> Any:
    """A copy of whatever a function might plausibly change."""
    if isinstance(value, np.ndarray):
        return value.copy()
    return copy.deepcopy(value) if isinstance(value, dict | list) else value


def _flatten(y: Any) -> Array:
    if is_float_array(y):
        return y.flatten()
    with _contained(in_forward=True):
        parts = y if isinstance(y, tuple) else (y,)
        return np.concatenate([np.ravel(part) for part in parts], dtype=np.float64)


def _unflatten(flat: Array, like: Any) -> Any:
    if isinstance(like, tuple):
        pieces = np.split(flat, np.cumsum([np.size(part) for part in like])[:-1])
        return tuple(map(_unflatten, pieces, like))
    return flat.reshape(np.shape(like)).copy()[()]  # a number, if the output is one
