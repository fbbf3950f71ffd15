"""Does `check` catch every broken backward pass? python -m benchmarks.mutants

Each backward function and method is mutated in every small way. Whether a mutant changes a gradient
is decided without the checker: its gradients are compared with the unmutated code's, on real
batches that are larger than the checker's and share nothing with them. Both sides look only at the
models that call the function.
"""

import argparse
import copy
import inspect
import sys
import warnings
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache, partial

import numpy as np

from benchmarks.mutations import mutants
from benchmarks.record import record
from recsys_scratch import load_dataset
from recsys_scratch.data import Field, Schema, Split
from recsys_scratch.training.fit import Prepared
from recsys_scratch.gradcheck import check_everything, check_model
from recsys_scratch.gradcheck.checks import sibling
from recsys_scratch.gradcheck.tracing import all_operations, source_modules
from recsys_scratch.homework.swapping import clone, standing_in
from recsys_scratch.models import MODELS
from recsys_scratch.models.drn import DRN, Requests
from recsys_scratch.nn.losses import BprLoss, LogLoss, SquaredError
from recsys_scratch.nn.pairs import sum_into_fields
from recsys_scratch.nn.parameter import Mode, Parameter
from recsys_scratch.nn.penalty import Penalty
from recsys_scratch.nn.rows import RowGrad, sum_by_row

DEEP = [
    {"hidden": (9, 7, 5), "batch_norm": True, "dropout": 0.4, "embedding_dim": 4},
    {"hidden": (9, 7), "activation": "tanh", "embedding_dim": 5},
    {"hidden": (8,), "activation": "sigmoid", "embedding_dim": 2},
]
VARIANTS = {
    "autorec": [
        {"hidden": 7, "dropout": 0.4, "output": "sigmoid"},
        {"hidden": 4, "orientation": "user", "activation": "identity"},
    ],
    "neural_cf": [{"hidden": (9, 7), "dropout": 0.4, "embedding_dim": 5}],
    "deep_crossing": [{"hidden": (9, 7, 5), "embedding_dim": 4}],
    "pnn": [
        {"hidden": (9, 7), "dropout": 0.4, "embedding_dim": 5, "product": product}
        for product in ("rank_one", "both", "kernel")
    ],
    "wide_deep": DEEP[:2],
    "deep_cross": [DEEP[0] | {"cross_layers": 3}, DEEP[1] | {"cross_version": "v2"}],
    "fnn": DEEP[1:],
    "deepfm": DEEP,
    "nfm": DEEP[:2],
    "din": [
        {"hidden": (9, 7), "attention_hidden": (5, 3), "embedding_dim": 3, "l2_aware": 0.3},
        {"hidden": (6,), "pooling": "softmax", "embedding_dim": 3, "dropout": 0.4},
        {"hidden": (6,), "pooling": "mean", "embedding_dim": 2},
    ],
    "dien": [
        {"hidden": (6,), "embedding_dim": 3, "evolution": kind, "auxiliary": weight}
        for kind, weight in [("augru", 0.6), ("agru", 1.3), ("aigru", 0), ("gru", 0.6)]
    ],
    "afm": [{"embedding_dim": 5, "attention_l2": 0.2, "dropout": rate} for rate in (0, 0.4)],
}


def backward_passes() -> dict:
    """Every backward in `nn` and `models`, and the helpers that add gradients up."""
    found = [sum_by_row, sum_into_fields, RowGrad.plus, RowGrad.dense, Parameter.add_grad]
    for module in source_modules():
        own = [v for v in vars(module).values() if getattr(v, "__module__", "") == module.__name__]
        own += [m for c in own if inspect.isclass(c) for m in vars(c).values()]
        found += [f for f in own if inspect.isfunction(f) and f.__name__.endswith("backward")]
    abstract = ("Model.backward", "Loss.backward", "Interaction.backward")
    return {f.__qualname__: f for f in found if f.__qualname__ not in abstract}


@cache
def cases(name: str) -> list:
    """Models with random parameters, each with a batch and its targets."""
    rng, model_type, built = np.random.default_rng(12345), MODELS[name], []
    if model_type is DRN:
        shown = rng.permuted(np.tile(np.arange(5), (11, 1)), axis=1)[:, :2]
        requests = Requests(rng.normal(size=(11, 4)), rng.normal(size=(11, 5, 3)), shown)
        built.append((DRN((4, 3), rng, (9, 7)), requests))
    rows = load_dataset().frame.query("item < 12").head(400)
    ids = Field("user", owner="user"), Field("item", owner="item")
    others = Field("genres", "multi", "item"), Field("rating", "numeric")
    for fields in [ids, ids + others][: bool(model_type.tasks) * (2 - model_type.ids_only)]:
        schema = Schema(fields, user="user", item="item", time="time")
        history = {"history": 4 if model_type.reads == "sequences" else None}
        prepared = Prepared.of(Split(rows, rows[:0], rows[:0]), schema, history, model_type)
        features = prepared.train.features.take(rng.choice(len(rows), 22))
        batch = (features.with_decoys() if model_type.needs_decoys else features).batch(rng)
        for settings in VARIANTS.get(name, [{}]):
            model = model_type(prepared.encoder.layout, rng, **settings)
            model.survey([batch, batch])
            model.remember(batch.ids, np.linspace(-2, 1, len(batch)))
            built.append((model, batch))
    for model, _ in built:
        for parameter in model.astype(np.float64).parameters().values():
            parameter.value += rng.normal(0, 0.4, parameter.value.shape)
    return [(model, batch, rng.integers(2, size=22).astype(float)) for model, batch in built]


