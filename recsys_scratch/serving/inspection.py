"""Reading what a trained model has learned, by the names of its fields and values."""

import numpy as np
import pandas as pd

from ..data.examples import features_of
from ..data.features import Features
from ..errors import InputError, counting_unknowns
from ..models.afm import AFM
from ..models.dien import DIEN
from ..models.din import DIN
from ..models.wide_deep import Wide, WideDeep
from ..nn.batch import ITEM, USER
from ..nn.history import history_of
from ..nn.pairs import pair_indices
from ..nn.rows import concatenated_ranges
from ..tasks.scoring import batches
from ..training.fitted import Fitted


def embeddings(fitted: Fitted, field: str | None) -> pd.DataFrame:
    encoder, catalogue = fitted.encoder, fitted.catalogue
    name = field or encoder.schema.item
    if name is None:
        raise InputError(f"There is no item column, so name a field: {encoder.schema}.")
    place = encoder.layout.place(name)
    vectors = fitted.model.vectors(place, encoder.layout.known_rows(place))
    if vectors is None:
        raise InputError(f"{fitted.name} has no embeddings.")
    values = np.array(encoder.all_coders[place].row_names[1:], dtype=object)
    if catalogue and place in (USER, ITEM):
        as_given = catalogue.names.of_users if place == USER else catalogue.names.of_items
        values = as_given(np.arange(len(values)))
    return pd.DataFrame(vectors.copy(), pd.Index(values, name=encoder.layout.fields[place].name))


def attention(fitted: Fitted, frame: pd.DataFrame) -> pd.DataFrame:
    model, encoder = fitted.model, fitted.encoder
    if not isinstance(model, AFM | DIN | DIEN):
        raise InputError(f"{fitted.name} has no attention weights; afm, din and dien have.")
    with counting_unknowns() as unknown:
        features = features_of(frame, encoder, fitted.catalogue, unknown)
    if isinstance(model, DIN | DIEN):
        return _event_weights(fitted, model, features, frame.index)
    names = np.array([field.name for field in encoder.layout.fields], dtype=object)
    sides = [names[side] for side in pair_indices(len(names))]
    weights = np.empty((len(frame), model.n_pairs), np.float32)
    for rows, batch in batches(model, features):
        weights[rows] = model.forward(batch)[1].attention.softmax.a
    return pd.DataFrame(
        weights, frame.index, pd.MultiIndex.from_arrays(sides, names=["first", "second"])
    )


def _event_weights(
    fitted: Fitted, model: DIN | DIEN, features: Features, index: pd.Index
) -> pd.DataFrame:
    """A line for each event of each row's history, oldest first, under that row's index."""
    assert features.histories and fitted.catalogue
    spans = features.histories.spans
    firsts, weights = spans.lengths.cumsum() - spans.lengths, np.empty(spans.lengths.sum())
    for rows, batch in batches(model, features):
        packed = history_of(batch).packed
        weights[firsts[rows[packed.rows]] + packed.times] = model.event_weights(batch)
    items = spans.values[concatenated_ranges(spans.starts, spans.lengths)[1]]
    return fitted.catalogue.names.table(items, weight=weights).set_index(
        index.repeat(spans.lengths)
    )


def crosses(fitted: Fitted) -> pd.DataFrame:
    wide = fitted.model.wide if isinstance(fitted.model, WideDeep) else fitted.model
    if not isinstance(wide, Wide):
        raise InputError(f"{fitted.name} has no cross features; wide_deep has.")
    names = [f"{field}={value}" for field, value in fitted.encoder.row_names()]

    def describe(key: int) -> str:
        others, last = divmod(key, wide.n_features)
        return f"{describe(others)}, {names[last]}" if others else names[last]

    keys, weights = wide.known.value[1:], wide.weights.table.value[wide.n_features :, 0]
    kept = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
    described = [f"AND({describe(key)})" for key in keys[kept].tolist()]
    return pd.DataFrame({"cross": described, "weight": weights[kept]})
