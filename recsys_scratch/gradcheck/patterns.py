"""The mistakes that can be recognised from how a wrong gradient relates to the true one.

Each pattern tests an exact relation, and returns None if it doesn't hold.
"""

from collections.abc import Callable, Iterator
from itertools import permutations

import numpy as np

from ..nn.types import Array
from .evidence import Evidence, close, is_zero, mixture, same
from .results import Diagnosis


def not_finite(e: Evidence) -> Diagnosis | None:
    if np.isfinite(e.comparison.analytic).all():
        return None
    advice = "Look for a division by zero, the log of zero, or the exp of a large number."
    return Diagnosis("nan", f"It holds NaN or infinity. {advice}")


def swapped(e: Evidence) -> Diagnosis | None:
    for other in e.others:
        crossed = same(e.comparison.analytic, other.numeric) and not is_zero(other.numeric).all()
        if crossed and not other.passed and same(other.analytic, e.comparison.numeric):
            if same(other.numeric, -e.comparison.numeric):
                return None  # that is more simply two wrong signs
            return Diagnosis("swapped", f"It is the gradient of {other.name}: the two are swapped.")
    return None


def transposed(e: Evidence) -> Diagnosis | None:
    yours, true = e.comparison.analytic, e.comparison.numeric
    if yours.squeeze().ndim < 2:
        return None
    for axes in list(permutations(range(true.ndim)))[1:]:
        if same(yours, true.transpose(axes)):
            return Diagnosis("transpose", f"It is the true gradient with its axes in order {axes}.")
        if yours.shape == true.shape and same(yours.ravel(), true.transpose(axes).ravel()):
            return Diagnosis("transpose", "It was reshaped where it had to be transposed.")
    return None


def wrong_shape(e: Evidence) -> Diagnosis | None:
    yours, true = e.comparison.analytic, e.comparison.numeric
    if e.comparison.shapes_agree:
        return None
    message = f"Its shape is {yours.shape}, but {e.name} has shape {true.shape}."
    if same(yours.ravel(), true.ravel()):
        message += " The numbers are right: look for a stray keepdims or a missing axis."
    for axis in range(yours.ndim):
        if yours.shape[axis] > 1 and same(yours.sum(axis=axis).ravel(), true.ravel()):
            message += f" Sum it over axis {axis}: what was broadcast forward is summed backward."
    if all(
        a == b or 1 in (a, b) for a, b in zip(yours.shape[::-1], true.shape[::-1], strict=False)
    ):
        message += " NumPy would broadcast the two without complaint."
    return Diagnosis("shape", message)


def all_zeros(e: Evidence) -> Diagnosis | None:
    if np.abs(e.yours).max() > 1e-12 * np.abs(e.true).max():  # terms may cancel to rounding
        return None
    parameter = e.subject.parameters.get(e.name)
    if parameter and parameter.grad is None:
        return Diagnosis("left_out", "No gradient reaches it: the branch it sits on is left out.")
    return Diagnosis("zeros", "It is all zeros. Is it filled in before it is returned?")


def constant_factor(e: Evidence) -> Diagnosis | None:
    weights = mixture(e.yours, e.true)
    if weights is None and e.true.size == 1 and not is_zero(e.true).all():
        # Any two numbers have a ratio. It is constant if it survives a change of upstream.
        weights = mixture(e.your_jacobian, e.true_jacobian) if e.is_linear else None
    if weights is None:
        return None
    if abs(weights[0]) < 1e-9:
        return Diagnosis("zeros", "It is zero but for rounding: its terms cancel.")
    if e.dy.size == 1 and same(e.yours_for(2 * e.dy), e.comparison.analytic):
        return None  # the "factor" is the one upstream number
    return _scaled("It", float(weights[0]), e)


def _scaled(what: str, factor: float, e: Evidence) -> Diagnosis:
    if np.isclose(factor, -1):
        return Diagnosis("sign", f"{what} has the wrong sign.")
    meanings = {2.0: "a 2 too many, or a lost ½", 0.5: "a ½ too many, or a lost 2"}
    shapes = [np.shape(a) for a in e.subject.arguments.values() if isinstance(a, np.ndarray)]
    for shape in [*shapes, e.output.shape]:
        for axis, n in enumerate(shape):
            length = f"{n}, the batch size" if axis == 0 else f"{n}, the length of axis {axis}"
            meanings.setdefault(n, f"{length}: a sum where a mean belongs")
            meanings.setdefault(1 / max(n, 1), f"one over {length}: a mean where a sum belongs")
    meaning = next((f" ({m})" for f, m in meanings.items() if np.isclose(abs(factor), f)), "")
    return Diagnosis("factor", f"{what} is {factor:.4g} times the true value{meaning}.")


