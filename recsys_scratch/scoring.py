"""Running a trained model over many rows, a bounded number at a time."""

import numpy as np

from .data.catalogue import Catalogue
from .data.features import Features
from .errors import InputError
from .models import Model
from .nn.types import Array, Ids

CHUNK = 2048  # rows in one forward pass


def logits(model: Model, rows: Features) -> Array:
    """The model's raw score for each row, in predict mode.  -> (R,)"""
    z = np.empty(len(rows))
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(rows), CHUNK):
            chunk = np.arange(start, min(start + CHUNK, len(rows)))
            z[chunk], _ = model.forward(rows.take(chunk).batch())
    if not np.isfinite(z).all():
        raise InputError("The model's scores aren't finite. Train it with a lower learning_rate.")
    return z


def item_logits(model: Model, catalogue: Catalogue, rows: Features, items: Ids) -> Array:
    """The score of each row with each of its candidate items put in.  (R, C) -> (R, C)"""
    repeated = rows.take(np.arange(len(rows)).repeat(items.shape[1]))
    return logits(model, catalogue.with_items(repeated, items.ravel())).reshape(items.shape)
