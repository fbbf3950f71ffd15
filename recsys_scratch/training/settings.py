"""Settings: gathered from the signatures of the parts that take them, then checked and parsed."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import numpy as np
from annotated_types import Ge
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from ..data.encoder import Encoder
from ..data.splits import SplitName
from ..errors import InputError, unknown
from ..models import Model
from ..models.base import Pretrainable, Stage
from ..nn.embedding import regularise
from ..nn.optimizers import OPTIMIZERS
from ..tasks import TASKS
from ..tasks.sampling import ROWS_ALONE
from .loop import Schedule
from .prior import Prior

Part = TypeVar("Part")
# How to read text for a setting that has no annotation, by the type of its default.
LIKE_DEFAULT: dict[type, Any] = {bool: bool, int: int | float, float: float, str: str}
LIKE_DEFAULT |= dict.fromkeys([tuple, list], tuple[int | float, ...])
PENALTIES = {"l2", "l2_table", "frobenius"}  # giving one turns the prior off
BINS = 32
ANY_SCALAR = Annotated[int | float | bool | str | None, Field(union_mode="left_to_right")]


@dataclass(frozen=True)
class Run:
    """The settings that no other part owns."""

    seed: Annotated[int, Ge(0)] = 0  # of the starting weights, the batches and dropout
    split: SplitName | None = None  # None leaves it to the data
    split_seed: Annotated[int, Ge(0)] = 0


@dataclass(frozen=True)
class Descent:
    """For a model that is trained by gradient descent."""

    optimizer: Literal["sgd", "adagrad", "adam", "ftrl", "rprop"] = "adam"


@dataclass(frozen=True)
class FirstStage:
    """For a model that can start from another."""

    pretrain: bool = True


@cache
def accepted_by(part: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """A part's settings: the parameters that have a default."""
    parameters = inspect.signature(part, eval_str=True).parameters
    return {name: p for name, p in parameters.items() if p.default is not p.empty}


def build(part: Callable[..., Part], chosen: Mapping[str, Any], *arguments: Any) -> Part:
    """Call a part with its leading arguments and its own of the chosen settings."""
    return part(*arguments, **{name: chosen[name] for name in accepted_by(part) if name in chosen})


def _parts(model: type[Model], tasks: Iterable[str], optimizers: Iterable[str]) -> list[Any]:
    """What takes settings in a fit of this model."""
    parts: list[Any] = [*(TASKS[task] for task in tasks), Run]
    if model.sampling is not None:
        parts += [Descent, *(OPTIMIZERS[name] for name in optimizers), Schedule, regularise, Prior]
    if model.inputs != "ids":  # users and items are never dropped as rare
        parts.append(Encoder.fit)
    if issubclass(model, Pretrainable):
        parts.append(FirstStage)
    for name in sorted(accepted_by(model).keys() & _accepted(parts).keys()):
        raise InputError(
            f"{model.__name__}'s keyword {name} clashes with the training setting {name}. Rename "
            "it; or, to change that setting's default, put the value in the class's `tasks`."
        )
    return [model, *parts]


def _accepted(parts: Iterable[Callable[..., Any]]) -> dict[str, inspect.Parameter]:
    return {name: p for part in parts for name, p in accepted_by(part).items()}


