"""DIEN's parts, added one at a time, on the planted order log: python -m benchmarks.dien_ablation

Three seeds, each of which draws a new log. Every model has the same settings, and starts once from
small embeddings and once from larger ones. The figures are each epoch's validation AUC, and the
test AUC of the best of those epochs.
"""

from benchmarks.record import record
from recsys_scratch import Recommender, metrics
from recsys_scratch.data import planted_order

SEEDS = range(3)
EPOCHS = {0.05: 4, 0.3: 2}  # for each init_std
SHARED = {
    "embedding_dim": 8, "hidden": (200, 80), "learning_rate": 0.005, "batch_size": 256, "l2": 0.01,
    "monitor": "auc",
}  # fmt: skip
VARIANTS = {
    "DIN": ("din", {}),
    "two GRUs": ("dien", {"evolution": "gru", "auxiliary": 0}),
    "AIGRU": ("dien", {"evolution": "aigru", "auxiliary": 0}),
    "AGRU": ("dien", {"evolution": "agru", "auxiliary": 0}),
    "AUGRU": ("dien", {"evolution": "augru", "auxiliary": 0}),
    "DIEN": ("dien", {"evolution": "augru", "auxiliary": 1}),
}


def runs(seed: int) -> list[dict]:
    train, valid, test = planted_order(seed=seed)
    best = round(metrics.auc(test["click"], test["probability"]), 4)
    result = []
    for init_std, epochs in EPOCHS.items():
        schedule = {"init_std": init_std, "epochs": epochs, "patience": epochs}  # keeps the best
        for variant, (name, settings) in VARIANTS.items():
            model = Recommender(name, seed=seed, **settings, **schedule, **SHARED)
            model.fit(train, valid=valid, test=test, progress=False)
            aucs = {
                "valid": model.history.to_frame()["auc"].round(4).tolist(),
                "test": round(model.evaluate()["auc"], 4),
                "best possible": best,
            }
            result.append({"model": variant, "init_std": init_std, "seed": seed, **aucs})
            print(result[-1], flush=True)
    return result


if __name__ == "__main__":
    result = {"settings": SHARED, "runs": [run for seed in SEEDS for run in runs(seed)]}
    record("dien-ablation", "python -m benchmarks.dien_ablation", result)
