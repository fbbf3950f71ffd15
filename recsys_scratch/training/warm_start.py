"""Checking that first stages, or the user's vectors, fit the model that starts from them."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..data.encoded_split import EncodedSplit
from ..errors import InputError
from ..models import Model, model_name
from ..models.base import Pretrainable, Stage
from ..tasks import Targets
from . import settings
from .fitted import Fitted


def in_order(model_type: type[Model], starts: Sequence[Fitted]) -> list[Fitted]:
    """One start for each of the model's first stages, in their order; or none at all."""
    if not starts:
        return []
    name, stages = model_name(model_type), _stages(model_type)
    if not stages:
        raise InputError(f"{name} doesn't start from another model.")
    matches = [[start for start in starts if _is_stage(start, stage)] for stage in stages]
    if len(starts) != len(stages) or any(len(match) != 1 for match in matches):
        wanted = " and a ".join(map(_describe, stages))
        given = " and ".join(start.name for start in starts)
        raise InputError(f"{name} starts from a trained {wanted}, not from {given}.")
    return [start for (start,) in matches]


def _stages(model_type: type[Model]) -> tuple[Stage, ...]:
    return model_type.first_stages() if issubclass(model_type, Pretrainable) else ()


def _is_stage(start: Fitted, stage: Stage) -> bool:
    return isinstance(start.model, stage.model) and stage.settings.items() <= start.settings.items()


def _describe(stage: Stage) -> str:
    return " with ".join([model_name(stage.model), *map("=".join, stage.settings.items())])


def require_same_rows(
    start: Fitted, chosen: Mapping[str, Any], rows: EncodedSplit, default_split: str
) -> None:
    """A start that trained on other rows may have seen the ones that are held out here."""

    def split(used: Mapping[str, Any]) -> tuple[str, int | None]:
        how = used["split"] or default_split
        return how, used["split_seed"] if how in ("random", "last") else None

    theirs = start.encoder, start.task.targets, split(start.settings)
    if theirs != (rows.encoder, Targets.of(rows.train.y), split(chosen)):
        raise InputError(
            f"The starting {start.name} was trained on other rows or columns. Fit it on this "
            "table, with the same split, split_seed, min_count and quantiles."
        )


def settings_implied(
    model_type: type[Model],
    given: Mapping[str, Any],
    starts: Sequence[Fitted],
    vectors: Mapping[str, pd.DataFrame],
) -> dict[str, Any]:
    """The given settings, with the sizes that the starts or the vectors call for."""
    implied = dict(given)
    sized = "embedding_dim" in settings.accepted_by(model_type)
    for length in sorted(table.shape[1] for table in vectors.values() if sized):
        if (size := implied.setdefault("embedding_dim", length)) != length:
            raise InputError(f"embedding_dim is {size}, but some vectors have length {length}.")
    if starts and (vectors or implied.setdefault("pretrain", True) is False):
        raise InputError("A starting model rules out both vectors and pretrain=false.")
    for start, stage in zip(starts, _stages(model_type), strict=False):
        for name in stage.sizes:
            if (size := implied.setdefault(name, theirs := start.settings[name])) != theirs:
                raise InputError(f"{name} is {size}, but the starting {start.name} has {theirs}.")
    return implied
