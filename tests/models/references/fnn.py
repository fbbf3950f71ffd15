import numpy as np

from . import _loops as loops
from . import _torch as pt
from ._settings import MUTANT_MLPS
from ._torch import torch

MUTANT_SETTINGS = MUTANT_MLPS[1:]


def by_loops(w, slots, case):
    u = list(w["w0"])
    weights, vectors = (loops.fields(w[name + ".table"], slots) for name in ("weights", "factors"))
    for weight, vector in zip(weights, vectors, strict=True):
        u += [*weight, *vector]
    return loops.output(loops.network(np.array(u), w, case), w) + w["bias"][0]


def by_torch(w, X, case):
    blocks = pt.fields(torch.cat([w["weights.table"], w["factors.table"]], 1), X, case)
    u = torch.cat([w["w0"].expand(len(X), 1), blocks.flatten(1)], 1)
    return pt.output(pt.network(u, w, case, case.cache.mlp), w) + w["bias"]
