from itertools import combinations

from . import _loops as loops
from . import _torch as pt
from ._torch import torch

OTHER_VALUES = {"attention_dim": 2, "attention_l2": 3.0}
MUTANT_SETTINGS = [{"embedding_dim": 5, "attention_l2": 0.2, "dropout": rate} for rate in (0, 0.4)]


def by_loops(w, slots, case):
    pairs = [a * b for a, b in combinations(loops.fields(w["factors.table"], slots), 2)]
    W, b, h = (w["attention." + name] for name in "Wbh")
    weights = loops.softmax([h @ loops.relu(loops.dense(q, W) + b) for q in pairs])
    f = sum(a * q for a, q in zip(weights, pairs, strict=True))
    return loops.first_order(w, slots, "linear.") + loops.output(f, w)


def by_torch(w, X, case):
    e, (i, j) = pt.fields(w["factors.table"], X, case), torch.triu_indices(4, 4, 1)
    q = pt.dropped(e[:, i] * e[:, j], case.cache.dropout)
    a = ((q @ w["attention.W"] + w["attention.b"]).relu() @ w["attention.h"]).softmax(1)
    return pt.first_order(w, X, "linear.") + pt.output((a[:, :, None] * q).sum(1), w)


def loss_by_torch(loss, w, X, case):
    return loss + case.settings["attention_l2"] / 2 * (w["attention.W"] ** 2).sum()
