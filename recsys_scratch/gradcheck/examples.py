"""Tiny models with random parameters, and inputs that reach all their parts."""

import copy
import inspect
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..models.base import Model, prepare_all
from ..models.drn import DRN, Requests
from ..nn.batch import PADDING, Batch, Layout, TrainingSet, UserHistory
from ..nn.embedding import regularise
from ..nn.fields import Field
from ..nn.parameter import PREDICT
from ..nn.sequences import PackedSequence
from ..nn.types import Rng

N_ROWS = 6
SMALL = 4  # about what a size is cut to, unless the class or the caller names another
FIELDS = (
    Field("user", owner="user"),
    Field("item", owner="item"),
    Field("price", "numeric"),
    Field("tags", "multi", "item"),
)


def example_batches(n_fields: int, rng: Rng) -> tuple[Layout, list[Batch]]:
    """Batches with repeated ids: one with a number, a list and padding, and a plain one."""
    layout = Layout((3, 4, 2, 4)[:n_fields], FIELDS[:n_fields], history=4)
    plain = Batch(layout.offsets + rng.integers(layout.sizes, size=(N_ROWS, n_fields)))
    if n_fields == 2:
        return layout, [plain]
    lengths = rng.permutation([0, 1, 2, 2, 3, 4])[:, None]
    listed = layout.offsets[3] + rng.permuted(np.tile(np.arange(4), (N_ROWS, 1)), axis=1)
    filled = np.arange(4) < lengths
    ids = np.hstack([plain.ids[:, :3], np.where(filled, listed, PADDING)])
    x = np.hstack([np.ones((N_ROWS, 2)), rng.normal(size=(N_ROWS, 1)), filled / lengths.clip(1)])
    return layout, [Batch(ids, x, np.array([0, 1, 2, 3, 3, 3, 3])), plain]


def item_side(layout: Layout, batch: Batch) -> Batch:
    """Each row's item, with its own fields alone."""
    fields = np.arange(layout.n_fields) if batch.field_of_slot is None else batch.field_of_slot
    slots = np.isin(fields, layout.item_fields)
    x = None if batch.x is None else batch.x[:, slots]
    return Batch(batch.ids[:, slots], x, layout.item_fields.searchsorted(fields[slots]))


def example_history(layout: Layout, batch: Batch, rng: Rng) -> UserHistory:
    """Histories of lengths 0 to 4, over items that are candidates too."""
    items = item_side(layout, batch)
    packed = PackedSequence(rng.permutation(np.resize([0, 1, 2, 2, 3, 4], len(batch))))
    events, negatives = rng.integers(len(items), size=(2, len(packed.rows)))
    return UserHistory(items, events, packed, negatives)


def tiny_settings(model_type: type[Model], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The class's first `check_settings` with these changes, and its other sizes shrunk."""
    defaults, settings = _defaults(model_type), dict[str, Any]()
    # A width may have to divide by a small count, such as the number of heads.
    unit = math.lcm(*(n for n in defaults.values() if type(n) is int and 0 < n <= SMALL))
    for name, default in defaults.items():
        if type(default) is int:
            settings[name] = min(default, math.ceil(SMALL / unit) * unit)
        elif isinstance(default, tuple | list) and all(type(n) is int for n in default):
            settings[name] = type(default)(min(n, SMALL + 1) for n in default)
    return settings | taken_by(model_type, model_type.check_settings[0]) | dict(changes)


def variants(model_type: type[Model]) -> list[dict[str, Any]]:
    """The class's own; or else one with each switch flipped and each dropout on."""
    defaults = _defaults(model_type).items()
    other: dict[str, Any] = {name: not value for name, value in defaults if isinstance(value, bool)}
    other |= {
        name: 0.25
        for name, value in defaults
        if "drop" in name and value == 0 and name not in other
    }
    return [taken_by(model_type, changes) for changes in model_type.check_settings[1:]] or [other]


def _defaults(model_type: type[Model]) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(model_type).parameters.items()}


def taken_by(model_type: type[Model], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that a subclass inherits but whose keywords it lacks."""
    keywords = inspect.signature(model_type).parameters
    takes_any = any(keyword.kind == keyword.VAR_KEYWORD for keyword in keywords.values())
    return {name: value for name, value in settings.items() if takes_any or name in keywords}


def example_model(
    model_type: type[Model], rng: Rng, /, **settings: Any
) -> tuple[Any, Layout, list[Batch]]:
    """A tiny float64 model with random parameters and every penalty on, and batches for it."""
    layout, batches = example_batches(2 if model_type.inputs == "ids" else 4, rng)
    if model_type.inputs == "history":
        batches = [replace(b, history=example_history(layout, b, rng)) for b in batches]
    model = model_type(layout, rng, **tiny_settings(model_type, settings))  # type: ignore[call-arg]
    labels = np.arange(N_ROWS) % 2.0
    batches = [replace(batch, labels=labels) for batch in batches]
    train = TrainingSet(
        batches[-1].ids[:, :3], np.linspace(-1.5, 1.2, N_ROWS), 0, lambda: batches * 2
    )
    prepare_all(model, train)
    regularise(model, l2=0.3, l2_table=0.07)
    for batch in batches:
        with suppress(Exception):  # the checks will say what broke
            if (n_labels := model.forward(batch, PREDICT)[0].shape[1]) > 1:
                batch.labels = np.column_stack([np.roll(labels, n) for n in range(n_labels)])
    return randomised(model, rng), layout, batches


def example_q_network(
    network_type: type[DRN], rng: Rng, /, **settings: Any
) -> tuple[DRN, Requests]:
    """A tiny float64 Q-network with random parameters, and three requests for it."""
    shown = rng.permuted(np.tile(np.arange(4), (3, 1)), axis=1)[:, :2]
    state, news, targets = (rng.normal(size=shape) for shape in [(3, 5), (3, 4, 2), (3, 2)])
    network = network_type((5, 2), rng, **{"hidden": (6, 4), **settings})
    return randomised(network, rng), Requests(state, news, shown, targets)


def randomised(layer: Any, rng: Rng) -> Any:
    """A float64 copy with random parameters. The zeros that some start at would hide mistakes."""
    layer = copy.deepcopy(layer).astype(np.float64)
    for parameter in layer.parameters().values():
        parameter.value[...] = rng.normal(0, 0.7, parameter.value.shape)
    return layer