def parse(model: type[Model], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check each name and value. Text such as "256,128", "true" or "none" is converted."""
    return parse_for(_parts(model, TASKS, OPTIMIZERS), given, model.__name__)


def names_for(model: type[Model]) -> set[str]:
    """Every setting that the model takes, on some task and with some optimizer."""
    return set(_accepted(_parts(model, TASKS, OPTIMIZERS)))


def parse_for(
    parts: Iterable[Callable[..., Any]], given: Mapping[str, Any], whose: str = "such"
) -> dict[str, Any]:
    accepted = _accepted(parts)
    for name in given:
        if name not in accepted:
            raise unknown(f"{whose} setting", name, accepted)
    return {name: _parse_value(accepted[name], value) for name, value in given.items()}


def _parse_value(setting: inspect.Parameter, given: Any) -> Any:
    annotation, default = setting.annotation, setting.default
    if given is default:
        return given
    if annotation is setting.empty:  # a reader's own model needn't annotate its settings
        if not isinstance(given, str):
            widths = type(default) is tuple and isinstance(given, list | int)
            return tuple(given if isinstance(given, list) else [given]) if widths else given
        annotation = LIKE_DEFAULT.get(type(default), ANY_SCALAR)
    value = given.tolist() if isinstance(given, np.generic | np.ndarray) else given
    if isinstance(value, str) and value.strip().lower() in _words(annotation):
        value = value.strip().lower()
    elif isinstance(value, str) and value.strip().lower() == "none" and annotation is not str:
        value = None
    else:
        value = _split(value, annotation, ",:")
    try:
        config = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)
        return TypeAdapter(annotation, config=config).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{setting.name}={given} won't do. {error.errors()[0]['msg']}.") from None


def _words(annotation: Any) -> set[str]:
    """The fixed words that a setting may be."""
    parts = get_args(annotation)
    return {annotation} if isinstance(annotation, str) else set().union(*map(_words, parts))


def _split(value: Any, annotation: Any, separators: str) -> Any:
    """Text into the nested tuples that a setting takes: "a:b,c:d" is ((a, b), (c, d))."""
    tuples = [t for t in (annotation, *get_args(annotation)) if get_origin(t) is tuple]
    if tuples and isinstance(value, str | int):
        value = str(value).split(separators[0]) if str(value).strip() else []
    if tuples and isinstance(value, list | tuple):
        return [_split(part, get_args(tuples[0])[0], separators[1:]) for part in value]
    return value.strip() if isinstance(value, str) else value


def for_first_stage(
    stage: Stage, task: str, given: Mapping[str, Any], chosen: Mapping[str, Any]
) -> dict[str, Any]:
    """A first stage shares the sizes, the seed, the task and any schedule that was given.

    Its optimizer and penalties are its own defaults.
    """
    shared = {*accepted_by(stage.model), *accepted_by(TASKS[task]), *accepted_by(Prior), "seed"}
    shared &= resolve(stage.model, task, stage.settings).keys()
    schedule = {name: given[name] for name in accepted_by(Schedule) if name in given}
    return schedule | {name: chosen[name] for name in chosen if name in shared} | {**stage.settings}


def resolve(model: type[Model], task: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting's value: as given, else as suits this model and task, else the part's own."""
    if task not in model.tasks:
        raise InputError(f"{model.__name__} serves {' and '.join(model.tasks)}, not {task}.")
    suited = dict(model.tasks[task])
    with_prior = suited.pop("with_prior", {})
    for name in suited.keys() - names_for(model) if "tasks" in vars(model) else ():
        raise unknown(
            f"setting, for {model.__name__}.tasks, called", name, sorted(names_for(model))
        )
    if model.sampling == "pairwise":
        suited["loss"] = "bpr"
    if "negatives" in given and suited.get("loss") == "softmax":  # which are each row's own
        suited["loss"] = "log"
    by_default = not given.keys() & PENALTIES
    if task == "ranking":  # where it is tuned for the softmax alone
        by_default &= given.get("loss", suited.get("loss")) == "softmax" and bool(with_prior)
    if not given.get("prior", by_default):
        suited["prior"] = 0.0
    else:
        suited |= with_prior
        if "learning_rate" in given and "optimizer" in with_prior:  # a rate is for the usual one
            del suited["optimizer"]
    if "quantiles" in given and given.get("bins") and given["quantiles"]:
        raise InputError("bins and quantiles are two ways to read numbers. Give one of them.")
    suited.setdefault("bins", None if "quantiles" in given else BINS)
    if given.get("bins", suited["bins"]):
        suited["quantiles"] = None
    usual = suited.get("optimizer", Descent.optimizer)
    optimizer = given.get("optimizer", usual)
    if optimizer != usual:
        suited.pop("learning_rate", None)  # it was tuned for another optimizer
    suited |= OPTIMIZERS[optimizer].schedule
    accepted = _accepted(_parts(model, [task], [optimizer]))
    for name in given:
        if name not in accepted:
            raise InputError(f"{name} has no effect on the {task} task with optimizer={optimizer}.")
    chosen = {name: given.get(name, suited.get(name, p.default)) for name, p in accepted.items()}
    if chosen["split"] == "none" and "epochs" not in given and model.sampling is not None:
        raise InputError("split=none leaves no rows to choose the epoch on, so give epochs too.")
    for name, reason in unused(model, chosen).items():
        if name in given:
            raise InputError(f"{name} would have no effect: {reason}.")
        chosen.pop(name, None)
    return chosen


def unused(model: type[Model], chosen: Mapping[str, Any]) -> dict[str, str]:
    """The settings that would have no effect beside the chosen ones, each with the reason."""
    if model.sampling in ROWS_ALONE:
        reason = f"{model.__name__} is given no sampled negatives"
        idle = dict.fromkeys(["loss", "negatives", "shared_negatives"], reason)
    elif model.shares_negatives and chosen.get("loss") == "softmax":
        idle = {"negatives": "under loss=softmax, a batch has shared_negatives instead"}
    else:
        idle = {"shared_negatives": "only mf shares negatives, under loss=softmax"}
    if "loss" in chosen and "repeats" in chosen:
        idle["linear_start"] = "ranking has no labels for a linear fit"
    return idle | model.unused_settings(chosen)
