"""Tiny models with random parameters, and their batches."""

import inspect
from typing import Any, NamedTuple

import numpy as np

from recsys_scratch.gradcheck.examples import example_model, tiny_settings
from recsys_scratch.models import MODELS
from recsys_scratch.nn.batch import Batch, Layout
from tests.models.references import REFERENCES

WITH_GRADIENTS = [name for name, model in MODELS.items() if model.sampling is not None]
CASES = [
    (name, changed)
    for name in MODELS
    if name in REFERENCES  # test_every_model.py fails for one that isn't
    for changed in [{}, *REFERENCES[name].VARIANTS]
]


class Case(NamedTuple):
    """What a reference is told about the model and the batch that it stands beside."""

    model: Any
    settings: dict  # every keyword of the constructor
    layout: Layout
    batch: Batch
    cache: Any = None  # of the forward pass in training, for dropout's masks


def build(name, seed=0, **settings):
    """The model, and its batches: one with a number and a list, and a plain one."""
    model, _, batches = example_model(MODELS[name], np.random.default_rng(seed), **settings)
    return model, batches


def cases(name, changed, seed=0):
    """The same, as a Case for each batch."""
    model, layout, batches = example_model(MODELS[name], np.random.default_rng(seed), **changed)
    keywords = inspect.signature(MODELS[name]).parameters.values()
    defaults = {k.name: k.default for k in keywords if k.default is not k.empty}
    settings = defaults | tiny_settings(MODELS[name], changed)
    return [Case(model, settings, layout, batch) for batch in batches]
