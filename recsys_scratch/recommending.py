"""Top-k lists."""

from typing import Any

import numpy as np
import pandas as pd

from .data import cells
from .data.catalogue import Catalogue
from .errors import InputError, warn
from .fitted import Fitted
from .nn.types import Array, Ids
from .scoring import item_logits


def recommend(fitted: Fitted, user: Any, k: int) -> pd.DataFrame:
    """The user's k best unseen items, scored in the context of their last training row."""
    catalogue = _catalogue_of(fitted, k)
    if pd.api.types.is_list_like(user):
        raise InputError("recommend takes one user. Call it once for each.")
    (number,) = cells.positions_in(catalogue.names.user_index, [cells.as_text(user)])
    seen = catalogue.seen.items_of(number)  # none for a stranger, numbered -1
    items = np.delete(np.arange(catalogue.n_items), seen)
    if not 0 <= number < len(catalogue.user_rows):
        warn(f"User {user!r} has no training rows, so these are the most popular items.")
        popularity = catalogue.popularity[items]
        return _top(catalogue, items, popularity, popularity, k)
    row = catalogue.user_rows.take(np.array([number]))
    (z,) = item_logits(fitted.model, catalogue, row, items[None])
    return _top(catalogue, items, z, fitted.task.link(z), k)


def _catalogue_of(fitted: Fitted, k: int) -> Catalogue:
    if fitted.catalogue is None:
        raise InputError("To recommend, train with both a user and an item column named.")
    if k < 1:
        raise InputError(f"k is the length of the list, so it can't be {k}.")
    return fitted.catalogue


def _top(catalogue: Catalogue, items: Ids, order_by: Array, scores: Array, k: int) -> pd.DataFrame:
    """Ordered by `order_by`, since clipped ratings can tie where the logits don't."""
    top = np.argsort(-order_by, kind="stable")[:k]
    names, chosen = catalogue.names, items[top]
    ids = [int(names.items[i]) if names.integer_items else names.items[i] for i in chosen]
    frame = pd.DataFrame({"item": ids, "score": scores[top]})
    if names.titles:
        frame["title"] = [names.titles[i] for i in chosen]
    return frame
