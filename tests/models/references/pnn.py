from itertools import combinations, product

import numpy as np

from . import _loops as loops
from . import _torch as pt
from ._torch import torch

VARIANTS = [
    *({"product": kind} for kind in ("inner", "rank_one", "outer", "kernel")),
    {"linear_signal": False},
]
OTHER_VALUES = {"product": "rank_one", "linear_signal": False}
MUTANT_SETTINGS = [
    {"hidden": (9, 7), "dropout": 0.4, "embedding_dim": 5, "product": kind}
    for kind in ("rank_one", "both", "kernel")
]


def signals(case):
    """Each signal's kind, and the path of its weights."""
    kinds = ["inner", "outer"] if case.settings["product"] == "both" else [case.settings["product"]]
    kinds += ["linear"] * case.settings["linear_signal"]
    return [(kind, f"signals.{number}.") for number, kind in enumerate(kinds)]


def by_loops(w, slots, case):
    e, total = loops.fields(w["factors.table"], slots), w["first_bias"]
    ordered = list(product(range(len(e)), repeat=2))
    for kind, path in signals(case):
        W = w.get(path + "weights.0")
        if kind == "inner":
            total = total + sum(e[i] @ e[j] * W[i, j] for i, j in ordered)
        elif kind == "rank_one":
            total = total + sum(e[i] @ e[j] * W[i] * W[j] for i, j in ordered)
        elif kind == "outer":
            p = sum(np.outer(e[i], e[j]) for i, j in ordered)
            total = total + [(p * W[:, :, unit]).sum() for unit in range(len(total))]
        elif kind == "kernel":
            p = [a @ M @ b for M, (a, b) in zip(W, combinations(e, 2), strict=True)]
            total = total + loops.dense(np.array(p), w[path + "weights.1"])
        else:
            total = total + loops.dense(e.ravel(), w[path + "linear.W"])
    return loops.output(loops.network(loops.relu(total), w, case), w) + w["bias"][0]


def by_torch(w, X, case):
    e, total = pt.fields(w["factors.table"], X, case), w["first_bias"]
    for kind, path in signals(case):
        W = w.get(path + "weights.0")
        if kind == "inner":
            total = total + torch.einsum("bik,bjk,ijh->bh", e, e, W)
        elif kind == "rank_one":
            total = total + torch.einsum("bik,bjk,ih,jh->bh", e, e, W, W)
        elif kind == "outer":
            total = total + torch.einsum("bik,bjl,klh->bh", e, e, W)
        elif kind == "kernel":
            i, j = torch.triu_indices(4, 4, 1)
            p = torch.einsum("bpk,pkl,bpl->bp", e[:, i], W, e[:, j])
            total = total + p @ w[path + "weights.1"]
        else:
            total = total + e.flatten(1) @ w[path + "linear.W"]
    h = pt.network(pt.dropped(total.relu(), case.cache.dropout), w, case, case.cache.mlp)
    return pt.output(h, w) + w["bias"]
