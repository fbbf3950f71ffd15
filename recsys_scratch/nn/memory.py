"""Refusing at once what can't fit in this machine's memory."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..errors import InputError

BYTES_PER_WEIGHT = 24  # itself, its gradient, the optimizer's two, the best epoch's copy, scratch
ALWAYS_FITS = 2**28  # bytes

_weights_so_far: ContextVar[int | None] = ContextVar("weights so far", default=None)


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    if n_bytes < ALWAYS_FITS:
        return
    import psutil  # only here, so that small models need NumPy alone

    if n_bytes > (total := psutil.virtual_memory().total):
        raise InputError(
            f"{what} would need about {n_bytes / 1e9:,.0f} GB or more, and this machine has "
            f"{total / 1e9:,.0f} GB. {advice}"
        )


@contextmanager
def counting_weights() -> Iterator[None]:
    """Inside, `reserve_weights` judges all the arrays of a new model together."""
    token = _weights_so_far.set(0)
    try:
        yield
    except MemoryError as error:
        raise InputError(f"The model doesn't fit in memory. {error}.") from None
    finally:
        _weights_so_far.reset(token)


def reserve_weights(*shape: int) -> None:
    """Call before making an array of weights, which is refused if it could never be trained."""
    if min(shape) < 1:
        raise InputError(f"A layer's sizes must be 1 or more, and these are {shape}.")
    so_far = _weights_so_far.get()
    total = (so_far or 0) + math.prod(map(int, shape))
    advice = "Lower embedding_dim or hidden."
    require_memory(BYTES_PER_WEIGHT * total, f"A model of {total:,} weights", advice)
    if so_far is not None:
        _weights_so_far.set(total)
