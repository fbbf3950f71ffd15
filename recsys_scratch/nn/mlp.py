"""The multi-layer perceptron."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

from .activations import Activation, ActivationName
from .dropout import Dropout
from .linear import Linear
from .normalization import BatchNorm
from .parameter import Layer, Mode
from .types import Array, Rng

# A name, or a layer's class, which is given the width.
ActivationLike: TypeAlias = ActivationName | Callable[[int], Any]


def activation_layer(activation: ActivationLike, width: int) -> Any:
    return Activation(activation) if isinstance(activation, str) else activation(width)


class Hidden(Layer):
    """Linear, batch norm if asked for, activation, dropout."""

    def __init__(
        self, n_in: int, n_out: int, rng: Rng, activation: ActivationLike, rate: float, norm: bool
    ) -> None:
        self.linear = Linear(n_in, n_out, rng, bias=not norm)  # batch norm would cancel a bias
        self.norm = BatchNorm(n_out) if norm else None
        self.activation = activation_layer(activation, n_out)
        self.dropout = Dropout(rate)

    def forward(self, x: Array, mode: Mode) -> tuple[Array, Any]:
        h, linear_cache = self.linear.forward(x)
        h, norm_cache = self.norm.forward(h, mode) if self.norm else (h, None)
        h, activation_cache = self.activation.forward(h, mode)
        h, dropout_cache = self.dropout.forward(h, mode)
        return h, (linear_cache, norm_cache, activation_cache, dropout_cache)

    def backward(self, dh: Array, cache: Any) -> Array:
        linear_cache, norm_cache, activation_cache, dropout_cache = cache
        dh = self.dropout.backward(dh, dropout_cache)
        dh = self.activation.backward(dh, activation_cache)
        dh = self.norm.backward(dh, norm_cache) if self.norm else dh
        return self.linear.backward(dh, linear_cache)


class MLP(Layer):
    """Hidden layers, one after another.  (B, n_in) -> (B, widths[-1])"""

    def __init__(
        self,
        n_in: int,
        widths: Sequence[int],
        rng: Rng,
        activation: ActivationLike = "relu",
        dropout: float = 0.0,
        batch_norm: bool = False,
    ) -> None:
        self.layers = [
            Hidden(below, above, rng, activation, dropout, batch_norm)
            for below, above in pairwise([n_in, *widths])
        ]

    def forward(self, x: Array, mode: Mode) -> tuple[Array, list[Any]]:
        """Returns the last layer's output, and the layers' caches from first to last."""
        # BEGIN SOLUTION
        caches = []
        for layer in self.layers:
            x, cache = layer.forward(x, mode)  # eq. 2.28
            caches.append(cache)
        return x, caches
        # END SOLUTION

    def backward(self, dy: Array, caches: list[Any]) -> Array:
        """Has every layer collect its gradients, and returns the gradient of x."""
        # BEGIN SOLUTION
        for layer, cache in zip(reversed(self.layers), reversed(caches), strict=True):
            dy = layer.backward(dy, cache)  # eq. 2.29
        return dy
        # END SOLUTION


class Head(Layer):
    """An MLP, and a linear layer that turns its last units into one number.  (B, n_in) -> (B,)"""

    def __init__(
        self, n_in: int, widths: Sequence[int], rng: Rng, bias: bool = True, **mlp_options: Any
    ) -> None:
        self.mlp = MLP(n_in, widths, rng, **mlp_options)
        self.output = Linear((n_in, *widths)[-1], 1, rng, bias)

    def forward(self, x: Array, mode: Mode) -> tuple[Array, Any]:
        h, mlp_cache = self.mlp.forward(x, mode)
        z, output_cache = self.output.forward(h)
        return z[:, 0], (mlp_cache, output_cache)

    def backward(self, dz: Array, cache: Any) -> Array:
        mlp_cache, output_cache = cache
        dh = self.output.backward(dz[:, None], output_cache)
        return self.mlp.backward(dh, mlp_cache)
