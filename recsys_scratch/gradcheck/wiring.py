"""Checking layers and models: operations first, then the wiring from the inside out.

Each part is checked alone, after all that it calls has passed, so a failure is that part's own.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ..errors import InputError
from ..models import MODELS, model_class
from ..models.base import Model, Objective
from ..models.drn import DRN
from ..nn.batch import Batch, Negatives
from ..nn.losses import BprLoss, LogLoss, Loss, ShiftedLoss, SoftmaxLoss, SquaredError
from ..nn.parameter import Layer, Mode, Parameter, find_all
from ..nn.types import Rng
from .checks import check, check_operation, sibling
from .consistency import inconsistencies
from .examples import N_ROWS, example_model, example_q_network, randomised, variants
from .results import Check, GradientReport
from .subject import Fault, NothingToCheck, Subject
from .tracing import Call, all_operations, operations_beside, trace

MAX_DRAWS = 10
CRITERIA: dict[str, type[Loss]] = {"click": LogLoss, "rating": SquaredError, "ranking": BprLoss}
CHECKABLE: dict[str, type] = {**MODELS, "drn": DRN}


def _responsive(layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any], rng: Rng) -> Any:
    """A randomised copy in which every parameter moves the output. Shut ReLUs would hide some."""
    for _ in range(MAX_DRAWS):
        layer = randomised(layer, rng)
        subject = Subject(layer.forward, layer.backward, args, kwargs, layer.parameters())
        try:
            if all(_moves_output(subject, name) for name in subject.parameters):
                break
        except Fault:  # the checks will say whose it is
            break
    return layer


def _moves_output(subject: Subject, name: str) -> bool:
    before = subject.output()
    with subject.setting({name: 1.001 * subject.tensors[name]}):
        return not np.array_equal(subject.output(), before)


def check_layer(layer: Layer, /, *args: Any, seed: int = 0, **kwargs: Any) -> GradientReport:
    """Check a copy of `layer`, and all that it calls, on `layer.forward(*args, **kwargs)`."""
    rng = np.random.default_rng(seed)
    layer = _responsive(layer, args, kwargs, rng)
    return _until_failure(
        type(layer).__name__, _layer_checks(layer, layer, args, kwargs, rng, set())
    )


def check_model(model: str | type, seed: int = 0, **settings: Any) -> GradientReport:
    """Check a tiny instance: each operation, each layer, the model, then its total loss."""
    model_type = _checkable(model)
    checks = _model_checks(model_type, settings, np.random.default_rng(seed), set())
    report = _until_failure(model_type.__name__, checks)
    if not report.checks:
        raise InputError(f"{report.title} is solved in closed form: it has no gradient to check.")
    return report


def check_wiring(model: str | type, seed: int = 0) -> GradientReport:
    """Check only the model's own backward passes, taking its layers and operations on trust."""
    model_type, rng = _checkable(model), np.random.default_rng(seed)
    instances = list(_instances(model_type, {}, rng))
    checks = [_call_check(Call(instance, args, {}), rng) for instance, args in instances]
    if model_type.loss is not Model.loss:
        checks.append(_total_check(*instances[0], rng))
    return _until_failure(model_type.__name__, checks)


def check_everything(seed: int = 0) -> GradientReport:
    """Check every operation in the package, then every model."""
    rng, done = np.random.default_rng(seed), set[object]()
    of_models = (_model_checks(model_type, {}, rng, done) for model_type in CHECKABLE.values())
    checks = chain(_operation_checks(all_operations(), rng, done), chain.from_iterable(of_models))
    return _until_failure("Every model", checks)


def _sampled_softmax_checks(
    model_type: Any, settings: Mapping[str, Any], rng: Rng
) -> Iterator[Check]:
    """With each row's own negatives and a fixed offset, and then with negatives that are shared."""
    model, layout, (batch,) = example_model(model_type, rng, **settings)
    criterion = ShiftedLoss(SoftmaxLoss(rng.normal(size=2)), rng.normal(size=N_ROWS))
    items = Batch(layout.offsets[1] + np.array([[0], [2], [2], [3]]))
    sharing = replace(batch, negatives=Negatives(items, rng.normal(size=len(items))))
    for name, rows in (("SoftmaxLoss", batch), ("AgainstShared", sharing)):
        objective, args = Objective(model, criterion), (rows, Mode(None))
        total = Subject(objective.forward, objective.backward, args, {}, model.parameters())
        yield check(total, name, f"{name}'s backward pass", rng)


