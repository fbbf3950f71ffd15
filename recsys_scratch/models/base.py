"""What a model is: a constructor, `forward` and `backward`. Everything else has a default."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..errors import InputError
from ..nn.batch import Batch, Inputs, Sampling, TrainingSet
from ..nn.embedding import Embedding, FeatureWeights
from ..nn.linear_start import LinearStart
from ..nn.losses import Loss, ShiftedLoss, sampled_softmax, sampled_softmax_backward
from ..nn.optimizers import Optimizer
from ..nn.parameter import PREDICT, Layer, Mode, Parameter
from ..nn.penalty import Penalties
from ..nn.types import Array, Ids

# An epoch with sampled negatives is long, and its validation noisy.
RANKING = {"batch_size": 1024, "patience": 5}
# What changes when the data chooses the penalties, as it does unless one is given.
WITH_PRIOR = {"linear_start": True, "learning_rate": 0.003, "l2": 0.003}


class Model(Layer, ABC):
    """Built as `Model(layout, rng, **settings)`. The constructor's keywords are its settings."""

    @abstractmethod
    def forward(self, batch: Batch, mode: Mode = PREDICT) -> tuple[Array, Any]:
        """The logits, (B,), and a cache for `backward`."""

    def backward(self, dz: Array, cache: Any) -> None:
        """Add to every parameter's gradient, given the gradient of the logits."""
        raise NotImplementedError(f"{type(self).__name__}.backward is not written yet.")

    # Training. A model is a Layer, so it may also define `prepare` and `penalties`.

    inputs: ClassVar[Inputs] = "fields"
    sampling: Sampling | None = "pointwise"  # None for a closed form, which `prepare` solves

    def loss(self, batch: Batch, mode: Mode, criterion: Loss) -> tuple[float, Any]:
        """The batch's loss without the penalties, and a cache. `criterion` is the task's."""
        z, cache = self.forward(batch, mode)
        assert batch.labels is not None
        if np.shape(z) != batch.labels.shape:
            raise InputError(
                f"{type(self).__name__}.forward should give one logit for each label, in shape "
                f"{batch.labels.shape}, and gave shape {np.shape(z)}."
            )
        value, criterion_cache = criterion.forward(z.ravel(), y=batch.labels.ravel())
        return float(value), (cache, z.shape, criterion, criterion_cache)

    def loss_backward(self, dloss: float, cache: Any) -> None:
        forward_cache, shape, criterion, criterion_cache = cache
        self.backward(criterion.backward(dloss, criterion_cache).reshape(shape), forward_cache)

    linear_start: LinearStart | None = None  # under that setting, if the model holds no LR

    # A model whose score is a product can rank each row against many negatives that all share. It
    # defines cross_forward(batch, items) -> ((B, C), cache), and cross_backward(dz, cache).
    shares_negatives = False

    def own_optimizers(self, batch_size: int) -> list[Optimizer]:
        """Optimizers for any parameters that the model's design keeps from the chosen one."""
        return []

    # Serving

    def item_scorer(self, items: Batch) -> Callable[[Batch], Array] | None:
        """A function from B rows to their logits for these C items, (B, C), by a matrix product.

        `items` holds the items' own fields, id first. With None, every pair is run as a row.
        """
        return None

    def fold_in(self, liked: Ids, items: Batch) -> Array | None:
        """The logits for these C items, (C,), of a new user who likes those rows of the table.

        With None, the new user is taken for a mean of like-minded known ones.
        """
        return None

    def __init_subclass__(cls, **keywords: Any) -> None:
        """A class with a forward pass of its own can't be scored by its parent's product."""
        super().__init_subclass__(**keywords)
        if "forward" in vars(cls) and "item_scorer" not in vars(cls):
            cls.item_scorer = Model.item_scorer  # type: ignore[method-assign]
        if "forward" in vars(cls) and "shares_negatives" not in vars(cls):
            cls.shares_negatives = False

    def vectors(self, field: int, rows: Ids) -> Array | None:
        """The embeddings of some of one field's values, side by side if there are several."""
        tables = self._vector_tables()
        return np.hstack([table[rows] for table in tables]) if tables else None

    def start_vectors(self, field: int, rows: Ids, vectors: Array) -> None:
        """Start some of one field's embeddings at the given vectors."""
        tables = [table for table in self._vector_tables() if table.shape[1] == vectors.shape[1]]
        if not tables:
            name, size = type(self).__name__, vectors.shape[1]
            raise InputError(f"{name} has no embeddings of length {size} to start from vectors.")
        for table in tables:
            table[rows] = vectors

    def _vector_tables(self) -> list[Array]:
        return [e.table.value for e in self.parts(Embedding) if not isinstance(e, FeatureWeights)]

    # Settings

    @classmethod
    def unused_settings(cls, chosen: Mapping[str, Any]) -> dict[str, str]:
        """The settings that would have no effect beside the chosen ones, each with the reason."""
        return {}

    # The tasks that it serves, its default first, each with the settings that suit it there.
    tasks: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "click": {"learning_rate": 0.001, "l2": 0.01},
        "rating": {"learning_rate": 0.001, "l2": 0.03},
        "ranking": {**RANKING, "learning_rate": 0.003, "l2": 0.01},
    }
    # For the gradient checker: a tiny instance with every part on, then changes to it that take
    # the code's other paths. Sizes that aren't named here are shrunk.
    check_settings: ClassVar[Sequence[Mapping[str, Any]]] = ({},)


