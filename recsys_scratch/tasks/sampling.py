"""Drawing an epoch's batches, in the way that a model's `sampling` names.

- `pointwise`: the task's examples in a random order.
- `pairwise`: the same with `loss=bpr` by default, under which an example is a pair of rows.
- `in_batch`: the rows alone, for a loss whose negatives are the batch's other items.
- `next_item`: as `pointwise`, with a negative sample for each event of each history.
- `by_user`, `by_item`: all of a user's or an item's rows share a batch, and `batch_size` counts
  the users or the items.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..data.batching import grouped_parts, shuffled_parts
from ..data.examples import Examples
from ..nn.batch import ITEM, USER, Batch, Sampling
from ..nn.types import Ids, Rng
from .base import Task

GROUPED_BY: dict[Sampling | None, int] = {"by_user": USER, "by_item": ITEM}
ROWS_ALONE = ("in_batch", None)  # no negatives are drawn for these; None is a closed form


@dataclass(frozen=True)
class Epoch:
    """One pass over the examples. Each batch is made from its part when it is needed."""

    parts: list[Ids]
    make: Callable[[Ids], Batch]

    def __len__(self) -> int:
        return len(self.parts)

    def __iter__(self) -> Iterator[Batch]:
        return map(self.make, self.parts)


def draw_epoch(
    sampling: Sampling | None,
    task: Task,
    rows: Examples,
    batch_size: int,
    rng: Rng,
    shares_negatives: bool = False,
) -> Epoch:
    shared = task.shared_draw(rng) if shares_negatives else None
    draw = task.rows_alone(rows) if shared or sampling in ROWS_ALONE else task.draw(rows, rng)
    if sampling in GROUPED_BY:
        parts = grouped_parts(rows.features.ids[draw.rows, GROUPED_BY[sampling]], batch_size, rng)
    else:
        parts = shuffled_parts(len(draw.rows), batch_size, rng)

    def make(part: Ids) -> Batch:
        features, labels = draw.take(part)
        batch = features.batch(labels, rng if sampling == "next_item" else None)
        batch.negatives = shared() if shared else None
        return batch

    return Epoch(parts, make)
