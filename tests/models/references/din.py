import numpy as np

from . import _loops as loops
from . import _torch as pt
from ._torch import torch

VARIANTS = [{"pooling": "softmax", "activation": "tanh"}, {"pooling": "sum"}, {"pooling": "mean"}]
OTHER_VALUES = {"pooling": "softmax", "attention_hidden": (2,), "l2_aware": 9.0}
MUTANT_SETTINGS = [
    {"hidden": (9, 7), "attention_hidden": (5, 3), "embedding_dim": 3, "l2_aware": 0.3},
    {"hidden": (6,), "pooling": "softmax", "embedding_dim": 3, "dropout": 0.4},
    {"hidden": (6,), "pooling": "mean", "embedding_dim": 2},
]


def by_loops(w, slots, case, history):
    (q, events), pooling = loops.candidate_and_events(w, slots, history), case.settings["pooling"]

    def unit(e):
        parts = np.concatenate([e, q, e - q, e * q])
        s = loops.dense(parts, np.vstack(w["attention.W"])) + w["attention.b"]
        h = loops.activated(s, w, "attention.activation.", case.settings["activation"])
        score = loops.output(loops.network(h, w, case, "attention.head."), w, "attention.head.")
        return score + (w["attention.head.output.b"][0] if pooling == "attention" else 0)

    if pooling in ("sum", "mean"):
        weights = [1 / len(events) if pooling == "mean" else 1 for _ in events]
    else:
        weights = [unit(e) for e in events]
    weights = loops.softmax(weights) if pooling == "softmax" else weights
    v = sum((a * e for a, e in zip(weights, events, strict=True)), 0 * q)
    return loops.head(w, slots, v, case)


def by_torch(w, X, case):
    row, q, e, _, present = pt.padded(w, X, case)
    pooling, a = case.settings["pooling"], present.double()
    if pooling in ("attention", "softmax"):
        q = q[:, None].expand_as(e)
        s = torch.cat([e, q, e - q, e * q], 2)[present] @ w["attention.W"].flatten(0, 1)
        h = pt.activated(
            s + w["attention.b"], w, "attention.activation.", case.settings["activation"]
        )
        score = pt.output(pt.network(h, w, case, prefix="attention.head."), w, "attention.head.")
        a = a.masked_scatter(present, score + w.get("attention.head.output.b", 0))
    a = {"softmax": pt.masked_softmax(a, present), "mean": a / a.sum(1, True).clip(1)}.get(
        pooling, a
    )
    return pt.head(w, row, (a[:, :, None] * e).sum(1), case)


def loss_by_torch(loss, w, X, case):
    return loss + pt.aware_penalty(w, case)
