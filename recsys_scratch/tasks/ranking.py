"""The ranking task: implicit feedback, with sampled negatives."""

from typing import Literal

import numpy as np

from ..data.catalogue import Catalogue
from ..data.examples import Examples
from ..data.features import Features
from ..data.interactions import NO_ITEM, Interactions
from ..errors import InputError
from ..models import Model
from ..nn.losses import BprLoss, LogLoss
from ..nn.types import Array, Count, Ids, Rng
from .base import Draw, Evaluation, Targets, Task
from .ranking_evaluation import ItemScorer, RankingEvaluation
from .scoring import catalogue_logits, item_logits

VALIDATION_NEGATIVES = 100  # ranking the whole catalogue after each epoch would outlast the epoch


class Ranking(Task):
    """Rank a log's items above `negatives` unseen ones for each row, drawn anew every epoch."""

    monitor = "ndcg@10"

    def __init__(
        self,
        targets: Targets,
        catalogue: Catalogue,
        loss: Literal["log", "bpr"] = "log",
        negatives: Count = 4,
        repeats: bool = False,
    ) -> None:
        self.targets, self.catalogue, self.repeats = targets, catalogue, repeats
        self.pairwise, self.negatives = loss == "bpr", negatives
        self.criterion = BprLoss() if self.pairwise else LogLoss()
        self.base_logit = 0.0 if self.pairwise else -float(np.log(negatives))

    def draw(self, rows: Examples, rng: Rng) -> Draw:
        drawn = self.catalogue.trained.sample_unseen(rows.users, self.negatives, rng)
        source, nth = np.nonzero(drawn != NO_ITEM)  # the row that each negative was drawn for
        if not len(source):
            raise InputError("Every user has seen every item, so there is nothing to rank.")
        negatives = drawn[source, nth]
        if self.pairwise:  # an example is two rows: a positive, then its negative
            items = np.column_stack([rows.items[source], negatives])
            y = np.broadcast_to(np.array([1, 0], np.float32), items.shape)
        else:
            items = np.append(rows.items, negatives)[:, None]
            source = np.append(np.arange(len(rows)), source)
            y = (np.arange(len(items)) < len(rows)).astype(np.float32)

        def take(part: Ids) -> tuple[Features, Array]:
            # Positives take their attributes from the catalogue too, so nothing marks them out.
            contexts = rows.features.take(source[part].repeat(items.shape[1]))
            return self.catalogue.with_items(contexts, items[part].ravel()), y[part].ravel()

        return Draw(source, take)

    def scorer(self, model: Model) -> ItemScorer:
        def score(rows: Examples, items: Ids) -> Array:
            if items.ndim == 1:
                return catalogue_logits(model, self.catalogue, items)(rows.features)
            return item_logits(model, self.catalogue, rows.features, items)

        return score

    def test(self, rows: Examples, negatives: int | Interactions | None = None) -> Evaluation:
        return RankingEvaluation(rows, self.catalogue, self.catalogue.seen, negatives, self.repeats)

    def validation(self, rows: Examples) -> Evaluation:
        seen = self.catalogue.trained
        return RankingEvaluation(rows, self.catalogue, seen, VALIDATION_NEGATIVES, self.repeats)
