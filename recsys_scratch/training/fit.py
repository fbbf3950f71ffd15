"""A whole fit: building the model, giving it its start, and running the loop."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..data.cold_start import with_unknown_copies
from ..data.encoded_split import EncodedSplit
from ..data.examples import Examples
from ..errors import InputError
from ..models import LR, Model, model_name
from ..models.base import Pretrainable, prepare_all
from ..models.contract import output_fault
from ..nn.batch import Layout, TrainingSet
from ..nn.embedding import Embedding, regularise
from ..nn.linear_start import LinearStart
from ..nn.memory import counting_weights
from ..nn.optimizers import OPTIMIZERS, Optimizer
from ..nn.parameter import PREDICT, Table
from ..nn.types import Rng
from ..tasks import TASKS, Metrics, Targets, Task
from ..tasks.sampling import draw_epoch
from ..tasks.scoring import scores_by_product
from . import settings
from .fitted import Fitted
from .history import History
from .loop import Schedule, Trainer
from .memory import require_room_for_a_step, require_room_for_an_epoch
from .prior import Prior, with_best_gain
from .vectors import put_vectors


class Interrupted(KeyboardInterrupt):
    """A fit was stopped before the model had an epoch to keep. Its first stages aren't lost."""

    def __init__(self, first_stages: list[Fitted]) -> None:
        super().__init__()
        self.first_stages = first_stages


def train(
    model_type: type[Model],
    given: Mapping[str, Any],
    rows: EncodedSplit,
    starts: Sequence[Fitted],
    vectors: Mapping[str, pd.DataFrame],
    progress: bool,
) -> Fitted:
    """Train a new model, after any first stages that `starts` don't stand for."""
    trained: list[Fitted] = []
    try:
        return _train(model_type, given, rows, starts, trained, vectors, progress)
    except KeyboardInterrupt:
        raise Interrupted(trained) from None


def _train(
    model_type: type[Model],
    given: Mapping[str, Any],
    rows: EncodedSplit,
    starts: Sequence[Fitted],
    trained: list[Fitted],
    vectors: Mapping[str, pd.DataFrame],
    progress: bool,
) -> Fitted:
    """Each first stage that is trained here is added to `trained`."""
    encoder, task_name, began = rows.encoder, rows.encoder.schema.task, time.perf_counter()
    chosen = settings.resolve(model_type, task_name, given)
    task = settings.build(TASKS[task_name], chosen, Targets.of(rows.train.y), rows.catalogue)
    schedule = settings.build(Schedule, chosen)
    model, rng = new_model(model_type, chosen, encoder.layout)
    _require_use(model, given)

    examples = rows.train
    if model.parts(Embedding):  # which has unknown rows to train
        examples = with_unknown_copies(examples, rows.newcomers, encoder.layout)
    n_examples = len(examples) * (1 + chosen.get("negatives", 0))
    require_room_for_an_epoch(n_examples)
    prepare(model, task, examples, schedule.batch_size, rng)
    if model.sampling is not None:
        settings.build(Prior, chosen).apply(model, task, examples, encoder)
    validation = task.validation(rows.valid, scores_by_product(model, rows.catalogue))
    if len(rows.valid) and model.sampling is not None:
        validation.require(task.monitor)
    two_rows = examples.features.take(np.zeros(2, int)).batch()
    if fault := output_fault(model.forward(two_rows, PREDICT), len(two_rows)):
        raise InputError(f"{model_type.__name__}.forward won't do. {fault}")
    require_room_for_a_step(model, examples.features, min(schedule.batch_size, n_examples))

    if isinstance(model, Pretrainable) and chosen.get("pretrain"):
        for stage in () if starts else model.first_stages():
            shared = settings.for_first_stage(stage, task_name, given, chosen)
            trained.append(train(stage.model, shared, rows, [], vectors, progress))
            if trained[-1].history.interrupted:
                raise KeyboardInterrupt
        starts = starts or trained
        model.start_from(*(start.model for start in starts))
    else:
        for field, table in vectors.items():
            put_vectors(model, encoder, field, table)

    scorer = task.scorer(model)
    untrained, tables = encoder.fields_without_unknowns(examples.features), model.parts(Table)

    def validate() -> Metrics:
        for table in tables:
            table.average_unknown_rows(untrained)
        if not len(rows.valid):
            return {task.monitor: None}
        if model.linear_start:
            return with_best_gain(model, task, rows.valid)
        return validation.measure(scorer)

    if model.sampling is None:  # `prepare` has solved it
        solved = {"loss": None, "seconds": time.perf_counter() - began, **validate()}
        history = History(task.monitor, [solved], kept_epoch=1)
    else:
        history = trainer(model, task, chosen, rng, progress).fit(examples, validate)
    history.first_stages = [start.history for start in starts]
    return Fitted(model_name(model_type), chosen, encoder, rows.catalogue, task, model, history)


def new_model(
    model_type: type[Model], chosen: Mapping[str, Any], layout: Layout
) -> tuple[Model, Rng]:
    """The model as its seed starts it, and the source of all further randomness."""
    rng = np.random.default_rng(chosen["seed"])
    with counting_weights():
        model = settings.build(model_type, chosen, layout, rng)
    if chosen.get("linear_start") and not model.parts(LR):
        model.linear_start = LinearStart(layout.n_rows)
    return model, rng


def _require_use(model: Model, given: Mapping[str, Any]) -> None:
    if model.sampling is None:
        return
    name = type(model).__name__
    if not model.parameters():
        raise InputError(f"{name} has nothing to learn. Keep each array of weights in a Parameter.")
    for setting in settings.accepted_by(regularise):
        if given.get(setting) and not model.parts(Embedding):
            raise InputError(f"{setting} would have no effect: {name} has no Embedding.")


def prepare(model: Model, task: Task, rows: Examples, batch_size: int, rng: Rng) -> None:
    """Show a new model its training rows."""
    train = TrainingSet(
        rows.features.ids,
        task.labels(rows.y),
        task.base_logit,
        lambda: draw_epoch(model.sampling, task, rows, batch_size, rng, model.shares_negatives),
    )
    prepare_all(model, train)


def trainer(
    model: Model, task: Task, chosen: Mapping[str, Any], rng: Rng, progress: bool = False
) -> Trainer:
    """The chosen optimizer takes every parameter that the model's own optimizers leave."""
    settings.build(regularise, chosen, model)
    own = model.own_optimizers(chosen["batch_size"])
    left = [p for p in model.parameters().values() if not any(p in o.states for o in own)]
    main: Optimizer = settings.build(OPTIMIZERS[chosen["optimizer"]], chosen, left)
    return Trainer(model, task, [main, *own], settings.build(Schedule, chosen), rng, progress)
