"""Laying out the P = F(F - 1)/2 pairs of fields, and sending their gradients back."""

from functools import cache

import numpy as np

from ..errors import InputError
from .memory import require_memory
from .types import Array, Ids


@cache
def pair_indices(n_fields: int) -> tuple[Ids, Ids]:
    """The first and the second field of each pair: (0, 1), (0, 2), ..., (1, 2), ...  (P,), (P,)"""
    first, second = np.triu_indices(n_fields, 1)
    return first, second


def count_pairs(n_fields: int) -> int:
    if n_fields < 2:
        raise InputError("This model works on pairs of fields, and the table has only one field.")
    return n_fields * (n_fields - 1) // 2


def split_pairs(e: Array) -> tuple[Array, Array]:
    """Each pair's first vector and its second.  (B, F, K) -> (B, P, K), (B, P, K)"""
    advice = "Use fewer fields, or lower batch_size or embedding_dim."
    require_memory(4 * e.nbytes * e.shape[1], "The pairs of fields", advice)
    first, second = pair_indices(e.shape[1])
    return e.take(first, axis=1), e.take(second, axis=1)


def sum_into_fields(dfirst: Array, dsecond: Array, n_fields: int) -> Array:
    """Each field collects from all the pairs that it is in.  (B, P, K), (B, P, K) -> (B, F, K)"""
    first, second = pair_indices(n_fields)
    identity = np.eye(n_fields, dtype=dfirst.dtype)
    return identity.take(first, axis=1) @ dfirst + identity.take(second, axis=1) @ dsecond
