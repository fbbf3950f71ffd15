"""Does `check` catch every broken backward pass? python -m benchmarks.mutants

Each backward function and method is mutated in every small way. Whether a mutant changes a gradient
is decided without the checker: its gradients are compared with the unmutated code's, on real
batches that are larger than the checker's and share nothing with them. Both sides look only at the
models that call the function. Each model's settings are in tests/models/references.
"""

import argparse
import copy
import inspect
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import Protocol

import numpy as np

from benchmarks.mutations import mutants
from benchmarks.record import record
from recsys_scratch import load_dataset
from recsys_scratch.data import Encoder, Field, Schema, Split
from recsys_scratch.data.encoded_split import EncodedSplit
from recsys_scratch.gradcheck import check_everything, check_model
from recsys_scratch.gradcheck.checks import sibling
from recsys_scratch.gradcheck.tracing import all_operations, source_modules
from recsys_scratch.homework.swapping import clone, standing_in
from recsys_scratch.models import MODELS
from recsys_scratch.models.base import Model, Objective, prepare_all
from recsys_scratch.models.drn import DRN, Requests
from recsys_scratch.nn.batch import Batch, Negatives, TrainingSet
from recsys_scratch.nn.embedding import regularise
from recsys_scratch.nn.fast import sum_by_row
from recsys_scratch.nn.losses import BprLoss, LogLoss, ShiftedLoss, SoftmaxLoss, SquaredError
from recsys_scratch.nn.pairs import sum_into_fields
from recsys_scratch.nn.parameter import Mode, Parameter, add_grads
from recsys_scratch.nn.rows import RowGrad
from tests.models.examples import WITH_GRADIENTS
from tests.models.references import REFERENCES

NETWORKS = [*WITH_GRADIENTS, "drn"]
N_ROWS = 22
SAMPLED = ShiftedLoss(SoftmaxLoss(np.linspace(-2, 0, 10)), np.linspace(-1, 1, N_ROWS))


def backward_passes() -> dict:
    """Every backward in `nn` and `models`, and the helpers that add gradients up."""
    found = [sum_by_row, sum_into_fields, RowGrad.plus, RowGrad.dense]
    found += [Parameter.add_grad, add_grads]
    for module in source_modules():
        own = [v for v in vars(module).values() if getattr(v, "__module__", "") == module.__name__]
        classes = [c for c in own if inspect.isclass(c) and Protocol not in c.__bases__]
        own += [method for c in classes for method in vars(c).values()]
        found += [f for f in own if inspect.isfunction(f) and f.__name__.endswith("backward")]
    found.remove(Model.backward)  # it only says that there is none
    times = Counter(f.__qualname__ for f in found)
    return {f"{f.__module__}." * (times[f.__qualname__] > 1) + f.__qualname__: f for f in found}


def q_networks(rng: np.random.Generator) -> Iterator[tuple]:
    shown = rng.permuted(np.tile(np.arange(5), (11, 1)), axis=1)[:, :2]
    state, news = rng.normal(size=(11, 4)), rng.normal(size=(11, 5, 3))
    targets = rng.integers(2, size=shown.shape).astype(float)
    yield DRN((4, 3), rng, (9, 7)), Requests(state, news, shown, targets)


def models(name: str, rng: np.random.Generator) -> Iterator[tuple]:
    """On users and items alone, and if it reads them, with a list and a number too."""
    model_type, reference = MODELS[name], REFERENCES[name]
    rows = load_dataset().frame.query("item < 12").head(400)
    ids = Field("user", owner="user"), Field("item", owner="item")
    others = Field("genres", "multi", "item"), Field("rating", "numeric")
    for fields in [ids] if model_type.inputs == "ids" else [ids, ids + others]:
        schema = Schema(fields, user="user", item="item", time="time")
        encoder = Encoder.fit(rows, schema, history=4 if model_type.inputs == "history" else None)
        encoded = EncodedSplit.of(Split(rows, rows[:0], rows[:0]), encoder, model_type.inputs)
        features = encoded.train.features.take(rng.choice(len(rows), N_ROWS))
        batch = features.batch(rng.integers(2, size=N_ROWS).astype(float), rng)
        train = TrainingSet(features.ids, np.linspace(-2, 1, N_ROWS), 0, lambda b=batch: [b, b])
        for settings in reference.MUTANT_SETTINGS or [{}, *reference.VARIANTS]:
            model = model_type(encoded.encoder.layout, rng, **settings)
            prepare_all(model, train)
            yield model, batch
            if model.shares_negatives:
                items = Batch(features.ids[:7, 1:2])
                yield model, replace(batch, negatives=Negatives(items, rng.normal(size=7)))


@cache
def cases(name: str) -> list:
    """Models with random parameters, each with a batch."""
    rng = np.random.default_rng(12345)
    built = list(q_networks(rng) if name == "drn" else models(name, rng))
    for model, _ in built:
        for parameter in model.astype(np.float64).parameters().values():
            parameter.value += rng.normal(0, 0.4, parameter.value.shape)
    return built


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
        for model, batch in copy.deepcopy(cases(name)):
            for criterion, l2, l2_table in [
                (LogLoss(), 0.11, 0),
                (SquaredError(), 0, 0.23),
                (BprLoss(), 0.05, 0.02),
                *[(SAMPLED, 0, 0)] * (name == "mf"),
            ]:
                regularise(model, l2, l2_table)
                model.clear_grads()
                objective, mode = Objective(model, criterion), Mode(np.random.default_rng(7))
                objective.backward(0.37, objective.forward(batch, mode)[1])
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
    callers = [model for model in NETWORKS if original in unmutated(model)[1]]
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
    print(f"{'':<30}", *(f"{column:>9}" for column in columns))
    with ProcessPoolExecutor() as pool:
        for name, (counts, escaped) in zip(
            names, pool.map(partial(run, every=arguments.every), names), strict=True
        ):
            table[name] = {column: counts[column] for column in columns}
            all_escaped += escaped
            print(f"{name:<30}", *(f"{n:>9}" for n in table[name].values()), flush=True)
    table["total"] = {column: sum(row[column] for row in table.values()) for column in columns}
    print(f"{'total':<30}", *(f"{n:>9}" for n in table["total"].values()))
    if not (arguments.no_record or arguments.names):
        record("mutants", f"python -m benchmarks.mutants --every {arguments.every}", table)
    sys.exit("\n".join(["Not caught:", *all_escaped]) if all_escaped else 0)
