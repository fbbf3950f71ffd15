OTHER_VALUES = {"alpha": 3, "ridge": 2, "sweeps": 1}


def by_loops(w, slots, case):
    (user, _, _), (item, _, _) = slots
    return sum(p * q for p, q in zip(w["factors"][user], w["factors"][item], strict=True))
