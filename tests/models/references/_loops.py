"""Pieces of the plain-loop forward passes. They work on one row, as its (id, x, field) slots."""

from itertools import combinations
from math import exp

import numpy as np

NUMBER, MISSING, N_ROWS = 2, 8, 14  # the example's numeric field, its first row, and all its rows


def first_order(w, slots, prefix=""):
    return w["bias"][0] + sum(w[prefix + "weights.table"][i, 0] * x for i, x, _ in slots)


def second_order(w, slots):
    v = w["factors.table"]
    return sum(v[i] @ v[j] * x * y for (i, x, _), (j, y, _) in combinations(slots, 2))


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


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


def softmax(scores):
    return [exp(score) / sum(map(exp, scores)) for score in scores]


ACTIVATIONS = {"relu": relu, "tanh": np.tanh, "sigmoid": sigmoid, "identity": lambda a: a}


def activated(a, w, path, activation):
    if activation != "dice":
        return ACTIVATIONS[activation](a)
    pi = sigmoid((a - w[path + "mean"]) / np.sqrt(w[path + "variance"] + 1e-8))
    return pi * a + (1 - pi) * w[path + "alpha"] * a


def normalised(a, w, norm):
    if norm + "mean" not in w:
        return a
    a = (a - w[norm + "mean"]) / np.sqrt(w[norm + "variance"] + 1e-5)
    return a * w[norm + "gamma"] + w[norm + "beta"]


def network(h, w, case, prefix=""):
    """The hidden layers of the MLP at `prefix`."""
    number, activation = 0, case.settings.get("activation", "relu")
    while (path := f"{prefix}mlp.layers.{number}.") + "linear.W" in w:
        a = dense(h, w[path + "linear.W"]) + w.get(path + "linear.b", 0)
        h = activated(normalised(a, w, path + "norm."), w, path + "activation.", activation)
        number += 1
    return h


def output(h, w, prefix=""):
    return h @ w[prefix + "output.W"][:, 0]


def candidate_and_events(w, slots, history):
    """The vector of the row's own item, and one for each event."""
    table = w["factors.table"]
    return fields(table, slots)[[1, 3]].ravel(), [fields(table, item).ravel() for item in history]


def head(w, slots, v, case):
    """The logit, from the row's fields and what stands for its history."""
    x = np.append(fields(w["factors.table"], slots), v)
    return output(network(x, w, case, "head."), w, "head.") + w["bias"][0]
