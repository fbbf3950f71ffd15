"""The building blocks, each with a hand-written backward pass.

An *operation* is three functions: `op` returns an output and a cache; `op_backward(dy, cache)`
returns one gradient for each float array that `op` takes positionally (keyword-only arguments are
constants); `op_example(rng)` makes small inputs for the gradient checker. A *layer* owns parameters
and calls operations.

Shapes: B rows in a batch, F fields, S slots (one per field, more for a multi-valued field),
P pairs of fields, K embedding size, N rows in a table, D and H the widths into and out of a dense
layer.
"""

from .batch import Batch, Layout
from .dropout import Dropout
from .embedding import Embedding
from .linear import Linear
from .mlp import MLP, Head
from .normalization import BatchNorm
from .parameter import Buffer, Layer, Parameter
from .penalty import L2
from .pooling import FieldEmbedding

__all__ = [
    "L2",
    "MLP",
    "Batch",
    "BatchNorm",
    "Buffer",
    "Dropout",
    "Embedding",
    "FieldEmbedding",
    "Head",
    "Layer",
    "Layout",
    "Linear",
    "Parameter",
]
