import numpy as np

from . import _loops as loops
from . import _torch as pt
from ._settings import MUTANT_MLPS
from ._torch import torch

VARIANTS = [{"cross_version": "v2", "cross_layers": 3, "batch_norm": False}]
OTHER_VALUES = {"cross_layers": 4, "cross_version": "v2"}
MUTANT_SETTINGS = [MUTANT_MLPS[0] | {"cross_layers": 3}, MUTANT_MLPS[1] | {"cross_version": "v2"}]


def by_loops(w, slots, case):
    x = x0 = loops.stacked(loops.fields(w["factors.table"], slots), slots)
    for number in range(case.settings["cross_layers"]):
        W, b = (w[f"crosses.layers.{number}.{name}"] for name in "wb")
        x = x + (np.outer(x0, x) @ W + b if W.ndim == 1 else x0 * (loops.dense(x, W) + b))
    return loops.output(np.append(x, loops.network(x0, w, case)), w) + w["bias"][0]


def by_torch(w, X, case):
    x = x0 = pt.stacked(pt.fields(w["factors.table"], X, case), X, case)
    for number in range(case.settings["cross_layers"]):
        W, b = (w[f"crosses.layers.{number}.{name}"] for name in "wb")
        x = x + (x0[:, :, None] * x[:, None, :] @ W + b if W.ndim == 1 else x0 * (x @ W + b))
    return pt.output(torch.cat([x, pt.network(x0, w, case, case.cache.mlp)], 1), w) + w["bias"]
