from . import _loops as loops
from . import _torch as pt
from ._settings import MUTANT_MLPS

VARIANTS = [{"batch_norm": False, "activation": name} for name in ("sigmoid", "tanh")]
MUTANT_SETTINGS = MUTANT_MLPS


def by_loops(w, slots, case):
    h = loops.network(loops.fields(w["factors.table"], slots).ravel(), w, case)
    return (
        loops.first_order(w, slots, "linear.") + loops.second_order(w, slots) + loops.output(h, w)
    )


def by_torch(w, X, case):
    h = pt.network(pt.fields(w["factors.table"], X, case).flatten(1), w, case, case.cache.mlp)
    return pt.first_order(w, X, "linear.") + pt.second_order(w, X) + pt.output(h, w)
