"""Pieces of the PyTorch versions. X is the dense design matrix, one column for each feature."""

import numpy as np

try:
    import torch
    from torch.nn import functional as F
except ImportError:  # the tests that call these are skipped
    torch = F = None

LOSSES = {
    "click": lambda z, y: F.binary_cross_entropy_with_logits(z, y),
    "rating": lambda z, y: F.mse_loss(z, y) / 2,
    "ranking": lambda z, y: -F.logsigmoid(z[0::2] - z[1::2]).mean(),
}


def first_order(w, X, prefix=""):
    return w["bias"] + X @ w[prefix + "weights.table"][:, 0]


def second_order(w, X):
    V = w["factors.table"]
    return ((X @ torch.triu(V @ V.T, 1)) * X).sum(1)


def fields(table, X, case):
    layout = case.layout
    parts = [slice(a, a + n) for a, n in zip(layout.offsets, layout.sizes, strict=True)]
    return torch.stack([X[:, rows] @ table[rows] for rows in parts], 1)


def stacked(e, X, case):
    """Field 2 is the number. Its first row means that it is missing."""
    missing = case.layout.offsets[2]
    flag = torch.tensor(case.batch.ids[:, 2:3] == missing)
    return torch.cat([e[:, [0, 1, 3]].flatten(1), X[:, missing + 1 : missing + 2], flag], 1)


def dropped(h, cache):
    return h if cache is None else h * torch.tensor(cache.keep) / (1 - cache.rate)


def activated(s, w, path, activation):
    if activation != "dice":
        return s if activation == "identity" else getattr(torch, activation)(s)
    pi = F.batch_norm(s, None, None, training=True, eps=1e-8).sigmoid()
    return pi * s + (1 - pi) * w[path + "alpha"] * s


def normalised(h, w, norm):
    if norm + "gamma" not in w:
        return h
    return F.batch_norm(h, None, None, w[norm + "gamma"], w[norm + "beta"], True)


def network(h, w, case, caches=None, prefix=""):
    """The hidden layers of the MLP at `prefix`. Its `caches` say which units were dropped."""
    number, activation = 0, case.settings.get("activation", "relu")
    while (path := f"{prefix}mlp.layers.{number}.") + "linear.W" in w:
        h = normalised(h @ w[path + "linear.W"] + w.get(path + "linear.b", 0), w, path + "norm.")
        h = dropped(
            activated(h, w, path + "activation.", activation), caches and caches[number][-1]
        )
        number += 1
    return h


def output(h, w, prefix=""):
    return (h @ w[prefix + "output.W"])[:, 0]


def padded(w, X, case):
    """The row's fields, the candidate, the events and their negatives as (B, T, D), and a mask."""
    e, (_, events, packed, negatives) = fields(w["factors.table"], X, case), case.batch.history
    q = e[:, [1, 3]].flatten(1)  # the example's histories hold the batch's own items
    places = np.zeros((len(q), len(packed.sizes)), int)
    places[packed.rows, packed.times] = np.arange(len(packed.rows))
    present = torch.tensor(np.arange(places.shape[1]) < packed.lengths[:, None])
    return e.flatten(1), q, q[events[places]], q[negatives[places]], present


def masked_softmax(scores, present):
    return scores.masked_fill(~present, -1e30).softmax(1) * present


def head(w, row, v, case):
    """The logits, from the rows' fields and what stands for their histories."""
    h = network(torch.cat([row, v], 1), w, case, case.cache.head[0], "head.")
    return output(h, w, "head.") + w["bias"]


def aware_penalty(w, case):
    """Mini-batch-aware L2. The example's histories hold no feature that its rows lack."""
    rows = np.unique(case.batch.ids)
    n_examples = torch.tensor(case.model.embedding.examples_with[rows])
    sizes = (w["factors.table"][rows] ** 2).sum(1)
    return case.settings["l2_aware"] / 2 * (sizes / n_examples).sum()
