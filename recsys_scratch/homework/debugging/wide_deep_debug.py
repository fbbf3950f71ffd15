"""An ensemble: each part has its own sigmoid, and their probabilities are mixed."""

from typing import NamedTuple

from ...nn.activations import sigmoid
from ...nn.examples import normal_arrays
from ...nn.types import Array, Example, Rng


class EnsembleCache(NamedTuple):
    wide: Array  # (B,), a probability
    deep: Array  # (B,), a probability
    mix: Array  # (1,)
    p: Array  # (B,)


def ensemble(z_wide: Array, z_deep: Array, mix: Array) -> tuple[Array, EnsembleCache]:
    """mix σ(z_wide) + (1 - mix) σ(z_deep).  (B,), (B,), (1,) -> (B,)"""
    wide, deep = sigmoid(z_wide)[0], sigmoid(z_deep)[0]
    p = mix * wide + (1 - mix) * deep
    return p, EnsembleCache(wide, deep, mix, p)


def ensemble_backward(dp: Array, cache: EnsembleCache) -> tuple[Array, Array, Array]:
    """Gradients of z_wide, z_deep and mix.  (B,) -> (B,), (B,), (1,)"""
    wide, deep, mix, p = cache
    dz_wide = dp * mix * wide * (1 - wide)
    dz_deep = dp * (1 - mix) * deep * (1 - deep)
    return dz_wide, dz_deep, (dp * (p - deep)).sum() / mix


def ensemble_example(rng: Rng) -> Example:
    return normal_arrays(rng, z_wide=5, z_deep=5) | {"mix": rng.uniform(0.2, 0.8, 1)}
