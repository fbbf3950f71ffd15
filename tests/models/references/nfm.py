from itertools import combinations

from . import _loops as loops
from . import _torch as pt
from ._settings import MUTANT_MLPS
from ._torch import torch

VARIANTS = [{"hidden": (), "batch_norm": False}]
OTHER_VALUES = {"pair_dropout": 0.6}
MUTANT_SETTINGS = MUTANT_MLPS[:2]


def by_loops(w, slots, case):
    v = w["factors.table"]
    f = sum(v[i] * v[j] * x * y for (i, x, _), (j, y, _) in combinations(slots, 2))
    h = loops.network(loops.normalised(f, w, "norm."), w, case)
    return loops.first_order(w, slots, "linear.") + loops.output(h, w)


def by_torch(w, X, case):
    V, upper = w["factors.table"], torch.ones(X.shape[1], X.shape[1]).triu(1).double()
    f = torch.einsum("bi,bj,ij,ik,jk->bk", X, X, upper, V, V)
    f = pt.dropped(pt.normalised(f, w, "norm."), case.cache.dropout)
    return pt.first_order(w, X, "linear.") + pt.output(pt.network(f, w, case, case.cache.mlp), w)
