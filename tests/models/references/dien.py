import numpy as np

from . import _loops as loops
from . import _torch as pt
from ._torch import F, torch

VARIANTS = [{"evolution": kind} for kind in ("agru", "aigru", "gru")]
OTHER_VALUES = {"evolution": "agru", "auxiliary": 0.0, "l2_aware": 9.0}
MUTANT_SETTINGS = [
    {"hidden": (6,), "embedding_dim": 3, "evolution": kind, "auxiliary": weight}
    for kind, weight in [("augru", 0.6), ("agru", 1.3), ("aigru", 0), ("gru", 0.6)]
]
FIRST, SECOND = "extractor.cell.gates.", "evolution.rnn.cell.gates."


def gate_of(kind, a):
    """How far step t moves the hidden state, given its update gate u and the attention a[t]."""
    return lambda t, u: a[t] * u if kind == "augru" else a[t] if kind == "agru" else u


def gru_by_loops(w, path, inputs, gate=lambda t, u: u):
    (Wu, Wr, Wc), (Uu, Ur, Uc), (bu, br, bc) = (w[path + name] for name in "WUb")
    h = 0 * bu
    for t, i in enumerate(inputs):
        u = loops.sigmoid(loops.dense(i, Wu) + loops.dense(h, Uu) + bu)
        r = loops.sigmoid(loops.dense(i, Wr) + loops.dense(h, Ur) + br)
        c = np.tanh(loops.dense(i, Wc) + r * loops.dense(h, Uc) + bc)
        h = (1 - gate(t, u)) * h + gate(t, u) * c
        yield h


def by_loops(w, slots, case, history):
    (q, events), kind = loops.candidate_and_events(w, slots, history), case.settings["evolution"]
    interests = [*gru_by_loops(w, FIRST, events)]
    a = loops.softmax([h @ w["attention.A"] @ q for h in interests])
    inputs = [h * (a[t] if kind == "aigru" else 1) for t, h in enumerate(interests)]
    states = [0 * q, *gru_by_loops(w, SECOND, inputs, gate_of(kind, a))]
    return loops.head(w, slots, np.dot([0, *a], states) if kind == "gru" else states[-1], case)


def gru_by_torch(w, path, inputs, present, gate=lambda t, u: u):
    W, U, b = (w[path + name] for name in "WUb")
    states = [torch.zeros_like(inputs[:, 0])]
    for t, i in enumerate(inputs.unbind(1)):
        h = states[-1]
        u, r = (i @ W[:2] + h @ U[:2] + b[:2, None]).sigmoid()
        s = gate(t, u) * present[:, t, None]
        states.append((1 - s) * h + s * (i @ W[2] + r * (h @ U[2]) + b[2]).tanh())
    return torch.stack(states[1:], 1)


def by_torch(w, X, case):
    row, q, e, _, present = pt.padded(w, X, case)
    h, kind = gru_by_torch(w, FIRST, e, present), case.settings["evolution"]
    a = pt.masked_softmax(torch.einsum("bth,hd,bd->bt", h, w["attention.A"], q), present)[..., None]
    inputs = a * h if kind == "aigru" else h
    states = gru_by_torch(w, SECOND, inputs, present, gate_of(kind, a.unbind(1)))
    return pt.head(w, row, (a * states).sum(1) if kind == "gru" else states[:, -1], case)


def loss_by_torch(loss, w, X, case):
    _, _, e, negatives, present = pt.padded(w, X, case)
    h = gru_by_torch(w, FIRST, e, present)
    z_pos, z_neg = ((h[:, :-1] * vectors[:, 1:]).sum(2) for vectors in (e, negatives))
    auxiliary = -((F.logsigmoid(z_pos) + F.logsigmoid(-z_neg)) * present[:, 1:]).sum(1).mean()
    return loss + case.settings["auxiliary"] * auxiliary + pt.aware_penalty(w, case)
