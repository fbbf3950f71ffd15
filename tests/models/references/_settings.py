"""Settings that several models take."""

MUTANT_MLPS = [
    {"hidden": (9, 7, 5), "batch_norm": True, "dropout": 0.4, "embedding_dim": 4},
    {"hidden": (9, 7), "activation": "tanh", "embedding_dim": 5},
    {"hidden": (8,), "activation": "sigmoid", "embedding_dim": 2},
]
