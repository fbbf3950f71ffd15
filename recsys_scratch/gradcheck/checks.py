"""Checking one forward and backward pair."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..errors import InputError
from ..nn.types import Array, Rng
from . import patterns
from .differences import TensorComparison, compare_tensor
from .evidence import Evidence, TooLarge, same
from .results import NO_PATTERN, Check, Diagnosis, GradientReport
from .subject import Fault, Subject

UNREPEATABLE = (
    "It gives different outputs for the same inputs. Pass a dropout mask or a NumPy Generator in "
    "as an argument; every run then gets the same draws."
)
FLAT = "Its output doesn't move with any input, so a check would prove nothing. Try other inputs."
KINKS = Diagnosis(
    "kinks", "Most entries lie on a kink, where no derivative exists. Try other inputs."
)


def check_operation(
    forward: Callable[..., Any],
    backward: Callable[..., Any],
    /,
    *args: Any,
    seed: int = 0,
    wrt: Sequence[str] | None = None,
    **kwargs: Any,
) -> GradientReport:
    """Compare `backward(dy, cache)` with finite differences of `forward(*args, **kwargs)`.

    `forward` returns (output, cache). `backward` returns a gradient for each float array that
    isn't keyword-only, or for those named in `wrt`. With no inputs given, they come from the
    function beside `forward` whose name ends in `_example`.
    """
    rng = np.random.default_rng(seed)
    if not args and not kwargs:
        example = sibling(forward, "example")
        if example is None:
            raise InputError(f"Give the inputs too, or define {name_of(forward)}_example(rng).")
        kwargs = example(rng)
    subject = Subject(forward, backward, args, kwargs, wrt=[wrt] if isinstance(wrt, str) else wrt)
    return GradientReport(
        name_of(backward), (check(subject, name_of(forward), name_of(backward), rng),)
    )


def sibling(forward: Callable[..., Any], suffix: str) -> Callable[..., Any] | None:
    """The function `<forward>_<suffix>` in the same module."""
    return getattr(forward, "__globals__", {}).get(f"{name_of(forward)}_{suffix}")


def name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def check(subject: Subject, forward_name: str, backward_name: str, rng: Rng) -> Check:
    try:
        y = subject.output()
        if not np.isfinite(y).all():
            raise Fault("nan", "Its output holds NaN or infinity.", in_forward=True)
        if not np.array_equal(y, subject.output()):
            raise Fault("random", UNREPEATABLE, in_forward=True)
        # Random, and away from 0 and 1: all ones would pass a softmax backward that returns zeros.
        dy = rng.choice([-1, 1], y.size) * rng.uniform(1.1, 1.9, y.size)
        gradients = subject.gradients(dy)
        comparisons = tuple(
            compare_tensor(subject, name, dy, grad) for name, grad in gradients.items()
        )
        if all(comparison.passed for comparison in comparisons):
            if not any(comparison.numeric.any() for comparison in comparisons):
                raise Fault("flat", FLAT, in_forward=True)
            _require_adding(subject, dy, gradients)
            return Check(backward_name, comparisons)
    except Fault as fault:
        name = forward_name if fault.in_forward else backward_name
        return Check(name, diagnosis=Diagnosis(fault.kind, str(fault)))
    return Check(backward_name, comparisons, *diagnose(subject, dy, comparisons))


def _require_adding(subject: Subject, dy: Array, once: dict[str, Array]) -> None:
    """A layer that is used twice must leave twice the gradient in its parameters."""
    twice = subject.gradients(dy, clear=False) if subject.parameters else {}
    for name in subject.parameters:
        if not same(twice[name], 2 * once[name]):
            raise Fault("overwritten", f"It replaces the gradient of {name}. Call add_grad.")


def diagnose(
    subject: Subject, dy: Array, comparisons: tuple[TensorComparison, ...]
) -> tuple[Diagnosis, TensorComparison]:
    """The first pattern that fits any wrong tensor. One mistake often spoils several."""
    cases = [
        Evidence(subject, dy, c, tuple(other for other in comparisons if other is not c))
        for c in comparisons
        if c.wrong.any()
    ]
    if not cases:
        return KINKS, next(c for c in comparisons if not c.passed)
    for pattern in patterns.ANY_SHAPE + patterns.RIGHT_SHAPE:
        for case in cases:
            with suppress(Fault, TooLarge), np.errstate(all="ignore"):
                if diagnosis := pattern(case):
                    return diagnosis, case.comparison
    return NO_PATTERN, cases[0].comparison
