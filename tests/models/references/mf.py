from ._torch import torch


def by_loops(w, slots, case):
    (user, _, _), (item, _, _) = slots
    b, v = w["linear.weights.table"][:, 0], w["factors.table"]
    dot = sum(p * q for p, q in zip(v[user], v[item], strict=True))
    return w["bias"][0] + b[user] + b[item] + dot


def by_torch(w, X, case):
    users, items = torch.tensor(case.batch.ids).T
    b, V = w["linear.weights.table"][:, 0], w["factors.table"]
    return w["bias"] + b[users] + b[items] + (V[users] * V[items]).sum(1)
