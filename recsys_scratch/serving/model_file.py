"""A trained model to and from its file. docs/model-file.md describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from ..data.catalogue import Catalogue, Names
from ..data.conventions import Conventions
from ..data.encoder import Encoder
from ..data.features import Features, RaggedArray
from ..data.histories import Events
from ..data.interactions import Interactions
from ..errors import InputError
from ..models import MODELS, Model, model_class
from ..nn.batch import Batch
from ..nn.parameter import PREDICT
from ..nn.types import Array
from ..tasks import TASKS, Targets
from ..training import settings
from ..training.fit import new_model
from ..training.fitted import Fitted
from ..training.history import History
from . import archive

PROBE_ROWS = 32


@dataclass(frozen=True)
class Header:
    model: str
    settings: dict[str, Any]
    encoder: Encoder
    targets: Targets
    names: Names | None
    history: History
    conventions: Conventions
    own_class: bool = False  # if so, `model` is only a label: it is never looked up or imported


def save(fitted: Fitted, path: Path) -> None:
    """A reader's own model is saved with a few scores, which a rebuilt copy must give too."""
    model_type, catalogue = type(fitted.model), fitted.catalogue
    defaults = {name: p.default for name, p in settings.accepted_by(model_type).items()}
    header = Header(
        fitted.name,
        # A default that is a function can't be written, and needn't be.
        {k: v for k, v in fitted.settings.items() if not (callable(v) and v is defaults[k])},
        fitted.encoder,
        fitted.task.targets,
        catalogue.names if catalogue else None,
        fitted.history,
        fitted.conventions,
        own_class=model_type not in MODELS.values(),
    )
    try:
        described = TypeAdapter(Header).dump_python(header, mode="json")
    except ValueError as error:
        advice = "A setting must be a number, a text or a list of them to be saved."
        raise InputError(f"{advice} {error}") from None
    weights, others = fitted.model.state_dict(), _catalogue_arrays(catalogue) if catalogue else {}
    if header.own_class:
        others["probe"] = _probe(fitted)
        copy, _ = _restored(model_type, TypeAdapter(Header).validate_python(described), weights)
        advice = (
            f"{fitted.name} would score differently once it is loaded, so it isn't saved. Keep "
            "whatever it learns or computes from the data in a Parameter or a Buffer."
        )
        _require_scores(replace(fitted, model=copy), others["probe"], advice)
    archive.write(path, described, weights, others)


def _probe(fitted: Fitted) -> Array:
    """The logits of a few rows that the file alone can give again."""
    layout, catalogue, rows = fitted.encoder.layout, fitted.catalogue, np.arange(PROBE_ROWS)
    batch = Batch(layout.offsets + rows[:, None] % layout.sizes)
    if catalogue:
        batch = catalogue.rows_now(rows % len(catalogue.user_rows), fitted.encoder).batch()
    return fitted.model.forward(batch, PREDICT)[0]


def _require_scores(fitted: Fitted, expected: Array, advice: str) -> None:
    try:
        same = np.allclose(_probe(fitted), expected, rtol=1e-3, atol=1e-4)
    except Exception as error:
        raise InputError(f"{advice} It raised {error!r}.") from error
    if not same:
        raise InputError(advice)


def load(path: Path, model_type: type[Model] | None = None) -> Fitted:
    with archive.opened(path) as (described, weights, arrays):
        name = described["model"]
        if not described.get("own_class"):
            model_type, wanted = model_class(name), model_type
            if wanted not in (None, model_type):
                raise InputError(f"{path} holds the package's {name}, so it needs no other class.")
        elif model_type is None or model_type in MODELS.values() or model_type.__name__ != name:
            raise InputError(
                f"{path} holds a model of the class {name!r}, but not its code. Give that very "
                "class: model=TheClass in Python, or --model file.py:TheClass to a command."
            )
        header = TypeAdapter(Header).validate_python(described)
        model, chosen = _restored(model_type, header, weights)
        catalogue = _catalogue(header, arrays) if header.encoder.schema.has_ids else None
        task = settings.build(TASKS[header.encoder.schema.task], chosen, header.targets, catalogue)
        fitted = Fitted(
            name, chosen, header.encoder, catalogue, task, model, header.history, header.conventions
        )
        if header.own_class:
            advice = f"{name} scores differently from when {path} was saved: has its code changed?"
            _require_scores(fitted, arrays["probe"], advice)
        return fitted


def _restored(
    model_type: type[Model], header: Header, weights: Mapping[str, Array]
) -> tuple[Model, dict[str, Any]]:
    try:
        given = settings.parse(model_type, header.settings)
    except InputError as error:
        raise InputError(f"The saved settings don't fit {header.model}. {error}") from None
    chosen = settings.resolve(model_type, header.encoder.schema.task, given)
    model, _ = new_model(model_type, chosen, header.encoder.layout)
    try:
        model.load_state_dict(weights)
    except ValueError as error:
        if not header.own_class:
            raise
        raise InputError(
            f"A new {header.model} doesn't fit the trained one's arrays: {error}. Its constructor "
            "must make each of them, in its final shape or else empty."
        ) from None
    return model, chosen


def _catalogue_arrays(catalogue: Catalogue) -> dict[str, Array]:
    arrays = {
        "item_fields": catalogue.item_fields,
        "popularity": catalogue.popularity,
        "trained": catalogue.trained.keys,
        "seen": catalogue.seen.keys,
    }
    if catalogue.events:
        arrays |= {f"events/{f.name}": getattr(catalogue.events, f.name) for f in fields(Events)}
    for side, rows in (("items", catalogue.item_rows), ("users", catalogue.user_rows)):
        arrays[f"{side}/ids"] = rows.ids
        if rows.x is not None:
            arrays[f"{side}/x"] = rows.x
        for number, bag in enumerate(rows.bags):
            arrays |= {f"{side}/{number}/{n}": a for n, a in vars(bag).items() if a is not None}
    return arrays


def _catalogue(header: Header, arrays: Mapping[str, Array]) -> Catalogue:
    """The header says which arrays there must be, and the names must be the encoder's."""
    encoder, names = header.encoder, header.names
    users, items = (coder.row_names[1:] for coder in encoder.coders[:2])
    if not names or (names.users[: len(users)], names.items) != (users, items):
        raise ValueError("the names aren't the encoder's")
    if names.titles and len(names.titles) != len(items):
        raise ValueError("the titles aren't one for each item")
    lists = [field for field in encoder.schema.fields if field.kind == "multi"]
    has_numbers = any(field.kind == "numeric" for field in encoder.layout.fields)

    def rows(side: str) -> Features:
        bags = (
            RaggedArray(
                **{part: arrays[f"{side}/{n}/{part}"] for part in ("values", "starts", "lengths")},
                x=arrays[f"{side}/{n}/x"] if field.weighted else None,
            )
            for n, field in enumerate(lists)
        )
        x = arrays[f"{side}/x"] if has_numbers else None
        return Features(arrays[f"{side}/ids"], x, tuple(bags))

    return Catalogue(
        names,
        arrays["item_fields"],
        rows("items"),
        rows("users"),
        arrays["popularity"],
        Interactions(arrays["trained"], len(names.items)),
        Interactions(arrays["seen"], len(names.items)),
        Events(*(arrays[f"events/{f.name}"] for f in fields(Events))) if encoder.timed else None,
    ).counting(encoder)
