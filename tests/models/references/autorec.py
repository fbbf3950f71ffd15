from math import exp

import numpy as np

from . import _loops as loops
from . import _torch as pt
from ._torch import torch

VARIANTS = [{"orientation": "user", "activation": "identity", "output": "identity"}]
OTHER_VALUES = {"orientation": "user", "output": "identity", "frobenius": 50, "shift": 1.0}
UNPENALISED = {"frobenius": 0, "dropout": 0, "shift": 3}
MUTANT_SETTINGS = [
    {"hidden": 7, "dropout": 0.4, "output": "sigmoid"},
    {"hidden": 4, "orientation": "user", "activation": "identity"},
]


def places(ids, case):
    """The vector and the column of each (user, item)."""
    users, items = (np.array(ids) - case.layout.offsets).T
    return (items, users) if case.settings["orientation"] == "item" else (users, items)


def by_loops(w, slots, case):
    (vector, column), a = places([i for i, _, _ in slots], case), w["mu"]
    for cell in range(*w["ratings.starts"][vector : vector + 2]):
        a = a + w["ratings.values"][cell] * w["V"][w["ratings.columns"][cell]]
    h = loops.ACTIVATIONS[case.settings["activation"]](a)
    o = w["W"][column] @ h + w["bias"][column, 0]
    if case.settings["output"] == "identity":
        return o
    return w["f.span"][0] + w["f.span"][1] / (1 + exp(-o))


def by_torch(w, X, case):
    """With the whole matrix, as in the paper."""
    state, (vectors, columns) = case.model.state_dict(), places(case.batch.ids, case)
    lengths = np.diff(state["ratings.starts"])
    R = torch.zeros(len(lengths), len(w["V"]), dtype=torch.float64)
    rows = np.arange(len(R)).repeat(lengths)
    R[rows, state["ratings.columns"]] = torch.tensor(state["ratings.values"])
    kept = torch.zeros_like(R)
    kept[np.ix_(np.unique(vectors), case.cache.V_rows)] = torch.tensor(
        1.0 * (case.cache.encode.r != 0)
    )
    a = (R * kept / (1 - case.settings["dropout"])) @ w["V"] + w["mu"]
    h = pt.activated(a, w, "g.", case.settings["activation"])
    o = (h @ w["W"].T + w["bias"].T)[vectors, columns]
    if case.settings["output"] == "identity":
        return o
    return state["f.span"][0] + state["f.span"][1] * o.sigmoid()


def loss_by_torch(loss, w, X, case):
    _, columns = places(case.batch.ids, case)
    sizes = (w["V"][columns] ** 2 + w["W"][columns] ** 2).sum(1)
    counts = torch.tensor(np.bincount(columns)[columns])
    return loss + (case.settings["frobenius"] / 4 * sizes / counts).mean()
