"""Neural collaborative filtering (He et al. 2017): GMF, MLP, and NeuMF, which is both. Chapter 07.

A branch has tables of its own, and an interaction layer that turns a user's vector and an item's
into one. To try another interaction, override `NeuralCF.interactions`.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from annotated_types import Ge, Le

from ..nn.batch import USER, Batch, Layout
from ..nn.embedding import Embedding
from ..nn.examples import normal_arrays
from ..nn.linear import Linear
from ..nn.mlp import MLP
from ..nn.parameter import PREDICT, Layer, Mode
from ..nn.types import Array, Count, Example, Fraction, Positive, Rng
from .base import RANKING, WITH_PRIOR, Pretrainable, Stage


class Interaction(Protocol):
    """A layer from a user's vector and an item's to one vector.  (B, K), (B, K) -> (B, width)"""

    width: int

    def forward(self, p: Array, q: Array, mode: Mode) -> tuple[Array, Any]: ...
    def backward(self, dphi: Array, cache: Any) -> tuple[Array, Array]: ...


class ProductCache(NamedTuple):
    p: Array  # (B, K)
    q: Array  # (B, K)


def product(p: Array, q: Array) -> tuple[Array, ProductCache]:
    """The K terms of the dot product, not yet added up.  (B, K), (B, K) -> (B, K)"""
    # BEGIN SOLUTION
    return p * q, ProductCache(p, q)  # eq. 7.2
    # END SOLUTION


def product_backward(dphi: Array, cache: ProductCache) -> tuple[Array, Array]:
    """Gradients of p and q.  (B, K) -> (B, K), (B, K)"""
    p, q = cache
    # BEGIN SOLUTION
    return dphi * q, dphi * p  # eq. 7.8
    # END SOLUTION


def product_example(rng: Rng) -> Example:
    return normal_arrays(rng, p=(5, 3), q=(5, 3))


class ElementwiseProduct(Layer):
    """GMF's interaction. It has no parameters: the weights h belong to the output."""

    def __init__(self, size: int) -> None:
        self.width = size

    def forward(self, p: Array, q: Array, mode: Mode) -> tuple[Array, ProductCache]:
        return product(p, q)

    def backward(self, dphi: Array, cache: ProductCache) -> tuple[Array, Array]:
        return product_backward(dphi, cache)


class Tower(Layer):
    """The MLP's interaction: concatenate p and q, and let dense layers relate them."""

    def __init__(self, size: int, hidden: tuple[int, ...], rng: Rng, dropout: float = 0.0) -> None:
        self.size, self.width = size, (2 * size, *hidden)[-1]
        self.mlp = MLP(2 * size, hidden, rng, dropout=dropout)

    def forward(self, p: Array, q: Array, mode: Mode) -> tuple[Array, Any]:
        """The last layer's output, and the MLP's cache."""
        # BEGIN SOLUTION
        return self.mlp.forward(np.concatenate([p, q], axis=1), mode)  # eq. 7.3
        # END SOLUTION

    def backward(self, dphi: Array, cache: Any) -> tuple[Array, Array]:
        """Gradients of p and q. Each is `self.size` wide."""
        # BEGIN SOLUTION
        djoined = self.mlp.backward(dphi, cache)  # eq. 7.9: (B, 2K)
        return djoined[:, : self.size], djoined[:, self.size :]  # eq. 7.10
        # END SOLUTION


class Branch(Layer):
    """A table that no other branch reads, and an interaction.  Batch -> (B, width)"""

    def __init__(self, factors: Embedding, interaction: Interaction) -> None:
        self.factors, self.interaction = factors, interaction

    def forward(self, batch: Batch, mode: Mode) -> tuple[Array, Any]:
        pq, read = self.factors.forward(batch)  # (B, 2, K): the user, the item
        phi, interaction = self.interaction.forward(pq[:, 0], pq[:, 1], mode)
        return phi, (read, interaction)

    def backward(self, dphi: Array, cache: Any) -> None:
        read, interaction = cache
        dp, dq = self.interaction.backward(dphi, interaction)
        self.factors.backward(np.stack([dp, dq], axis=1), read)  # eq. 7.11


