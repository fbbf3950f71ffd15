"""Telling a reader, in a sentence, where their class departs from `Model`'s contract."""

import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any, get_args

import numpy as np

from ..errors import InputError, unknown
from ..nn.batch import Inputs, Sampling
from ..nn.parameter import Buffer, find_all
from .base import Model

SIGNATURES = {
    "__init__": "(self, layout, rng), and a default for each other keyword",
    "forward": "(self, batch, mode)",
    "backward": "(self, dz, cache)",
}


@cache
def as_model(cls: Any) -> type[Model]:
    """The class, with Model's defaults if it lacks them."""
    name = cls.__name__
    if not issubclass(cls, Model):
        cls = type(name, (cls, Model), {"__module__": cls.__module__})
    for method in cls.__abstractmethods__:
        raise InputError(f"{name} needs a method called {method}.")
    for method, form in SIGNATURES.items():
        try:
            inspect.signature(getattr(cls, method)).bind(None, None, None)
        except TypeError:
            raise InputError(f"{name}.{method} should take {form}.") from None
    for path in find_all(Buffer, {k: v for c in cls.__mro__ for k, v in vars(c).items()}):
        raise InputError(f"Every {name} would share {path}. Make it in the constructor.")
    for attribute, words in (
        ("inputs", get_args(Inputs)),
        ("sampling", (*get_args(Sampling), None)),
    ):
        if (word := getattr(cls, attribute)) not in words:
            raise unknown(f"choice of {attribute} called", str(word), map(str, words))
    if not (isinstance(cls.tasks, Mapping) and cls.tasks.keys() <= Model.tasks.keys()):
        raise InputError(
            f"{name}.tasks should be a dict from click, rating or ranking to settings."
        )
    if isinstance(cls.check_settings, Mapping):
        raise InputError(f"{name}.check_settings should be a list of dicts.")
    return cls


def output_fault(output: Any, n_rows: int) -> str | None:
    """What is wrong with the form of a forward pass's result, if anything."""
    if not (isinstance(output, tuple) and len(output) == 2):
        return "It should return two things: the logits and a cache."
    if (shape := np.shape(output[0]))[:1] != (n_rows,) or shape[1:] in [(1,), (n_rows,)]:
        return f"It should give one logit for each row, in shape ({n_rows},), and gave {shape}."
    return None
