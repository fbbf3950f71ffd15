OTHER_VALUES = {"ridge": 2}


def by_loops(w, slots, case):
    user, item = (slot[0] - offset for slot, offset in zip(slots, case.layout.offsets, strict=True))
    liked = w["X.columns"][w["X.starts"][user] : w["X.starts"][user + 1]]
    return sum(w["B"][other, item] for other in liked)