def upstream_ignored(e: Evidence) -> Diagnosis | None:
    if not same(e.yours_for(2 * e.dy + 1), e.comparison.analytic):
        return None
    return Diagnosis(
        "upstream", "It ignores the upstream gradient. The chain rule multiplies by it."
    )


def missing_mask(e: Evidence) -> Diagnosis | None:
    """Every true path is there, plus some that the forward pass shut."""
    if not e.is_linear:
        return None
    extra = ~close(e.your_jacobian, e.true_jacobian)
    if not is_zero(e.true_jacobian[extra]).all():
        return None
    if e.reopens(extra):
        return Diagnosis("relu_mask", "It passes through units that a ReLU shut. Apply its mask.")
    zero = is_zero(e.true_jacobian)
    unused = np.logical_or.outer(zero.all(axis=1), zero.all(axis=0))
    if not unused[extra].all() and not _has_mask(e):
        return None
    return Diagnosis("padding", "It leaks into padded or masked entries, whose gradient is zero.")


def _has_mask(e: Evidence) -> bool:
    arrays = (a for a in e.subject.arguments.values() if isinstance(a, np.ndarray))
    return any(a.dtype.kind in "bf" and not a.all() for a in arrays)


def only_diagonal(e: Evidence) -> Diagnosis | None:
    if e.output.shape != e.true.shape or not e.is_linear:
        return None
    off = ~np.eye(e.true.size, dtype=bool)
    if not is_zero(e.your_jacobian[off]).all() or is_zero(e.true_jacobian[off]).all():
        return None
    return Diagnosis(
        "diagonal",
        "Its Jacobian is only a diagonal. But each input also moves the other outputs, as "
        "through a softmax's denominator or a batch's statistics.",
    )


def paths_dropped(e: Evidence) -> Diagnosis | None:
    """Every path that is there is true, but some are missing."""
    if not e.is_linear:
        return None
    yours, true = e.your_jacobian, e.true_jacobian
    missing = ~close(yours, true)
    if not is_zero(yours[missing]).all():
        return None
    affected = np.asarray(missing.any(axis=0))
    if e.read_counts and not is_zero(yours[:, affected]).all(axis=0).any():
        return _OVERWRITTEN
    return Diagnosis("left_out", f"Part of it is missing{_where(affected, e)}.")


_OVERWRITTEN = Diagnosis(
    "overwritten",
    "Repeated ids overwrite each other where they should be summed. `g[ids] += d` keeps one "
    "contribution for each id; `np.add.at(g, ids, d)` keeps them all.",
)


def _where(affected: Array, e: Evidence) -> str:
    affected = affected.reshape(e.true.shape)
    for axis in range(affected.ndim):
        places = np.unique(np.nonzero(affected)[axis])
        if len(places) < affected.shape[axis]:
            return f", at {places.tolist()} along axis {axis}: a step or a slot is left out"
    return ": a path or a time step is left out"


def repeats_overwritten(e: Evidence) -> Diagnosis | None:
    """Wrong in just the rows that an integer argument names more than once."""
    for counts in e.read_counts:
        wrong = e.comparison.wrong.reshape(len(counts), -1).any(axis=1)
        if (counts == 1).any() and (wrong == (counts > 1)).all():
            return _OVERWRITTEN
    return None


def slice_left_out(e: Evidence) -> Diagnosis | None:
    for axis in range(e.true.ndim):
        rest = tuple(a for a in range(e.true.ndim) if a != axis)
        empty = ~e.yours.any(axis=rest) & ~is_zero(e.true).all(axis=rest)
        if empty.any() and rest:
            where = f"at {np.flatnonzero(empty).tolist()} along axis {axis}"
            return Diagnosis("left_out", f"It is zero {where}: a step or a slot is left out.")
    return None


def one_term(e: Evidence) -> Diagnosis | None:
    """Off by a whole multiple of a simple term."""
    reaching = (e.dy @ ~is_zero(e.true_jacobian)).reshape(e.true.shape)
    terms = {f"the upstream gradient times {e.name}": reaching * e.tensor}
    if e.output.shape == e.true.shape:
        terms["the upstream gradient itself, as from a skip connection"] = e.dy
    for description, term in terms.items():
        weights = mixture(e.yours - e.true, term)
        if weights is not None and np.isclose(abs(weights[0]), 2):
            return Diagnosis("sign", f"One term has the wrong sign: {description}.")
        if weights is not None and np.isclose(abs(weights[0]), 1):
            return Diagnosis("left_out", f"One term is left out, or added: {description}.")
    return None


