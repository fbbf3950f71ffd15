"""Every speed trick in the package. Each function's docstring gives the plain NumPy it equals."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import DTypeLike

from .types import Array, Ids

CACHE_LINE = 64  # bytes


def unique(ids: Ids) -> tuple[Ids, Ids]:
    """`np.unique(ids, return_inverse=True)`, for a flat array of ids below 2³¹."""
    largest = int(ids.max(initial=0))
    if largest < 64 * len(ids):  # few enough possible ids to mark each one that occurs
        occurs = np.zeros(largest + 1, bool)
        occurs[ids] = True
        (rows,) = occurs.nonzero()
        places = np.empty(len(occurs), np.intp)
        places[rows] = np.arange(len(rows))
        return rows, places.take(ids)
    # Each id carries its place in its low bits, because a sort beats an argsort.
    keys = np.sort((ids.astype(np.int64, copy=False) << 32) | np.arange(len(ids)))
    ordered = (keys >> 32).astype(np.intp, copy=False)
    is_first = np.ones(len(ids), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    positions = np.empty(len(ids), np.intp)
    positions[keys & 0xFFFFFFFF] = is_first.cumsum() - 1
    return ordered.compress(is_first), positions


def sum_by_row(values: Array, rows: Ids, n_rows: int) -> Array:
    """`np.add.at(total, rows, values)` on a total of zeros.  (..., K), (...) -> (n_rows, K)"""
    total = np.zeros((n_rows, values.shape[-1]), values.dtype)
    source, target = np.ascontiguousarray(values), total
    if total.shape[1] % 2 == 0 and total.dtype.char in "fd":
        pair = total.dtype.char.upper()  # one complex addition is two real ones
        source, target = source.view(pair), total.view(pair)
    cells = rows
    if target.shape[1] > 1:
        cells = np.arange(target.size).reshape(target.shape).take(rows, axis=0)
    np.add.at(target.ravel(), cells.ravel(), source.ravel())  # fast on a flat index only
    return total


def sum_slots(e: Array) -> Array:
    """`e.sum(axis=1)`, which NumPy is slow at when K is small.  (B, S, K) -> (B, K)"""
    return np.einsum("bsk->bk", e)


def put_rows(table: Array, rows: Ids, values: Array) -> None:
    """`table[rows] = values`, copying each row as one block of bytes."""
    row = np.dtype((np.void, table.itemsize * table.shape[1]))
    table.view(row).put(rows, values.view(row))


def expit(x: Array) -> Array:
    """`sigmoid(x)[0]`, under SciPy's name: σ(x) with no cache."""
    with np.errstate(over="ignore"):  # 1 / inf is 0, which is right
        return 1 / (1 + np.exp(-x))


def solve_updated(G: Array, U: Array) -> Array:
    """`np.linalg.solve(G + U.T @ U, U.sum(axis=0))` for each U.  (K, K), (B, L, K) -> (B, K)"""
    _, L, K = U.shape
    if L >= K:
        return np.linalg.solve(G + U.mT @ U, U.sum(axis=1)[..., None])[..., 0]
    # By Woodbury's identity, a system of L equations does in place of one of K.
    V = (U.reshape(-1, K) @ _inverse(G.tobytes(), G.dtype.char, K)).reshape(U.shape)
    c = np.linalg.solve(V @ U.mT + np.eye(L, dtype=U.dtype), np.ones(L, U.dtype))
    return (c[:, None] @ V)[:, 0]


@lru_cache(maxsize=1)
def _inverse(matrix: bytes, dtype: str, size: int) -> Array:
    return np.linalg.inv(np.frombuffer(matrix, dtype).reshape(size, size))


def invert_positive_definite(A: Array) -> Array:
    """`np.linalg.inv(A)` for a symmetric, positive definite A, by halves in A's own precision."""
    if (half := len(A) // 2) < 128:
        return np.linalg.inv(A)
    top, B = invert_positive_definite(A[:half, :half]), A[:half, half:]
    inverse, C = np.empty_like(A), top @ B
    inverse[half:, half:] = bottom = invert_positive_definite(A[half:, half:] - B.T @ C)
    inverse[:half, half:] = corner = -C @ bottom
    inverse[half:, :half], inverse[:half, :half] = corner.T, top - corner @ C.T
    return inverse


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """`np.zeros`, starting on a cache line, so that a row of 16 floats is one line and not two."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(n_bytes + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + n_bytes].view(dtype).reshape(shape)


def flush_subnormals(array: Array) -> None:
    """Zero what has all but decayed, such as a dead unit's momentum. CPUs are slow on it."""
    array[np.abs(array) < 1e-30] = 0


# Once it has freed one large block, glibc recycles smaller ones without new page faults.
np.empty(31 * 2**20, np.uint8)
