from . import _loops as loops
from . import _torch as pt

MUTANT_SETTINGS = [{"hidden": (9, 7, 5), "embedding_dim": 4}]


def by_loops(w, slots, case):
    e = loops.fields(w["factors.table"], slots) + w["field_bias"]
    x = loops.stacked([loops.relu(vector) for vector in e], slots)
    for unit in ("units.0.", "units.1."):
        inner = loops.relu(loops.dense(x, w[unit + "W0"]) + w[unit + "b0"])
        x = loops.relu(x + loops.dense(inner, w[unit + "W1"]) + w[unit + "b1"])
    return loops.output(x, w) + w["bias"][0]


def by_torch(w, X, case):
    x = pt.stacked((pt.fields(w["factors.table"], X, case) + w["field_bias"]).relu(), X, case)
    for unit in ("units.0.", "units.1."):
        inner = (x @ w[unit + "W0"] + w[unit + "b0"]).relu()
        x = (x + inner @ w[unit + "W1"] + w[unit + "b1"]).relu()
    return pt.output(x, w) + w["bias"]
