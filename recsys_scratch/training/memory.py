"""Refusing at once a fit that can't fit in this machine's memory."""

from ..data.features import Features
from ..models import Model
from ..nn.memory import BYTES_PER_WEIGHT, require_memory
from ..tasks.scoring import bytes_per_row

BYTES_PER_EXAMPLE = 48  # in an epoch's lists of rows and sampled items


def require_room_for_an_epoch(n_examples: int) -> None:
    require_memory(BYTES_PER_EXAMPLE * n_examples, "An epoch", "Lower negatives.")


def require_room_for_a_step(model: Model, rows: Features, batch_size: int) -> None:
    n_bytes = batch_size * bytes_per_row(model, rows)
    n_bytes += BYTES_PER_WEIGHT * sum(p.value.size for p in model.parameters().values())
    advice = "Use fewer fields, or lower batch_size, embedding_dim or history."
    require_memory(n_bytes, f"A step on {batch_size:,} rows", advice)
