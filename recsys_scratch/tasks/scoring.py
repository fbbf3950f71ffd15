"""Running a trained model over many rows, a bounded number at a time."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain

import numpy as np
from threadpoolctl import ThreadpoolController

from ..data.batching import grouped_parts, ordered_parts
from ..data.catalogue import Catalogue
from ..data.features import Features
from ..errors import Diverged
from ..models import Model
from ..nn.batch import Batch
from ..nn.parameter import PREDICT, find_all
from ..nn.types import Array, Ids
from .sampling import GROUPED_BY

CHUNK = 1024  # rows in one forward pass
CHUNK_BYTES = 2**27  # or fewer, if they would take more memory than this
FEW_ROWS = 16  # which aren't worth measuring
GROUPS = 256  # or groups of rows, for a model that is trained on them
SCORES_AT_ONCE = 2**18
WORTH_A_THREAD = 20_000  # rows
BURST = 8  # parts


def bytes_per_row(model: Model, rows: Features) -> int:
    """About what a row adds to a step: three times what the longest adds to the model's cache."""

    def cached(n_copies: int) -> int:
        _, cache = model.forward(rows.take(np.full(n_copies, longest)).batch(), PREDICT)
        return sum(array.nbytes for array in find_all(np.ndarray, cache).values())

    longest = rows.longest_row()
    with np.errstate(all="ignore"):
        return 3 * abs(cached(1) - cached(2))


def batches(model: Model, rows: Features) -> Iterator[tuple[Ids, Batch]]:
    """The rows a chunk at a time, each with its row numbers."""
    if model.sampling in GROUPED_BY:
        chunks = grouped_parts(rows.ids[:, GROUPED_BY[model.sampling]], GROUPS)
    else:
        row_bytes = bytes_per_row(model, rows) if len(rows) > FEW_ROWS else 0
        chunks = ordered_parts(len(rows), min(CHUNK, 1 + CHUNK_BYTES // (1 + row_bytes)))
    return ((chunk, rows.take(chunk).batch()) for chunk in chunks)


def made_ahead(parts: Iterator[Features]) -> Iterator[Features]:
    """The parts, made in bursts by another thread. During a burst, BLAS leaves it a core."""
    part: Features | None = next(parts)
    if part is not None and len(part) < WORTH_A_THREAD:
        yield from chain([part], parts)
        return
    blas, coming = ThreadpoolController().select(user_api="blas"), deque[Future[Features | None]]()
    n_threads = min((library["num_threads"] for library in blas.info()), default=1)
    with ThreadPoolExecutor(1) as maker:
        while part is not None:
            if len(coming) <= 1:
                coming.extend(maker.submit(next, parts, None) for _ in range(BURST))
            with blas.limit(limits=max(1, n_threads - (not coming[-1].done()))):
                yield part
            part = coming.popleft().result()


def blocks(n_rows: int, n_candidates: int) -> list[Ids]:
    """The rows in order, few enough at a time to hold a score for each of their candidates."""
    return ordered_parts(n_rows, max(1, SCORES_AT_ONCE // max(1, n_candidates)))


def logits(model: Model, rows: Features) -> Array:
    """The model's raw score for each row, in predict mode.  -> (R,)"""
    z = np.empty(len(rows))
    with np.errstate(all="ignore"):  # a score that isn't finite is reported below
        for chunk, batch in batches(model, rows):
            z[chunk], _ = model.forward(batch, PREDICT)
            if start := model.linear_start:
                z[chunk] = start.gain.value * z[chunk] + start.fixed(batch)
    return _finite(z)


def _finite(z: Array) -> Array:
    if not np.isfinite(z).all():
        raise Diverged("The model's scores aren't finite. If it has a learning_rate, lower it.")
    return z


def item_logits(model: Model, catalogue: Catalogue, rows: Features, items: Ids) -> Array:
    """The score of each row with each of its candidate items put in.  (R, C) -> (R, C)"""
    repeated = rows.take(np.arange(len(rows)).repeat(items.shape[1]))
    return logits(model, catalogue.with_items(repeated, items.ravel())).reshape(items.shape)


def scores_by_product(model: Model, catalogue: Catalogue | None) -> bool:
    if catalogue is None or catalogue.counts or type(model).item_scorer is Model.item_scorer:
        return False
    an_item = catalogue.item_rows.take(np.zeros(1, int)).only(catalogue.item_fields)
    return model.item_scorer(an_item.batch()) is not None


def catalogue_logits(
    model: Model, catalogue: Catalogue, items: Ids | None = None
) -> Callable[[Features], Array]:
    """A function from rows to their scores for these items, or all, until the weights change."""
    chosen = np.arange(catalogue.n_items) if items is None else items
    of_items = catalogue.item_rows.take(chosen).only(catalogue.item_fields).batch()
    product = None if catalogue.counts else model.item_scorer(of_items)

    def score(rows: Features) -> Array:
        if product and (start := model.linear_start):
            own_item, batch = rows.only(catalogue.item_fields).batch(), rows.batch()
            fixed = (start.fixed(batch) - start.fixed(own_item))[:, None] + start.fixed(of_items)
            return _finite(start.gain.value * product(batch) + fixed)
        if product:
            return _finite(product(rows.batch()))
        return item_logits(
            model, catalogue, rows, np.broadcast_to(chosen, (len(rows), len(chosen)))
        )

    return score
