import numpy as np

from . import _loops as loops
from . import _torch as pt
from ._settings import MUTANT_MLPS
from ._torch import torch

VARIANTS = [{"crosses": (("user", "item", "tags"), ("tags", "item"))}, {"crosses": None}]
OTHER_VALUES = {"crosses": "user:hour", "wide_learning_rate": 0.5, "wide_l1": 0.1}
MUTANT_SETTINGS = MUTANT_MLPS[:2]


def crosses(keys):
    """The features that each known cross joins."""
    return [
        [int(digit, loops.N_ROWS) for digit in np.base_repr(key, loops.N_ROWS)] for key in keys[1:]
    ]


def by_loops(w, slots, case):
    z, held = loops.first_order(w, slots, "wide."), {i for i, x, _ in slots if x}
    weights = w["wide.weights.table"][loops.N_ROWS :, 0]
    for weight, features in zip(weights, crosses(w["wide.known"]), strict=True):
        z += weight * held.issuperset(features)
    a = loops.stacked(loops.fields(w["factors.table"], slots), slots)
    return z + loops.output(loops.network(a, w, case), w)


def by_torch(w, X, case):
    known = crosses(case.model.wide.known.value)
    phi = [(X[:, features] != 0).all(1, keepdim=True) for features in known]
    a = pt.stacked(pt.fields(w["factors.table"], X, case), X, case)
    deep = pt.output(pt.network(a, w, case, case.cache.mlp), w)
    return pt.first_order(w, torch.cat([X, *phi], 1), "wide.") + deep
