"""The ranking task: implicit feedback, with sampled negatives."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ..data.catalogue import Catalogue
from ..data.examples import Examples
from ..data.features import Features
from ..data.interactions import NO_ITEM, Interactions
from ..errors import InputError
from ..models import Model
from ..nn.batch import Negatives
from ..nn.losses import BprLoss, LogLoss, Loss, SoftmaxLoss
from ..nn.types import Array, Count, Ids, Rng
from .base import Draw, Evaluation, Targets, Task
from .ranking_evaluation import ItemScorer, RankingEvaluation
from .scoring import catalogue_logits, item_logits

VALIDATION_NEGATIVES = 100  # where ranking the whole catalogue would outlast the epoch
VALIDATION_SCORES = 5e7  # about the most that a product computes after each epoch
FEWEST_VALIDATED = 2000  # rows, if they must be thinned for that


class Ranking(Task):
    """Rank a log's items above `negatives` unseen ones for each row, drawn anew every epoch."""

    monitor = "ndcg@10"

    def __init__(
        self,
        targets: Targets,
        catalogue: Catalogue,
        loss: Literal["log", "bpr", "softmax"] = "log",
        negatives: Count = 4,
        shared_negatives: Count = 256,
        valid_negatives: Count | None = None,
        repeats: bool = False,
    ) -> None:
        self.targets, self.catalogue, self.repeats = targets, catalogue, repeats
        self.loss, self.negatives, self.shared_negatives = loss, negatives, shared_negatives
        self.valid_negatives = valid_negatives
        uniform = np.broadcast_to(np.float32(np.log(negatives / catalogue.n_items)), negatives)
        criteria: dict[str, Loss] = {
            "log": LogLoss(),
            "bpr": BprLoss(),
            "softmax": SoftmaxLoss(uniform),
        }
        self.criterion = criteria[loss]
        self.base_logit = -float(np.log(negatives)) if loss == "log" else 0.0

    def shared_draw(self, rng: Rng) -> Callable[[], Negatives] | None:
        """Items are drawn by the root of their popularity, which log q corrects for."""
        if self.loss != "softmax":
            return None
        catalogue, n = self.catalogue, self.shared_negatives
        q = np.sqrt(catalogue.popularity) / np.sqrt(catalogue.popularity).sum()
        ends, log_q = q.cumsum()[:-1], np.log(n * q).astype(np.float32)
        described = catalogue.item_rows.only(catalogue.item_fields)

        def draw() -> Negatives:
            items = ends.searchsorted(rng.random(n))
            return Negatives(described.take(items).batch(), log_q[items])

        return draw

    def draw(self, rows: Examples, rng: Rng) -> Draw:
        drawn = self.catalogue.trained.sample_unseen(rows.users, self.negatives, rng)
        source, nth = np.nonzero(drawn != NO_ITEM)  # the row that each negative was drawn for
        if not len(source):
            raise InputError("Every user has seen every item, so there is nothing to rank.")
        negatives = drawn[source, nth]
        if self.loss != "log":  # an example is a positive row, then its negative or negatives
            width = 1 if self.loss == "bpr" else self.negatives
            source = source[::width]
            items = np.column_stack([rows.items[source], negatives.reshape(-1, width)])
            y = np.broadcast_to(np.eye(1, 1 + width, dtype=np.float32), items.shape)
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

    def validation(self, rows: Examples, by_product: bool = False) -> Evaluation:
        """The full catalogue, which is what tests report, where an epoch can afford it."""
        catalogue, negatives = self.catalogue, self.valid_negatives
        most = int(VALIDATION_SCORES // catalogue.n_items)
        if not negatives and by_product and most >= min(len(rows), FEWEST_VALIDATED):
            rows = rows.take(np.sort(np.random.default_rng(0).permutation(len(rows))[:most]))
        elif not negatives and len(rows) * catalogue.n_items > 20 * len(catalogue.trained.keys):
            negatives = VALIDATION_NEGATIVES
        return RankingEvaluation(rows, catalogue, catalogue.trained, negatives, self.repeats)
