"""What is timed: each model, at which sizes, on which workload."""

from collections.abc import Mapping
from dataclasses import dataclass, field

K, LEARNING_RATE, HISTORY = 16, 0.001, 50
HIDDEN = (256, 128)

# Our settings. They leave out the parts that the peers lack, and keep our default penalty.
# A model that isn't here is timed with its defaults.
SETTINGS = {
    "autorec": {"hidden": 500, "dropout": 0.0},
    "neural_cf": {"hidden": HIDDEN},
    "deep_crossing": {"hidden": HIDDEN},
    "pnn": {"hidden": HIDDEN},
    "wide_deep": {"hidden": HIDDEN, "crosses": None},
    "deep_cross": {"hidden": HIDDEN, "cross_layers": 2},
    "fnn": {"hidden": HIDDEN},
    "deepfm": {"hidden": HIDDEN},
    "nfm": {"hidden": HIDDEN, "pair_dropout": 0.0},
    "afm": {"attention_dim": 8},
    "din": {"hidden": HIDDEN, "attention_hidden": (36,), "activation": "dice"},
    "dien": {"hidden": HIDDEN, "activation": "dice"},
}
# For the models with these inputs and this task: a workload, and its batch sizes.
WORKLOADS = [
    ("fields", "click", "movielens", (256, 1024)),
    ("ids", "click", "pairs", (256, 1024)),
    ("fields", "click", "million", (1024,)),
    ("history", "click", "histories", (256,)),
    ("fields", "rating", "ratings", (64,)),
    ("ids", "rating", "ratings", (64,)),  # for AutoRec, 64 items' vectors
]


@dataclass(frozen=True)
class Case:
    model: str
    workload: str
    batch_size: int
    settings: dict = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.model}/{self.workload}/{self.batch_size}"


def all_cases(registry: Mapping[str, type]) -> list[Case]:
    """Each model that has steps to time: on clicks, or if it takes none, on ratings.

    The registry is passed in, so that a peer's process imports nothing of the package.
    """
    kinds = {
        name: (model.inputs, next((t for t in ("click", "rating") if t in model.tasks), None))
        for name, model in registry.items()
        if model.sampling is not None
    }
    cases = [
        Case(name, workload, size, SETTINGS.get(name, {}))
        for inputs, task, workload, sizes in WORKLOADS
        for name in kinds
        if kinds[name] == (inputs, task)
        for size in sizes
    ]
    return [*cases, Case("drn", "requests", 256, {"hidden": HIDDEN})]
