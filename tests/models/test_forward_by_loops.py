"""Each forward pass against plain loops over one row, given as its (id, x, field) slots."""

from itertools import combinations, product
from math import exp

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.models.examples import CASES, build

NUMBER, MISSING, N_ROWS = 2, 8, 14  # the example's numeric field, its first row, and all its rows


def lr(w, slots, model, prefix=""):
    return w["bias"][0] + sum(w[prefix + "weights.table"][i, 0] * x for i, x, _ in slots)


def fm(w, slots, model):
    v = w["factors.table"]
    pairs = sum(v[i] @ v[j] * x * y for (i, x, _), (j, y, _) in combinations(slots, 2))
    return lr(w, slots, model, "linear.") + pairs


def mf(w, slots, model):
    (user, _, _), (item, _, _) = slots
    b, v = w["linear.weights.table"][:, 0], w["factors.table"]
    return (
        w["bias"][0] + b[user] + b[item] + sum(p * q for p, q in zip(v[user], v[item], strict=True))
    )


def fields(table, slots):
    e = np.zeros((1 + slots[-1][2], table.shape[1]))
    for i, x, field in slots:
        e[field] += x * table[i]
    return e


def stacked(e, slots):
    i, x, _ = slots[NUMBER]
    return np.append(np.delete(e, NUMBER, axis=0), [0, 1] if i == MISSING else [x, 0])


def dense(h, W):
    return np.array([h @ column for column in W.T])


def relu(a):
    return np.array([max(unit, 0) for unit in a])


def normalised(a, w, norm):
    if norm + "mean" not in w:
        return a
    a = (a - w[norm + "mean"]) / np.sqrt(w[norm + "variance"] + 1e-5)
    return a * w[norm + "gamma"] + w[norm + "beta"]


def network(h, w, model, prefix=""):
    bends = {"relu": relu, "tanh": np.tanh, "sigmoid": lambda a: 1 / (1 + np.exp(-a))}
    for number, layer in enumerate(model.mlp.layers):
        path = f"{prefix}mlp.layers.{number}."
        a = dense(h, w[path + "linear.W"]) + w.get(path + "linear.b", 0)
        h = bends[layer.activation.name](normalised(a, w, path + "norm."))
    return h


def output(h, w):
    return h @ w["output.W"][:, 0]


def autorec(w, slots, model):
    places = [i - offset for (i, _, _), offset in zip(slots, model.offsets, strict=True)]
    vector, column, a = places[model.groups_by], places[model.across], w["mu"]
    for cell in range(*w["ratings.starts"][vector : vector + 2]):
        a = a + w["ratings.values"][cell] * w["V"][w["ratings.columns"][cell]]
    o = w["W"][column] @ (1 / (1 + np.exp(-a)) if model.g else a) + w["bias"][column, 0]
    return w["span"][0] + w["span"][1] / (1 + exp(-o)) if "span" in w else o


def neural_cf(w, slots, model):
    phi = []
    for number, branch in enumerate(model.branches):
        p, q = (w[f"branches.{number}.factors.table"][i] for i, _, _ in slots)
        if hasattr(branch.interaction, "mlp"):
            path = f"branches.{number}.interaction."
            phi += [*network(np.append(p, q), w, branch.interaction, path)]
        else:
            phi += [a * b for a, b in zip(p, q, strict=True)]
    return output(np.array(phi), w) + w["bias"][0]


def deep_crossing(w, slots, model):
    x = stacked([relu(e) for e in fields(w["factors.table"], slots) + w["field_bias"]], slots)
    for unit in ("units.0.", "units.1."):
        inner = relu(dense(x, w[unit + "W0"]) + w[unit + "b0"])
        x = relu(x + dense(inner, w[unit + "W1"]) + w[unit + "b1"])
    return output(x, w) + w["bias"][0]


def pnn(w, slots, model):
    e, total = fields(w["factors.table"], slots), w["first_bias"]
    ordered = list(product(range(len(e)), repeat=2))
    for number, signal in enumerate(model.signals):
        path = f"signals.{number}."
        name = signal.operation.__name__ if hasattr(signal, "operation") else "linear"
        W = w.get(path + "weights.0")
        if name == "inner_product":
            total = total + sum(e[i] @ e[j] * W[i, j] for i, j in ordered)
        elif name == "rank_one_product":
            total = total + sum(e[i] @ e[j] * W[i] * W[j] for i, j in ordered)
        elif name == "outer_product":
            p = sum(np.outer(e[i], e[j]) for i, j in ordered)
            total = total + [(p * W[:, :, unit]).sum() for unit in range(len(total))]
        elif name == "kernel_product":
            p = [a @ M @ b for M, (a, b) in zip(W, combinations(e, 2), strict=True)]
            total = total + dense(np.array(p), w[path + "weights.1"])
        else:
            total = total + dense(e.ravel(), w[path + "linear.W"])
    return output(network(relu(total), w, model), w) + w["bias"][0]


def wide_deep(w, slots, model):
    z = lr(w, slots, model, "wide.")
    held = {i for i, x, _ in slots if x}
    for weight, key in zip(w["wide.weights.table"][N_ROWS:, 0], w["wide.known"][1:], strict=True):
        z += weight * all(int(digit, N_ROWS) in held for digit in np.base_repr(key, N_ROWS))
    return z + output(network(stacked(fields(w["factors.table"], slots), slots), w, model), w)


