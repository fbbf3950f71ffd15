"""Bringing the weights in an older model file up to the current format."""

import re
from collections.abc import Callable

from ..nn.types import Array

# Format 2 renamed some layers. Each pattern is tried on the start of a weight's path.
RENAMED_IN_2: dict[str, dict[str, str | Callable[[re.Match[str]], str]]] = {
    "autorec": {"span": "f.span"},
    "din": {
        r"interest\.mlp\.layers\.0": "attention.activation",
        r"interest\.mlp\.layers\.(\d+)": lambda m: f"attention.head.mlp.layers.{int(m[1]) - 1}",
        r"interest\.output": "attention.head.output",
        "interest": "attention",
    },
    "dien": {
        "extract": "extractor.cell.gates",
        r"evolve\.gru": "evolution.rnn.cell.gates",
        r"evolve\.W": "attention.A",
    },
    "drn": {"bias": "value.output.b"},
}


def from_format_1(model: str, weights: dict[str, Array]) -> dict[str, Array]:
    upgraded = {}
    for path, array in weights.items():
        for old, new in RENAMED_IN_2.get(model, {}).items():
            path = re.sub(rf"^{old}\b", new, path)
        upgraded[path] = array[:, 0] if path.endswith("gates.b") else array  # it was (3, 1, H)
    upgraded.pop("share", None)  # AutoRec's penalty strengths, which only training reads
    return upgraded
