"""Metrics with the protocol that produced them, printable in a terminal and in Jupyter."""

import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from .base import Metrics

_FORMAT: dict[str, Any] = {"float_format": "{:.4f}".format, "na_rep": "undefined"}


@dataclass(frozen=True, repr=False)
class Report(Mapping[str, float | None]):
    """Reads as the model's metrics, `report["auc"]`, and displays them beside any baselines."""

    model: str
    metrics: Metrics
    protocol: str
    baselines: Mapping[str, Metrics]

    def __getitem__(self, metric: str) -> float | None:
        return self.metrics[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def __len__(self) -> int:
        return len(self.metrics)

    def to_frame(self) -> pd.DataFrame:
        rows = {self.model: self.metrics, **self.baselines}
        return pd.DataFrame.from_dict(rows, orient="index", dtype=float)

    def __repr__(self) -> str:
        return f"{self.protocol}\n{self.to_frame().to_string(**_FORMAT)}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.protocol)}</p>{self.to_frame().to_html(**_FORMAT)}"
