"""Ranking held-out items against the items that their users haven't interacted with."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd

from .. import metrics
from ..data import cells
from ..data.catalogue import Catalogue
from ..data.examples import Examples
from ..data.interactions import NO_ITEM, Interactions
from ..data.schema import Schema
from ..errors import InputError
from ..nn.types import Array, Ids, Mask
from .base import Evaluation, Metrics
from .row_intervals import FEWEST, Interval, of_gains
from .scoring import blocks

# Scores R rows with C items each, (R, C), or all with the same C items, (C,).  -> (R, C)
ItemScorer: TypeAlias = Callable[[Examples, Ids], Array]

K = 10
FIRST_ROUND = 64  # items
CANDIDATE_SEED = 0  # fixed, so that every model faces the same sampled negatives


class RankingEvaluation(Evaluation):
    """One protocol on one set of held-out rows.

    A row's negatives are the items outside `seen` and outside its user's held-out rows: all of
    them, a number of them that are drawn, or those among given pairs. An item with no training rows
    can't be recommended, and counts as a miss. A row that repeats a training pair is left out,
    because seen items aren't recommended. With `repeats` they are, and no item counts as seen.
    """

    def __init__(
        self,
        rows: Examples,
        catalogue: Catalogue,
        seen: Interactions,
        negatives: int | Interactions | None,
        repeats: bool = False,
    ) -> None:
        again = catalogue.trained.contains(rows.users, rows.items)
        left_out = again & (not repeats)
        seen = Interactions.empty(catalogue.n_items) if repeats else seen
        new_items = rows.items == NO_ITEM
        self.is_ranked, self.new_items = ~left_out & ~new_items, new_items
        self.rows = rows.take(np.flatnonzero(self.is_ranked))
        self.seen = seen.plus(rows.users, rows.items)
        self.catalogue, self.negatives = catalogue, None
        against = f"full catalogue of {catalogue.n_items:,} items"
        if isinstance(negatives, Interactions):
            places, items = negatives.without(self.seen).of_users(self.rows.users)
            nth = np.arange(len(places)) - places.searchsorted(places)
            self.negatives = np.full((len(self.rows), nth.max(initial=0) + 1), NO_ITEM)
            self.negatives[places, nth] = items
            against = f"{len(places) / max(1, len(self.rows)):.4g} given negatives on average"
        elif negatives:
            rng = np.random.default_rng(CANDIDATE_SEED)
            n = min(negatives, catalogue.n_items)
            self.negatives = self.seen.sample_distinct_unseen(self.rows.users, n, rng)
            against = f"{negatives} sampled negatives"
        notes = [against]
        if new_items.any():
            notes.append(f"{new_items.sum():,} rows with a new item count as misses")
        if again.any():
            fate = "count too" if repeats else "are left out (see --repeats)"
            notes.append(f"{again.sum():,} repeats of training pairs {fate}")
        self.protocol = "; ".join(notes)

    def outcomes(self, scorer: ItemScorer) -> Array:
        """The rank of each row's item; NaN for a row that is left out."""
        found = (
            self._full(scorer) if self.negatives is None else self._sampled(scorer, self.negatives)
        )
        ranks = np.where(self.new_items, np.inf, np.nan)
        ranks[self.is_ranked] = np.concatenate([[], *found])
        return ranks

    def metrics(self, outcomes: Array, counted: Mask | slice = slice(None)) -> Metrics:
        ranks = outcomes[counted][~np.isnan(outcomes[counted])]
        return {
            f"hr@{K}": metrics.hit_rate(ranks, K) if len(ranks) else None,
            f"ndcg@{K}": metrics.ndcg(ranks, K) if len(ranks) else None,
        }

    def intervals(self, outcomes: Array) -> dict[str, Interval | None]:
        ranks = outcomes[~np.isnan(outcomes)]
        gains = {f"hr@{K}": 1.0 * (ranks <= K), f"ndcg@{K}": (ranks <= K) / np.log2(ranks + 1)}
        return {name: of_gains(gain) if len(gain) else None for name, gain in gains.items()}

    def notes(self) -> list[str]:
        if not (n := self.is_ranked.sum() + self.new_items.sum()):
            return ["The metrics are undefined, since every row repeats a training pair."]
        return [f"There are too few rows to tell: {n}."] * int(n < FEWEST)

    def require(self, metric: str) -> None:
        if self.new_items.all():
            raise InputError(
                "No validation row has an item with training rows, so none can be ranked."
            )
        if not self.is_ranked.any():
            raise InputError(
                "Every validation row repeats a training pair, and seen items aren't ranked. If "
                "users come back to the same items, give --repeats (in Python, repeats=True)."
            )

    def _sampled(self, score: ItemScorer, negatives: Ids) -> Iterator[Ids]:
        for block in blocks(len(self.rows), negatives.shape[1]):
            rows = self.rows.take(block)
            scores = score(rows, np.column_stack([rows.items, negatives[block].clip(0)]))
            negative_scores = np.where(negatives[block] == NO_ITEM, -np.inf, scores[:, 1:])
            yield metrics.rank_among(scores[:, 0], negative_scores)

    def _full(self, score: ItemScorer) -> Iterator[Array]:
        """Exact ranks up to K, and beyond it a lower bound, which is all that the metrics need.

        The catalogue is scored in growing rounds, popular items first. A row retires once K items
        have beaten its own, as most do early. Rows that differ only in their item share scores.
        """
        rows, ahead, (groups, leaders) = self.rows, np.zeros(len(self.rows)), self._groups()
        own = np.empty(len(rows))
        for block in blocks(len(rows), FIRST_ROUND * 16):
            own[block] = score(rows.take(block), rows.items[block, None])[:, 0]
        order = np.argsort(-self.catalogue.popularity, kind="stable")
        ends = FIRST_ROUND * 3 ** np.arange(20, dtype=np.int64)
        for items in np.split(order, ends[ends < len(order)]):
            column = np.full(len(order), len(items))  # the spare last one is for other rounds
            column[items] = np.arange(len(items))
            (running,) = np.nonzero(ahead < K)
            running = running[np.argsort(groups[running], kind="stable")]
            for block in blocks(len(running), len(items)):
                some = running[block]
                distinct, which = np.unique(groups[some], return_inverse=True)
                scores = np.pad(score(rows.take(leaders[distinct]), items), ((0, 0), (0, 1)))
                places, seen = self.seen.of_users(rows.users[leaders[distinct]])
                scores[places, column[seen]] = -np.inf
                ahead[some] += metrics.rank_among(own[some], scores[which, :-1]) - 1
        yield ahead + 1

    def _groups(self) -> tuple[Ids, Ids]:
        """Each row's group, and a row of each group."""
        same_item = self.catalogue.with_items(self.rows.features, np.zeros_like(self.rows.items))
        x = [] if same_item.x is None else [same_item.x]
        bags = [*same_item.bags, *([same_item.histories.spans] if same_item.histories else [])]
        spans = [part for bag in bags for part in (bag.starts, bag.lengths)]
        signature = np.column_stack([self.rows.users, same_item.ids, *x, *spans])
        _, leaders, groups = np.unique(signature, axis=0, return_index=True, return_inverse=True)
        return groups.ravel(), leaders


def candidate_pairs(
    rows: pd.DataFrame, candidates: pd.DataFrame, schema: Schema, catalogue: Catalogue
) -> Interactions:
    """The (user, item) pairs of `candidates`, with users numbered as those of `rows` are."""
    assert schema.user and schema.item
    both = (
        pd.concat([cells.column_of(frame, name).astype(object) for frame in (rows, candidates)])
        for name in (schema.user, schema.item)
    )
    (asking, users), (_, items) = (np.split(n, [len(rows)]) for n in catalogue.names.numbers(*both))
    lacking = ~np.isin(asking, users[items != NO_ITEM])
    advice = "The candidates list no known item for that user."
    cells.refuse_cells(cells.column_of(rows, schema.user), lacking, advice)
    return Interactions.of(users, items, catalogue.n_items)