@cache
def operations_backward() -> list:
    return [sibling(operation, "backward") for operation in all_operations()]


def gradients(name: str) -> list:
    """Every parameter's gradient in a model's cases, and all that each operation returned."""
    seen = defaultdict(list)  # by function, since two branches may run in either order

    def noting(backward):
        def call(*args):
            returned = backward(*args)
            parts = returned if isinstance(returned, tuple) else [returned]
            seen[backward.__name__].extend(np.array(part, float) for part in parts)
            return returned

        return call

    with ExitStack() as stack:
        for backward in operations_backward():
            stack.enter_context(standing_in(backward, noting(clone(backward))))
        for model, batch, y in copy.deepcopy(cases(name)):
            for criterion, penalty in [
                (LogLoss(), Penalty(l2=0.11)),
                (SquaredError(), Penalty(l2_table=0.23)),
                (BprLoss(), Penalty(0.05, 0.02)),
            ]:
                model.clear_grads()
                mode = Mode(np.random.default_rng(7))
                model.loss_backward(0.37, model.loss(batch, mode, criterion, penalty, y=y)[1])
                seen[""].extend(p.dense_grad().copy() for p in model.parameters().values())
    return [array for function in sorted(seen) for array in seen[function]]


@cache
def unmutated(name: str) -> tuple[list, set]:
    """A model's gradients, and the code that ran to compute them."""
    cases(name)
    called = set()
    sys.setprofile(lambda frame, *_: called.add(frame.f_code))
    try:
        return gradients(name), called
    finally:
        sys.setprofile(None)


def effect(name: str) -> str:
    try:
        found, expected = gradients(name), unmutated(name)[0]
    except Exception:
        return "crash"
    same = len(found) == len(expected) and all(
        a.shape == b.shape and np.allclose(a, b, rtol=1e-9, atol=1e-11)
        for a, b in zip(found, expected, strict=True)
    )
    return "harmless" if same else "change"


def is_caught(names: list[str]) -> bool:
    """By `check MODEL` for one of the models, or else by `check`."""
    try:
        return not (all(check_model(name).passed for name in names) and check_everything().passed)
    except Exception:  # `check` would end with a traceback, which names nothing
        return False


def run(name: str, every: int) -> tuple[Counter, list[str]]:
    warnings.simplefilter("ignore")
    function = backward_passes()[name]
    counts, escaped, original = Counter(), [], function.__code__
    callers = [model for model in MODELS if original in unmutated(model)[1]]
    if not callers:
        return counts, [f"{name}: no case here calls it"]
    for change, mutant in list(mutants(function))[::every]:
        function.__code__ = mutant.__code__
        try:
            outcome = next((e for e in map(effect, callers) if e != "harmless"), "harmless")
            counts[outcome] += 1
            if outcome != "harmless":
                caught = is_caught(callers)
                counts["caught"] += caught
                escaped += [] if caught else [f"{name}, {change} ({outcome})"]
        finally:
            function.__code__ = original
    return counts, escaped


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="functions to mutate; all by default")
    parser.add_argument("--every", type=int, default=1, help="try only every n-th mutant")
    parser.add_argument("--no-record", action="store_true")
    arguments = parser.parse_args()
    if not check_everything().passed:
        sys.exit("The unmutated code fails its check, so catching mutants would mean nothing.")
    names, table, all_escaped = arguments.names or list(backward_passes()), {}, []
    columns = ("harmless", "change", "crash", "caught")
    print(f"{'':<26}", *(f"{column:>9}" for column in columns))
    with ProcessPoolExecutor() as pool:
        for name, (counts, escaped) in zip(
            names, pool.map(partial(run, every=arguments.every), names), strict=True
        ):
            table[name] = {column: counts[column] for column in columns}
            all_escaped += escaped
            print(f"{name:<26}", *(f"{n:>9}" for n in table[name].values()), flush=True)
    table["total"] = {column: sum(row[column] for row in table.values()) for column in columns}
    print(f"{'total':<26}", *(f"{n:>9}" for n in table["total"].values()))
    if not (arguments.no_record or arguments.names):
        record("mutants", f"python -m benchmarks.mutants --every {arguments.every}", table)
    sys.exit("\n".join(["Not caught:", *all_escaped]) if all_escaped else 0)
