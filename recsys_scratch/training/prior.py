"""What the quick linear fit gives a new model: a prior on each table row, and a place to start."""

from dataclasses import dataclass

import numpy as np

from ..data.encoder import Encoder
from ..data.examples import Examples
from ..metrics import as_loss
from ..models import LR, Model
from ..nn.embedding import Embedding, FeatureWeights
from ..nn.types import Array, NonNegative
from ..tasks import Metrics, Task
from ..tasks.prediction import Click
from ..tasks.ranking import Ranking
from ..tasks.scoring import batches, logits
from .linear_fit import LinearFit, linear_fit, pair_variances, read_counts

VECTOR_PRECISION = 5.0  # of every vector's prior
FIELD_FACTOR = 5.0  # to which this times its field's precision is added,
PLENTY = 2000  # unless its value has this many training rows
STRONGEST = 16.0  # for one example: more would change nothing, and make plain SGD overshoot
COMMON = 50  # rows, with which a value's linear weight owes little to any one label
GAINS = (1.0, 0.7, 0.4, 0.2, 0.1)


@dataclass(frozen=True)
class Prior:
    prior: NonNegative = 1.0  # multiplies the strengths that the data chooses
    linear_start: bool = False

    def apply(self, model: Model, task: Task, rows: Examples, encoder: Encoder) -> None:
        tables = [layer for layer in model.parts(Embedding) if layer.layout == encoder.layout]
        if not ((self.prior and tables) or self.linear_start):
            return
        if isinstance(task, Ranking):  # its labels are all 1, so there is nothing to fit
            counts = read_counts(rows.features, encoder.layout).clip(1)
            for layer in tables:
                layer.prior = (self.prior * VECTOR_PRECISION / counts).astype(np.float32)
            return
        y, logistic = task.labels(rows.y), isinstance(task, Click)
        fit = linear_fit(rows.features, y, encoder.layout, task.base_logit, logistic)
        if self.prior and tables:
            of_weights = np.append(0, fit.precisions.repeat(encoder.layout.sizes))
            has_vectors = not all(isinstance(layer, FeatureWeights) for layer in tables)
            of_vectors = _vector_precisions(fit, rows, encoder) if has_vectors else of_weights
            for layer in tables:
                precision = of_weights if isinstance(layer, FeatureWeights) else of_vectors
                # Each example that reads a row pays its share, so the row pays once an epoch.
                share = np.minimum(precision, len(rows) / 4) / fit.counts.clip(1)
                layer.prior = (self.prior * share.clip(max=STRONGEST)).astype(np.float32)
        if self.linear_start:
            _start(model, tables, fit, task.base_logit)


def _vector_precisions(fit: LinearFit, rows: Examples, encoder: Encoder) -> Array:
    """Large in a field that has no effect, alone or in a pair: a network would memorise it."""
    layout, schema = encoder.layout, encoder.schema
    is_id = [field.name in (schema.user, schema.item) for field in layout.fields]
    doubted = ~np.append(True, np.repeat(is_id, layout.sizes)) & (fit.counts < PLENTY)
    variances = 1 / fit.precisions
    if doubted.any():
        variances[: rows.features.ids.shape[1]] += pair_variances(rows.features.ids, fit)
    of_field = np.append(0, 1 / variances.repeat(layout.sizes))
    return VECTOR_PRECISION + FIELD_FACTOR * of_field * doubted


def _start(model: Model, tables: list[Embedding], fit: LinearFit, base: float) -> None:
    """Once the linear part is perfect, small random vectors get almost no gradient.

    So a common value's vector starts with its weight in it, and a network is left half to learn.
    """
    of_common = fit.weights * (fit.counts >= COMMON)
    for layer in tables:
        if not isinstance(layer, FeatureWeights):
            layer.table.value[:, 0] += of_common
    if start := model.linear_start:
        start.rest.value[...] = of_common / 2 if tables else 0
        start.weights.value[...], start.base.value[...] = fit.weights - start.rest.value, base
    else:
        model.parts(LR)[0].weights.table.value[: len(fit.weights), 0] = fit.weights


def with_best_gain(model: Model, task: Task, valid: Examples) -> Metrics:
    """Shrink what a network adds to its linear start, as far as suits the validation rows.

    On sparse data a network can amplify the noise in rare ids within its first epoch.
    """
    start, validation = model.linear_start, task.validation(valid)
    assert start
    start.gain.value[...], linear = 0, np.empty(len(valid))
    for chunk, batch in batches(model, valid.features):
        linear[chunk] = start.fixed(batch)
    start.gain.value[...] = 1
    added = logits(model, valid.features) - linear
    measured = {gain: validation.metrics(task.link(linear + gain * added)) for gain in GAINS}
    best = min(GAINS, key=lambda gain: as_loss(task.monitor, measured[gain][task.monitor]))
    start.gain.value[...] = best
    return measured[best]