class Stage(NamedTuple):
    """A model to train first, so that another can start from its weights."""

    model: type[Model]
    settings: Mapping[str, Any] = {}  # that make it this stage
    sizes: tuple[str, ...] = ("embedding_dim",)  # settings that the two models must share


class Pretrainable(Model):
    """A model that can start from the weights of others. It has the setting `pretrain`."""

    start_from: Callable[..., None]  # copies the weights in; takes one argument for each stage

    @classmethod
    @abstractmethod
    def first_stages(cls) -> tuple[Stage, ...]: ...


def prepare_all(model: Model, train: TrainingSet) -> None:
    """Start the outermost `bias` that is one number at the base logit, and prepare each layer."""
    biases = [getattr(part, "bias", None) for part in model.parts(Layer) if isinstance(part, Model)]
    if bias := next((b for b in biases if isinstance(b, Parameter) and b.value.size == 1), None):
        bias.value[...] = train.base_logit
    for layer in reversed(model.parts(Layer)):
        layer.prepare(train)


class AgainstShared(NamedTuple):
    """The sampled softmax of each row against the negatives that the batch shares."""

    model: Any

    def loss(self, batch: Batch, mode: Mode, _: Loss) -> tuple[float, Any]:
        assert batch.negatives
        z_pos, pos_cache = self.model.forward(batch, mode)
        z_neg, neg_cache = self.model.cross_forward(batch, batch.negatives.items)
        loss, loss_cache = sampled_softmax(z_pos, z_neg, log_q=batch.negatives.log_q)
        return float(loss), (pos_cache, neg_cache, loss_cache)

    def loss_backward(self, dloss: float, cache: Any) -> None:
        pos_cache, neg_cache, loss_cache = cache
        dz_pos, dz_neg = sampled_softmax_backward(dloss, loss_cache)
        self.model.backward(dz_pos, pos_cache)
        self.model.cross_backward(dz_neg, neg_cache)


class Objective:
    """What training lowers, and the checker differentiates: a model's loss plus its penalties."""

    def __init__(self, model: Model, criterion: Loss) -> None:
        self.model, self.criterion, self.penalties = model, criterion, Penalties(model.parts(Layer))

    def forward(self, batch: Batch, mode: Mode) -> tuple[float, Any]:
        criterion = self.criterion
        if start := getattr(self.model, "linear_start", None):  # the checker passes DRN too
            criterion = ShiftedLoss(criterion, start.offsets(batch))
        source: Any = AgainstShared(self.model) if getattr(batch, "negatives", None) else self.model
        loss, loss_cache = source.loss(batch, mode, criterion)
        penalty, penalty_cache = self.penalties.forward(batch)
        return float(loss) + penalty, (source, loss_cache, penalty_cache)

    def backward(self, dloss: float, cache: Any) -> None:
        source, loss_cache, penalty_cache = cache
        source.loss_backward(dloss, loss_cache)
        self.penalties.backward(dloss, penalty_cache)