class NeuralCF(Pretrainable):
    """z = h · [φ of each branch] + b"""

    inputs = "ids"

    def __init__(
        self,
        layout: Layout,
        rng: Rng,
        interaction: Literal["neumf", "gmf", "mlp"] = "neumf",
        embedding_dim: Count = 32,
        hidden: tuple[Count, ...] = (64, 32),
        dropout: Fraction = 0.0,
        alpha: Annotated[float, Ge(0), Le(1)] = 0.5,
        init_std: Positive = 0.01,
    ) -> None:
        self.kind, self.hidden, self.dropout, self.alpha = interaction, hidden, dropout, alpha
        layers = self.interactions(embedding_dim, rng)
        self.branches = [Branch(Embedding(layout, embedding_dim, rng, init_std), i) for i in layers]
        ends = np.cumsum([layer.width for layer in layers])
        self.cuts = ends[:-1]  # where one branch's φ ends and the next begins
        self.output = Linear(ends[-1], 1, rng)  # h and b
        self.bias = self.output.bias
        for layer, h in zip(layers, np.split(self.output.W.value, self.cuts), strict=True):
            if isinstance(layer, ElementwiseProduct):
                h[...] = 1  # GMF starts as the dot product

    def interactions(self, size: int, rng: Rng) -> list[Interaction]:
        """One layer for each branch."""
        gmf: list[Interaction] = [ElementwiseProduct(size)]
        mlp: list[Interaction] = [Tower(size, self.hidden, rng, self.dropout)]
        return {"gmf": gmf, "mlp": mlp, "neumf": gmf + mlp}[self.kind]

    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, Any]:
        """The logits, and the caches (one for each branch, the output's)."""
        # BEGIN SOLUTION
        phis, caches = zip(*(b.forward(batch, mode) for b in self.branches), strict=True)
        z, output = self.output.forward(np.concatenate(phis, axis=1))  # eq. 7.4: (B, 1)
        return z[:, 0], (caches, output)
        # END SOLUTION

    def backward(self, dz: Array, cache: Any) -> None:
        caches, output = cache
        # BEGIN SOLUTION
        djoined = self.output.backward(dz[:, None], output)  # eq. 7.7
        dphis = np.split(djoined, self.cuts, axis=1)
        for branch, dphi, branch_cache in zip(self.branches, dphis, caches, strict=True):
            branch.backward(dphi, branch_cache)
        # END SOLUTION

    @classmethod
    def first_stages(cls) -> tuple[Stage, ...]:
        gmf = Stage(cls, {"interaction": "gmf"})
        return gmf, Stage(cls, {"interaction": "mlp"}, sizes=("embedding_dim", "hidden"))

    def start_from(self, gmf: "NeuralCF", mlp: "NeuralCF") -> None:
        """Copy both in, so that the logit is α times GMF's plus 1 − α times the MLP's."""
        for branch, source in zip(self.branches, (gmf, mlp), strict=True):
            branch.load_state_dict(source.branches[0].state_dict())
        a, b = self.alpha, 1 - self.alpha  # eq. 7.12
        self.output.W.value[...] = np.vstack([a * gmf.output.W.value, b * mlp.output.W.value])
        self.bias.value[...] = a * gmf.bias.value + b * mlp.bias.value

    @classmethod
    def unused_settings(cls, chosen: Mapping[str, Any]) -> dict[str, str]:
        unused = {} if chosen["pretrain"] else {"alpha": "it weighs the stages of pretrain=true"}
        if chosen["interaction"] != "neumf":
            unused |= dict.fromkeys(["pretrain", "alpha"], "only neumf has first stages")
        if chosen["interaction"] == "gmf":
            unused |= dict.fromkeys(["hidden", "dropout"], "gmf has no hidden layers")
        return unused

    def item_scorer(self, items: Batch) -> Callable[[Batch], Array] | None:
        if [type(branch.interaction) for branch in self.branches] != [ElementwiseProduct]:
            return None  # a network has to be run on every pair
        table, h = self.branches[0].factors.table.value, self.output.W.value[:, 0]
        q = table[items.ids[:, 0]] * h
        return lambda batch: table[batch.ids[:, USER]] @ q.T + self.bias.value

    tasks: ClassVar = {
        "ranking": {"pretrain": False, **RANKING, "learning_rate": 0.003, "l2": 0.01},
        "click": {"pretrain": False, "learning_rate": 0.001, "l2": 0.03, "with_prior": WITH_PRIOR},
        "rating": {"pretrain": False, "learning_rate": 0.001, "l2": 0.1, "with_prior": WITH_PRIOR},
    }
    check_settings = ({"embedding_dim": 3, "hidden": (6, 4), "dropout": 0.25},)