def _checkable(model: str | type) -> Any:
    model = CHECKABLE.get(model.lower(), model) if isinstance(model, str) else model
    return model if isinstance(model, type) and issubclass(model, DRN) else model_class(model)


def _until_failure(title: str, checks: Iterable[Check]) -> GradientReport:
    run = []
    for result in checks:
        run.append(result)
        if not result.passed:
            break
    return GradientReport(title, tuple(run))


def _operation_checks(
    operations: Iterable[Callable[..., Any]], rng: Rng, done: set[object]
) -> Iterator[Check]:
    for forward in operations:
        backward = sibling(forward, "backward")
        if backward and forward not in done:
            done.add(forward)
            yield from check_operation(forward, backward, seed=int(rng.integers(2**32))).checks


def _layer_checks(
    layer: Any,
    caller: Any,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    rng: Rng,
    done: set[object],
) -> Iterator[Check]:
    """Of the layer, and of all that runs in `caller.forward(*args, **kwargs)`."""

    def run() -> None:
        copied_args, copied_kwargs = copy.deepcopy((args, kwargs))
        caller.forward(*copied_args, **copied_kwargs)

    inside = (part for part in find_all(Layer, layer).values() if hasattr(part, "backward"))
    operations, calls = trace(run, [layer, *inside])
    yield from _operation_checks(reversed(operations), rng, done)  # the backward pass's order
    for call in calls:
        if call.layer is layer:
            yield _call_check(call, rng)
            continue
        with suppress(NothingToCheck):  # a part may rightly be constant, as equal weights are
            result = _call_check(call, rng)
            if not (result.diagnosis and result.diagnosis.kind == "flat"):
                yield result


def _call_check(call: Call, rng: Rng) -> Check:
    layer, name = call.layer, type(call.layer).__name__
    parameters = find_all(Parameter, layer)
    subject = Subject(layer.forward, layer.backward, call.args, call.kwargs, parameters)
    return check(subject, f"{name}.forward", f"{name}.backward", rng)


def _instances(
    model_type: Any, settings: Mapping[str, Any], rng: Rng
) -> Iterator[tuple[Any, tuple[Any, Mode]]]:
    """Tiny models that between them take every path, each with its forward pass's arguments."""
    mode = Mode(rng.spawn(1)[0])
    if issubclass(model_type, DRN):
        examples: list[tuple[Any, Any]] = [example_q_network(model_type, rng, **settings)]
    else:  # the first settings run on both kinds of batch, unless other settings take the second
        examples = []
        for which, changes in enumerate([{}, *variants(model_type)]):
            changed = {**changes, **settings}
            instance, _, batches = example_model(model_type, rng, **changed)
            examples.append((instance, batches[-1 if which else 0]))
    for instance, batch in examples:
        yield _responsive(instance, (batch, mode), {}, rng), (batch, mode)


def _model_checks(
    model_type: Any, settings: Mapping[str, Any], rng: Rng, done: set[object]
) -> Iterator[Check]:
    if issubclass(model_type, Model):
        model, layout, batches = example_model(model_type, np.random.default_rng(0), **settings)
        yield from inconsistencies(model, layout, batches[-1])
    if getattr(model_type, "sampling", "") is not None:
        instances = list(_instances(model_type, settings, rng))
        criteria, labels = _criteria(model_type), {"y": np.arange(N_ROWS) % 2.0}
        for model, args in instances:
            yield from _layer_checks(model, Objective(model, criteria[0]), args, {}, rng, done)
        for criterion in criteria:
            logits = (rng.normal(size=N_ROWS),)
            yield from _layer_checks(criterion, criterion, logits, labels, rng, done)
        for model, args in instances[: 1 if model_type.loss is Model.loss else None]:
            yield _total_check(model, args, rng)
    yield from _operation_checks(operations_beside(model_type), rng, done)
    if getattr(model_type, "shares_negatives", False) and model_type.inputs == "ids":
        yield from _sampled_softmax_checks(model_type, settings, rng)


def _criteria(model: Any) -> list[Loss]:
    return [CRITERIA[task]() for task in getattr(model, "tasks", ["rating"])]


def _total_check(model: Model, args: tuple[Any, Mode], rng: Rng) -> Check:
    objective, name = Objective(model, _criteria(model)[0]), type(model).__name__
    total = Subject(objective.forward, objective.backward, args, {}, model.parameters())
    return check(total, f"{name}.loss", f"{name}.loss_backward", rng)
