"""Our models, through the loop and the scoring that `fit` and `predict` call."""

from dataclasses import replace

import numpy as np

from benchmarks.speed.cases import HISTORY, LEARNING_RATE, Case, K
from benchmarks.speed.rows import Rows, Side, Workload
from recsys_scratch.data.batching import ordered_parts, shuffled_parts
from recsys_scratch.data.examples import Examples
from recsys_scratch.data.features import Features, Histories, RaggedArray
from recsys_scratch.models import MODELS
from recsys_scratch.models.drn import DRN, Requests
from recsys_scratch.nn.batch import Layout
from recsys_scratch.nn.fields import Field
from recsys_scratch.simulation.drn_agent import DoubleDQN
from recsys_scratch.tasks import TASKS, Targets
from recsys_scratch.training import fit, settings


class Fitting:
    def __init__(self, case: Case, work: Workload) -> None:
        owners = ["item" if f in work.item_fields else "context" for f in range(len(work.sizes))]
        fields = tuple(Field(str(f), owner=owner) for f, owner in enumerate(owners))
        self.layout, self.work = Layout(work.sizes, fields, HISTORY), work
        self.train, self.test = self.examples(work.train), self.examples(work.test)

        kind, model_type = "rating" if case.workload == "ratings" else "click", MODELS[case.model]
        chosen = {**model_type.tasks[kind], **case.settings, "batch_size": case.batch_size}
        chosen |= {"embedding_dim": K, "optimizer": "adam", "learning_rate": LEARNING_RATE}
        rng, task = np.random.default_rng(0), TASKS[kind](Targets.of(work.train.y), None)
        model = settings.build(model_type, chosen, self.layout, rng)
        fit.prepare(model, task, self.train, case.batch_size, rng)
        self.trainer = fit.trainer(model, task, chosen, rng)

    def examples(self, rows: Rows) -> Examples:
        offsets, nobody = self.layout.offsets, np.zeros(len(rows), int)
        features = Features((rows.x + offsets).astype(np.int32), None, ())
        if rows.past is not None:
            spans = RaggedArray(rows.past.ravel(), np.arange(len(rows)) * HISTORY, rows.lengths)
            items = Features(self.work.items + offsets[list(self.work.item_fields)], None, ())
            features = replace(features, histories=Histories(spans, items))
        return Examples(features, rows.y, nobody, nobody)

    def run_epoch(self) -> None:
        self.trainer.run_epoch(self.train)

    def predict(self) -> np.ndarray:
        return self.trainer.task.scorer(self.trainer.model)(self.test)


class Replaying:
    """DRN's step on stored requests, with γ = 0, so that the targets are given."""

    def __init__(self, case: Case, work: Workload) -> None:
        self.rng, self.work, self.batch_size = np.random.default_rng(0), work, case.batch_size
        self.learner = DoubleDQN(DRN(work.sizes, self.rng, **case.settings), 0, LEARNING_RATE, 25)

    def parts_of(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return x[:, 0, : self.work.sizes[0]], x[:, :, self.work.sizes[0] :]

    def run_epoch(self) -> None:
        rows = self.work.train
        for part in shuffled_parts(len(rows), self.batch_size, self.rng):
            (state, news), y = self.parts_of(rows.x[part]), rows.y[part]
            past = {"state": state, "news": news, "shown": np.indices(y.shape)[1], "reward": y}
            self.learner.step(past, self.rng)

    def predict(self) -> np.ndarray:
        x, network = self.work.test.x, self.learner.network
        parts = (Requests(*self.parts_of(x[i])) for i in ordered_parts(len(x), self.batch_size))
        return np.vstack([network.forward(part)[0] for part in parts])


def build(case: Case, work: Workload) -> Side:
    return (Replaying if case.model == "drn" else Fitting)(case, work)
