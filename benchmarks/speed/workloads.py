"""Making each workload's rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import tables
from benchmarks.speed.cases import HISTORY
from benchmarks.speed.rows import Rows, Workload
from recsys_scratch import Dataset
from recsys_scratch.data import Encoder, split_rows
from recsys_scratch.data.encoded_split import EncodedSplit
from recsys_scratch.data.examples import Examples
from recsys_scratch.simulation.news_site import NEWS_WIDTH, STATE_WIDTH


def encoded(data: Dataset, history: int | None = None, split_seed: int = 0) -> list[Workload]:
    """Split and encoded as a fit would: scored on the validation rows, and on the test rows."""
    split = split_rows(data.frame, data.schema, data.split, split_seed)
    encoder = Encoder.fit(split.train, data.schema, history=history)
    rows = EncodedSplit.of(split, encoder, "history" if history else "fields")
    layout, of_item = rows.encoder.layout, rows.encoder.layout.item_fields

    def plain(examples: Examples) -> Rows:
        ids, y = examples.features.ids - layout.offsets, examples.y.astype(np.float32)
        if not history:
            return Rows(ids, y)
        spans, steps = examples.features.histories.spans, np.arange(history)
        places = (spans.starts[:, None] + steps) * (steps < spans.lengths[:, None])
        return Rows(ids, y, spans.values[places], spans.lengths)

    train = plain(rows.train)
    items = rows.train.features.histories.items.ids - layout.offsets[of_item] if history else None
    held_out = rows.valid, rows.test
    return [Workload(layout.sizes, train, plain(p), tuple(of_item), items) for p in held_out]


def zipf(n_ids: int, n_train: int = 2**15, n_test: int = 2**14, n_fields: int = 26) -> Workload:
    """The r-th id of a field is drawn in proportion to 1/r. Each has a planted weight."""
    rng, size = np.random.default_rng(0), n_ids // n_fields
    chance = 1 / np.arange(1, size + 1)
    ranks = rng.choice(size, (n_train + n_test, n_fields), p=chance / chance.sum())
    ids = rng.permutation(size)[ranks]
    logits = rng.normal(0, 0.4, (size, n_fields))[ids, np.arange(n_fields)].sum(axis=1)
    y = (logits - logits.mean() > rng.logistic(size=len(ids))).astype(np.float32)
    parts = (Rows(ids[part], y[part]) for part in (slice(n_train), slice(n_train, None)))
    return Workload((size,) * n_fields, *parts)


def spread(work: Workload, factor: int) -> Workload:
    """The same rows in a larger table, so that a batch has as many distinct ids."""
    parts = (replace(rows, x=rows.x * factor) for rows in (work.train, work.test))
    return Workload(tuple(size * factor for size in work.sizes), *parts)


def requests(n_train: int = 2**13, n_test: int = 2**11, n_candidates: int = 20) -> Workload:
    """The simulator's widths. Each candidate has its state's features first, and a planted Q."""
    rng, n = np.random.default_rng(0), n_train + n_test
    x = rng.standard_normal((n, n_candidates, STATE_WIDTH + NEWS_WIDTH), np.float32)
    x[:, :, :STATE_WIDTH] = x[:, :1, :STATE_WIDTH]
    advantage = np.tanh(x[:, :, 0] * x[:, :, -1])
    y = x[:, :, 1] + advantage - advantage.mean(axis=1, keepdims=True)
    parts = (Rows(x[part], y[part]) for part in (slice(n_train), slice(n_train, None)))
    return Workload((STATE_WIDTH, NEWS_WIDTH), *parts)


def make(name: str, folder: Path) -> Workload:
    if name in ("million", "requests"):
        return zipf(10**6) if name == "million" else requests()
    data = tables.ml100k(folder, "rating" if name == "ratings" else "click")
    if name == "histories":
        some = data.frame[data.frame["user"] % 8 == 0]
        return encoded(replace(data.keeping("year"), frame=some), HISTORY)[1]
    return encoded(data if name == "movielens" else data.keeping())[1]
