"""Bringing an older model file up to the current format."""

import re
from collections.abc import Callable
from typing import Any

from ..data.spelling import look_like_ids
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


def header_from_format_1(header: dict[str, Any]) -> dict[str, Any]:
    """Format 2 says which values keep their case, and how the training table spelled its cells."""
    if "encoder" not in header:  # DRN's network
        return header
    schema, spellings = header["encoder"]["schema"], {}
    for field, coder in zip(schema["fields"], header["encoder"]["coders"], strict=True):
        if field["kind"] == "categorical":
            ids = field["name"] in (schema["user"], schema["item"])
            coder["cased"] = ids or look_like_ids(coder["values"])
        else:
            spellings[field["name"]] = "." if field["kind"] == "numeric" else "[|]"
    return header | {"conventions": {"spellings": spellings}}


def from_format_1(model: str, weights: dict[str, Array]) -> dict[str, Array]:
    upgraded = {}
    for path, array in weights.items():
        for old, new in RENAMED_IN_2.get(model, {}).items():
            path = re.sub(rf"^{old}\b", new, path)
        upgraded[path] = array[:, 0] if path.endswith("gates.b") else array  # it was (3, 1, H)
    upgraded.pop("share", None)  # AutoRec's penalty strengths, which only training reads
    return upgraded
