"""The record of a training run."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from ..metrics import as_loss

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass
class History:
    """For each epoch: the mean training loss, the seconds spent, and the validation metrics."""

    monitor: str
    epochs: list[dict[str, float | None]] = field(default_factory=list)
    kept_epoch: int = 0  # whose weights the model has, counted from 1
    interrupted: bool = False
    first_stages: list["History"] = field(default_factory=list)  # that the model started from

    @property
    def best_epoch(self) -> int:
        """The first epoch with the best monitored value; the latest, if that is undefined."""
        values = [epoch[self.monitor] for epoch in self.epochs]
        if None in values:
            return len(values)
        return 1 + values.index(min(values, key=lambda value: as_loss(self.monitor, value)))

    @property
    def kept_value(self) -> float | None:
        """The monitored value at the epoch that was kept."""
        return self.epochs[self.kept_epoch - 1][self.monitor]

    def describe_last(self) -> str:
        loss, value = self.epochs[-1]["loss"], self.epochs[-1][self.monitor]
        validated = "" if value is None else f", validation {self.monitor} {value:.4f}"
        return f"epoch {len(self)}: loss {loss:.4f}{validated}"

    def __len__(self) -> int:
        return len(self.epochs)

    def to_frame(self) -> pd.DataFrame:
        index = pd.RangeIndex(1, len(self) + 1, name="epoch")
        return pd.DataFrame(self.epochs, index=index, dtype=float)

    def plot(self) -> "Figure":
        """The training loss and the monitored metric, with the kept epoch marked."""
        from ..plots import plot_history  # matplotlib is slow to import

        return plot_history(self.to_frame(), self.monitor, self.kept_epoch)

    def __repr__(self) -> str:
        return repr(self.to_frame())

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(float_format="{:.4f}".format)
