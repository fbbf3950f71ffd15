import numpy as np

from . import _loops as loops
from . import _torch as pt
from ._torch import torch

VARIANTS = [{"interaction": "gmf"}, {"interaction": "mlp", "hidden": ()}]
OTHER_VALUES = {"interaction": "mlp", "alpha": 0.9}
MUTANT_SETTINGS = [{"hidden": (9, 7), "dropout": 0.4, "embedding_dim": 5}]


def branches(case):
    kind = case.settings["interaction"]
    return enumerate(["gmf", "mlp"] if kind == "neumf" else [kind])


def by_loops(w, slots, case):
    phi = []
    for number, kind in branches(case):
        p, q = (w[f"branches.{number}.factors.table"][i] for i, _, _ in slots)
        if kind == "mlp":
            phi += [*loops.network(np.append(p, q), w, case, f"branches.{number}.interaction.")]
        else:
            phi += [a * b for a, b in zip(p, q, strict=True)]
    return loops.output(np.array(phi), w) + w["bias"][0]


def by_torch(w, X, case):
    phis = []
    for number, kind in branches(case):
        p, q = w[f"branches.{number}.factors.table"][torch.tensor(case.batch.ids).T]
        if kind == "mlp":
            caches, path = case.cache[0][number][1], f"branches.{number}.interaction."
            phis.append(pt.network(torch.cat([p, q], 1), w, case, caches, path))
        else:
            phis.append(p * q)
    return pt.output(torch.cat(phis, 1), w) + w["bias"]