def one_branch(e: Evidence) -> Diagnosis | None:
    """Zeroing another tensor cuts the branch through it, which splits the true gradient in two."""
    for other in reversed(e.others):
        around = e.true_with({other.name: 0})
        weights = mixture(e.yours, around, e.true - around)
        if weights is None or not np.isclose(weights, 1).any():
            continue
        through = bool(np.isclose(weights[0], 1))
        branch = f"The branch that {'passes through' if through else 'bypasses'} {other.name}"
        if abs(weights[int(through)]) < 1e-5:
            return Diagnosis(
                "left_out", f"{branch} is left out. Add the gradients of all branches."
            )
        return _scaled(branch, float(weights[int(through)]), e)
    return None


def assumes_symmetry(e: Evidence) -> Diagnosis | None:
    for name, matrix in e.subject.tensors.items():
        for axis in (
            a for a in range(1, matrix.ndim) if matrix.shape[a - 1] == matrix.shape[a] > 1
        ):
            symmetric = {name: (matrix + matrix.swapaxes(axis - 1, axis)) / 2}
            with e.subject.setting(symmetric):
                yours = e.yours_for(e.dy)
            if same(yours, e.true_with(symmetric)):
                return Diagnosis("transpose", f"It is right only if {name} equals its transpose.")
    return None


def missing_factor(e: Evidence) -> Diagnosis | None:
    for name, factor in _aligned_inputs(e):
        if same(e.yours * factor, e.true):
            if np.isin(factor, (0, 1)).all() or not factor.all():
                return Diagnosis(
                    "padding", f"It lacks the factor {name}, so it leaks into padding."
                )
            return Diagnosis("missing_factor", f"It lacks the factor {name}.")
    return None


def _aligned_inputs(e: Evidence) -> Iterator[tuple[str, Array]]:
    """The float arguments that line up with the gradient's first or last axes."""
    for name, array in e.subject.arguments.items():
        if isinstance(array, np.ndarray) and array.dtype.kind in "bf" and array.ndim:
            if array.shape == e.true.shape[: array.ndim]:
                yield name, array.reshape(array.shape + (1,) * (e.true.ndim - array.ndim))
            elif array.shape == e.true.shape[-array.ndim :]:
                yield name, array


def factor_by_slice(e: Evidence) -> Diagnosis | None:
    for axis in range(e.true.ndim):
        yours, true = (
            np.moveaxis(a, axis, 0).reshape(a.shape[axis], -1) for a in (e.yours, e.true)
        )
        ratio = (yours * true).sum(axis=1) / (true * true).sum(axis=1).clip(1e-300)
        if (~is_zero(true)).sum(axis=1).max() > 1 and same(ratio[:, None] * true, yours):
            listed = ", ".join(f"{r:.3g}" for r in ratio[:8])
            factors = ratio[~is_zero(true).all(axis=1)]
            if np.allclose(np.abs(factors), 1):
                return Diagnosis("sign", f"Some slices along axis {axis} have the wrong sign.")
            if np.allclose(factors * (factors - 1), 0, atol=1e-6):
                return None
            return Diagnosis(
                "factor", f"Each slice along axis {axis} is off by a factor: {listed}."
            )
    return None


def shared_term(e: Evidence) -> Diagnosis | None:
    """Off by what flows through a mean or a variance, which a whole axis shares."""
    for axis in (axis for axis, n in enumerate(e.true.shape) if n > 2):
        centred = e.tensor - e.tensor.mean(axis=axis, keepdims=True)
        for statistic, pattern in (("sum or mean", np.ones_like(centred)), ("variance", centred)):
            residue = e.yours - e.true
            overlap = (residue * pattern).sum(axis=axis, keepdims=True)
            size = (pattern * pattern).sum(axis=axis, keepdims=True).clip(1e-300)
            if same(overlap / size * pattern, residue):
                path = f"the path through the {statistic} over axis {axis}"
                return Diagnosis("left_out", f"It is right but for {path}: missing or wrong.")
    return None


Pattern = Callable[[Evidence], Diagnosis | None]
ANY_SHAPE: tuple[Pattern, ...] = (not_finite, swapped, transposed, wrong_shape)
RIGHT_SHAPE: tuple[Pattern, ...] = (
    all_zeros,
    constant_factor,
    upstream_ignored,
    only_diagonal,
    missing_mask,
    paths_dropped,
    repeats_overwritten,
    assumes_symmetry,
    slice_left_out,
    one_term,
    missing_factor,
    one_branch,
    factor_by_slice,
    shared_term,
)
