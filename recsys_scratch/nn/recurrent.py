"""The gated recurrent unit (Cho et al. 2014), and the loop over time. Chapter 17.

A step works on the n histories that are still running. Inputs and hidden states are both H wide.
"""

from typing import Any, NamedTuple

import numpy as np

from .examples import normal_arrays
from .fast import expit
from .initializers import glorot
from .parameter import Layer, Parameter, add_grads
from .sequences import PackedSequence
from .types import Array, Example, Rng


class GatesCache(NamedTuple):
    e: Array  # (n, H)
    h: Array  # (n, H)
    W: Array  # (3, H, H)
    U: Array  # (3, H, H)
    u: Array  # (n, H), the update gate
    r: Array  # (n, H), the reset gate
    m: Array  # (n, H), h @ U_c
    c: Array  # (n, H), the candidate hidden state


def gates(
    e: Array, h: Array, W: Array, U: Array, b: Array
) -> tuple[tuple[Array, Array], GatesCache]:
    """The update gate u and the candidate hidden state c, from the input e and the last state h.

    (n, H), (n, H), (3, H, H), (3, H, H), (3, H) -> (n, H), (n, H)
    """
    (W_u, W_r, W_c), (U_u, U_r, U_c), (b_u, b_r, b_c) = W, U, b
    # BEGIN SOLUTION
    u = expit(e @ W_u + h @ U_u + b_u)  # eq. 17.1
    r = expit(e @ W_r + h @ U_r + b_r)  # eq. 17.1
    m = h @ U_c
    c = np.tanh(e @ W_c + r * m + b_c)  # eq. 17.2
    return (u, c), GatesCache(e, h, W, U, u, r, m, c)
    # END SOLUTION


def gates_backward(dy: tuple[Array, Array], cache: GatesCache) -> tuple[Array, ...]:
    """Gradients of e, h, W, U and b, given those of u and c."""
    (du, dc), (e, h, (W_u, W_r, W_c), (U_u, U_r, U_c), u, r, m, c) = dy, cache
    # BEGIN SOLUTION
    dx_u = du * u * (1 - u)  # eq. 17.11
    dx_c = dc * (1 - c**2)  # eq. 17.11
    dm = dx_c * r  # eq. 17.11
    dx_r = dx_c * m * r * (1 - r)  # eq. 17.11
    dh = dx_u @ U_u.T + dx_r @ U_r.T + dm @ U_c.T  # eq. 17.12
    dU = np.array([h.T @ dx_u, h.T @ dx_r, h.T @ dm])  # eq. 17.12
    de = dx_u @ W_u.T + dx_r @ W_r.T + dx_c @ W_c.T  # eq. 17.15
    dW = np.array([e.T @ dx_u, e.T @ dx_r, e.T @ dx_c])  # eq. 17.15
    db = np.array([dx_u.sum(axis=0), dx_r.sum(axis=0), dx_c.sum(axis=0)])  # eq. 17.15
    return de, dh, dW, dU, db
    # END SOLUTION


def gates_example(rng: Rng) -> Example:
    return normal_arrays(rng, e=(5, 4), h=(5, 4), W=(3, 4, 4), U=(3, 4, 4), b=(3, 4))


class BlendCache(NamedTuple):
    h: Array  # (n, H), as are the others
    c: Array
    s: Array


def blend(h: Array, c: Array, s: Array) -> tuple[Array, BlendCache]:
    """The next hidden state: h where the gate value s is 0, and c where it is 1.  All (n, H)."""
    # BEGIN SOLUTION
    h_next = (1 - s) * h + s * c  # eq. 17.3
    return h_next, BlendCache(h, c, s)
    # END SOLUTION


def blend_backward(dh_next: Array, cache: BlendCache) -> tuple[Array, Array, Array]:
    """Gradients of h, c and s.  All (n, H)."""
    h, c, s = cache
    # BEGIN SOLUTION
    dh = (1 - s) * dh_next  # eq. 17.10
    dc = s * dh_next  # eq. 17.10
    ds = (c - h) * dh_next  # eq. 17.10
    return dh, dc, ds
    # END SOLUTION


def blend_example(rng: Rng) -> Example:
    return normal_arrays(rng, h=(5, 4), c=(5, 4)) | {"s": rng.uniform(size=(5, 4))}


class Gates(Layer):
    """The operation `gates`, with its weights."""

    def __init__(self, width: int, rng: Rng) -> None:
        self.W = Parameter([glorot(width, width, rng) for _ in "urc"])
        self.U = Parameter([glorot(width, width, rng) for _ in "urc"])
        self.b = Parameter(np.zeros((3, width)))

    def forward(self, e: Array, h: Array) -> tuple[tuple[Array, Array], GatesCache]:
        return gates(e, h, self.W.value, self.U.value, self.b.value)

    def backward(self, dy: tuple[Array, Array], cache: GatesCache) -> tuple[Array, Array]:
        de, dh, *grads = gates_backward(dy, cache)
        add_grads([self.W, self.U, self.b], grads)
        return de, dh


class Cell(Layer):
    """One step, from the last hidden state and the step's inputs to the next hidden state.

    Its backward pass returns the gradient of the last state, and then one for each input.
    """

    def __init__(self, width: int, rng: Rng) -> None:
        self.gates = Gates(width, rng)


class GRUCell(Cell):
    def forward(self, h: Array, e: Array) -> tuple[Array, Any]:
        (u, c), gates_cache = self.gates.forward(e, h)
        h_next, blend_cache = blend(h, c, u)
        return h_next, (gates_cache, blend_cache)

    def backward(self, dh_next: Array, cache: Any) -> tuple[Array, Array]:
        gates_cache, blend_cache = cache
        dh_kept, dc, du = blend_backward(dh_next, blend_cache)
        de, dh_gates = self.gates.backward((du, dc), gates_cache)
        return dh_kept + dh_gates, de  # eq. 17.14


class RNN(Layer):
    """Runs a cell along packed histories, and gives the hidden state after each event."""

    def __init__(self, cell: Any) -> None:
        self.cell = cell

    def forward(self, packed: PackedSequence, *inputs: Array) -> tuple[Array, Any]:
        """The N states, and the cache: (packed, inputs, a list of the cell's caches).

        Each input has a row for each event, and the first is (N, H). `packed.slices` gives the
        events of each step, and `packed.sizes` their number n. They go on from the first n states.
        """
        states, caches = np.empty_like(inputs[0]), []
        h = np.zeros((packed.n_rows, states.shape[1]), states.dtype)
        # BEGIN SOLUTION
        for step, n in zip(packed.slices, packed.sizes, strict=True):
            h, cache = self.cell.forward(h[:n], *(x[step] for x in inputs))  # eq. 17.3
            states[step] = h
            caches.append(cache)
        return states, (packed, inputs, caches)
        # END SOLUTION

    def backward(self, dstates: Array, cache: Any) -> tuple[Array, ...]:
        """Backpropagation through time. Returns a tuple with each input's gradient."""
        packed, inputs, caches = cache
        dinputs = tuple(np.empty_like(x) for x in inputs)
        # BEGIN SOLUTION
        dh_next = dstates[:0]  # what the following step sends back; nothing follows the last
        for step, step_cache in zip(reversed(packed.slices), reversed(caches), strict=True):
            dh = dstates[step].copy()
            dh[: len(dh_next)] += dh_next  # eq. 17.14
            dh_next, *dstep = self.cell.backward(dh, step_cache)
            for dx, dx_step in zip(dinputs, dstep, strict=True):
                dx[step] = dx_step
        return dinputs
        # END SOLUTION
