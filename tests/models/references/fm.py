from . import _loops as loops
from . import _torch as pt


def by_loops(w, slots, case):
    return loops.first_order(w, slots, "linear.") + loops.second_order(w, slots)


def by_torch(w, X, case):
    return pt.first_order(w, X, "linear.") + pt.second_order(w, X)
