"""The margin by which matrix factorisation ranks one item above another."""

from typing import NamedTuple

from ...nn.types import Array, Example, Rng


class MarginCache(NamedTuple):
    user: Array  # (B, K)
    gap: Array  # (B, K), liked - other


def margin(user: Array, liked: Array, other: Array) -> tuple[Array, MarginCache]:
    """The liked item's score less the other item's.  (B, K) three times -> (B,)"""
    gap = liked - other
    return (user * gap).sum(axis=1), MarginCache(user, gap)


def margin_backward(dm: Array, cache: MarginCache) -> tuple[Array, Array, Array]:
    """Gradients of user, liked and other.  (B,) -> (B, K) three times"""
    user, gap = cache
    column = dm.reshape(-1, 1)
    duser = column * gap
    dgap = column * user
    return duser, dgap, -dgap


def margin_example(rng: Rng) -> Example:
    return {name: rng.normal(size=(5, 3)) for name in ("user", "liked", "other")}
