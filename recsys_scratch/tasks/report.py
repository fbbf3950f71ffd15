"""Metrics with the protocol that produced them, printable in a terminal and in Jupyter."""

import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from ..nn.types import Array
from .base import Evaluation, Metrics
from .row_intervals import Interval


@dataclass(frozen=True, repr=False)
class Report(Mapping[str, float | None]):
    """Reads as the model's metrics, `report["auc"]`, and displays them beside any baselines."""

    model: str
    metrics: Metrics
    protocol: str
    baselines: Mapping[str, Metrics]
    intervals: Mapping[str, Mapping[str, Interval | None]]  # by model or baseline, then by metric
    notes: list[str]

    @classmethod
    def of(cls, test: Evaluation, outcomes: Mapping[str, Array], protocol: str) -> "Report":
        """The first outcomes are the model's, and the others are baselines'."""
        measured = {name: test.metrics(found) for name, found in outcomes.items()}
        intervals = {name: test.intervals(found) for name, found in outcomes.items()}
        model = next(iter(measured))
        return cls(model, measured.pop(model), protocol, measured, intervals, test.notes())

    def __getitem__(self, metric: str) -> float | None:
        return self.metrics[metric]

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def __len__(self) -> int:
        return len(self.metrics)

    def to_frame(self) -> pd.DataFrame:
        rows = {self.model: self.metrics, **self.baselines}
        return pd.DataFrame.from_dict(rows, orient="index", dtype=float)

    def _shown(self) -> pd.DataFrame:
        rows = {
            name: {key: with_interval(v, self.intervals[name][key]) for key, v in metrics.items()}
            for name, metrics in {self.model: self.metrics, **self.baselines}.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    def _footnote(self) -> str:
        return " ".join(["In brackets: 95% intervals over these rows.", *self.notes])

    def __repr__(self) -> str:
        return f"{self.protocol}\n{self._shown().to_string()}\n{self._footnote()}"

    def _repr_html_(self) -> str:
        above, below = map(html.escape, (self.protocol, self._footnote()))
        return f"<p>{above}</p>{self._shown().to_html()}<p>{below}</p>"


def with_interval(value: float | None, interval: Interval | None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.4f}" + (" [{:.3f}, {:.3f}]".format(*interval) if interval else "")