def deep_cross(w, slots, model):
    x = x0 = stacked(fields(w["factors.table"], slots), slots)
    for number in range(len(model.crosses.layers)):
        W, b = (w[f"crosses.layers.{number}.{name}"] for name in "wb")
        x = x + (np.outer(x0, x) @ W + b if W.ndim == 1 else x0 * (dense(x, W) + b))
    return output(np.append(x, network(x0, w, model)), w) + w["bias"][0]


def fnn(w, slots, model):
    u = list(w["w0"])
    for first, vector in zip(
        *(fields(w[t + ".table"], slots) for t in ("weights", "factors")), strict=True
    ):
        u += [*first, *vector]
    return output(network(np.array(u), w, model), w) + w["bias"][0]


def deepfm(w, slots, model):
    h = network(fields(w["factors.table"], slots).ravel(), w, model)
    return fm(w, slots, model) + output(h, w)


def nfm(w, slots, model):
    v = w["factors.table"]
    f = sum(v[i] * v[j] * x * y for (i, x, _), (j, y, _) in combinations(slots, 2))
    return lr(w, slots, model, "linear.") + output(network(normalised(f, w, "norm."), w, model), w)


def afm(w, slots, model):
    pairs = [a * b for a, b in combinations(fields(w["factors.table"], slots), 2)]
    W, b, h = (w["attention." + name] for name in "Wbh")
    scores = [exp(h @ relu(dense(q, W) + b)) for q in pairs]
    f = sum(score / sum(scores) * q for score, q in zip(scores, pairs, strict=True))
    return lr(w, slots, model, "linear.") + output(f, w)


def bent(a, w, path):
    if path + "alpha" not in w:
        return np.tanh(a)
    pi = 1 / (1 + np.exp(-(a - w[path + "mean"]) / np.sqrt(w[path + "variance"] + 1e-8)))
    return pi * a + (1 - pi) * w[path + "alpha"] * a


def item_vector(w, slots):
    return fields(w["factors.table"], slots)[[1, 3]].ravel()


def head(w, slots, v):
    x = np.append(fields(w["factors.table"], slots), v)
    a = dense(x, w["head.mlp.layers.0.linear.W"]) + w["head.mlp.layers.0.linear.b"]
    return bent(a, w, "head.mlp.layers.0.activation.") @ w["head.output.W"][:, 0] + w["bias"][0]


def normalised_exp(scores):
    return [exp(score) / sum(map(exp, scores)) for score in scores]


def din(w, slots, model, history):
    q, a = item_vector(w, slots), []
    for e in history if "interest.W" in w else ():
        h = (
            dense(np.concatenate([e, q, e - q, e * q]), np.vstack(w["interest.W"]))
            + w["interest.b"]
        )
        h = dense(bent(h, w, "interest.mlp.layers.0."), w["interest.mlp.layers.1.linear.W"])
        h = bent(h + w["interest.mlp.layers.1.linear.b"], w, "interest.mlp.layers.1.activation.")
        a.append(h @ w["interest.output.W"][:, 0] + w.get("interest.output.b", [0])[0])
    if "interest.W" not in w:
        a = [1 / len(history) if model.interest.mean else 1 for _ in history]
    elif model.interest.softmax:
        a = normalised_exp(a)
    return head(w, slots, sum((a * e for a, e in zip(a, history, strict=True)), 0 * q))


def gru_states(w, path, inputs, share):
    (Wu, Wr, Wc), (Uu, Ur, Uc), (bu, br, bc) = w[path + "W"], w[path + "U"], w[path + "b"][:, 0]
    h = 0 * bu
    for t, i in enumerate(inputs):
        u = 1 / (1 + np.exp(-dense(i, Wu) - dense(h, Uu) - bu))
        r = 1 / (1 + np.exp(-dense(i, Wr) - dense(h, Ur) - br))
        c = np.tanh(dense(i, Wc) + r * dense(h, Uc) + bc)
        h = (1 - share(t, u)) * h + share(t, u) * c
        yield h


def dien(w, slots, model, history):
    q, kind = item_vector(w, slots), model.evolve.kind
    interests = [*gru_states(w, "extract.", history, lambda t, u: u)]
    a = normalised_exp([h @ w["evolve.W"] @ q for h in interests])
    share = {"augru": lambda t, u: a[t] * u, "agru": lambda t, u: a[t]}.get(kind, lambda t, u: u)
    inputs = [h * (a[t] if kind == "aigru" else 1) for t, h in enumerate(interests)]
    states = [0 * q, *gru_states(w, "evolve.gru.", inputs, share)]
    return head(w, slots, np.dot([0, *a], states) if kind == "gru" else states[-1])


def slots_of(batch):
    x = np.ones(batch.ids.shape) if batch.x is None else batch.x
    owners = range(x.shape[1]) if batch.field_of_slot is None else batch.field_of_slot
    return [list(zip(*row, owners, strict=True)) for row in zip(batch.ids, x, strict=True)]


@pytest.mark.parametrize(("name", "changed"), CASES)
def test_forward_equals_a_plain_loop(name, changed):
    model, batches = build(name, **changed)
    w = model.state_dict()
    for batch in batches:
        arguments = [[w, slots, model] for slots in slots_of(batch)]
        if model.reads == "sequences":
            items, events, steps = batch.sequences
            vectors = np.array([fields(w["factors.table"], s).ravel() for s in slots_of(items)])
            for row, listed in enumerate(arguments):
                listed.append(vectors[events.ids[np.flatnonzero(steps.rows == row)]])
        expected = [globals()[name](*listed) for listed in arguments]
        assert_allclose(model.forward(batch)[0], expected, rtol=1e-10)
