"""What a model must get right besides its gradients: a row has one score, however it is asked."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ..models.base import Model
from ..models.contract import output_fault
from ..nn.batch import Batch, Layout
from ..nn.parameter import PREDICT
from .examples import item_side
from .results import Check, Diagnosis

MIXES_ROWS = "Outside training, a row's logit changes with the other rows of its batch."
DISAGREES = "Its logits differ from those of `forward`."


def inconsistencies(model: Model, layout: Layout, batch: Batch) -> Iterator[Check]:
    """A failed check for each fault, on a batch with one slot for each field."""
    name = type(model).__name__
    with suppress(Exception), np.errstate(all="ignore"):  # the gradient checks explain an error
        if fault := output_fault(output := model.forward(batch, PREDICT), len(batch)):
            yield Check(f"{name}.forward", diagnosis=Diagnosis("returns", fault))
        z, scorer = output[0], model.item_scorer(item_side(layout, batch))
        if scorer and not np.allclose(scorer(batch).diagonal(), z, equal_nan=True):
            yield Check(f"{name}.item_scorer", diagnosis=Diagnosis("inconsistent", DISAGREES))
        if not batch.history:
            alone = model.forward(Batch(batch.ids[:2]), PREDICT)[0]
            if not np.allclose(alone, z[:2], equal_nan=True):
                yield Check(f"{name}.forward", diagnosis=Diagnosis("inconsistent", MIXES_ROWS))
