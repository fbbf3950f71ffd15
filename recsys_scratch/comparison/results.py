"""The result of `compare`, as a table and as a plot."""

import html
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..metrics import LOWER_IS_BETTER
from ..tasks.intervals import paired_margins, summarise
from ..tasks.report import Report, with_interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMAT: dict[str, Any] = {"float_format": "{:.4f}".format, "na_rep": ""}


@dataclass(frozen=True, repr=False)
class Comparison:
    """Several models on one split, over several seeds, beside the baselines."""

    runs: pd.DataFrame  # by model and seed: test metrics, the validation figure, seconds, weights
    baselines: pd.DataFrame
    trials: pd.DataFrame  # by model: each tuning trial's settings and validation figure
    groups: pd.DataFrame  # by model or baseline: each group of test rows' part in the first metric
    monitor: str  # the validation metric, called `valid` in the tables above
    leader: str  # the model that validates best
    protocol: str
    report: Report  # of the leader with seed 0, for the intervals over the test rows
    interrupted: bool = False  # if so, it holds only the models that had finished

    @property
    def metric(self) -> str:
        return self.baselines.columns[0]

    def to_frame(self) -> pd.DataFrame:
        """Means over the seeds with 95% margins, and each gap to the leader.

        A gap is in the first metric, and positive when behind. Its margin counts the luck of the
        test rows as well as of the seeds.
        """
        by_model = self.runs.droplevel("seed")
        costs = by_model[["seconds", "weights"]].groupby(level=0, sort=False).mean()
        table = pd.concat([summarise(by_model[self.baselines.columns]).join(costs), self.baselines])
        ahead = table[self.metric] - table.loc[self.leader, self.metric]
        table["gap"] = ahead if self.metric in LOWER_IS_BETTER else 0 - ahead
        table["± gap"] = paired_margins(self.groups, by_model[self.metric], self.leader)
        return table

    def plot(self) -> "Figure":
        """The first metric against training time, and against size."""
        from ..plots import plot_comparison  # matplotlib is slow to import

        return plot_comparison(self.to_frame(), self.metric)

    def _shown(self) -> pd.DataFrame:
        table = self.to_frame()
        for name, spelling in (("seconds", "{:.1f}"), ("weights", "{:,.0f}")):
            table[name] = table[name].map(spelling.format, na_action="ignore")
        return table

    def _title(self) -> str:
        return f"{self.protocol}; gaps in {self.metric} to {self.leader}, which validates best"

    def _footnote(self) -> str:
        intervals = self.report.intervals[self.leader]
        figures = (f"{name} {with_interval(v, intervals[name])}" for name, v in self.report.items())
        over_rows = f"95% intervals over the test rows, for {self.leader} with seed 0"
        return " ".join([f"{over_rows}: {', '.join(figures)}.", *self.report.notes])

    def __repr__(self) -> str:
        return f"{self._title()}\n{self._shown().to_string(**_FORMAT)}\n{self._footnote()}"

    def _repr_html_(self) -> str:
        above, below = map(html.escape, (self._title(), self._footnote()))
        return f"<p>{above}</p>{self._shown().to_html(**_FORMAT)}<p>{below}</p>"
