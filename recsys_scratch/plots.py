"""The package's one plotting style, and the plots that results draw of themselves."""

import matplotlib as mpl
import matplotlib.pyplot as plt
import pandas as pd
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from .models import MODELS

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW, GREY = COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#666666",
)  # fmt: skip

STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.dpi": 100,
    "figure.figsize": (6.4, 3.4),
    "font.size": 10,
    "image.cmap": "viridis",
    "legend.frameon": False,
}
METRIC_NAMES = {"auc": "AUC", "logloss": "log loss", "rmse": "RMSE", "ndcg@10": "NDCG@10"}
METRIC_NAMES["hr@10"] = "HR@10"


def plot_history(epochs: pd.DataFrame, monitor: str, kept_epoch: int) -> Figure:
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3))
        left.plot(epochs["loss"], marker="o", markersize=3)
        left.set_ylabel("training loss, with penalty")
        right.plot(epochs[monitor], marker="o", markersize=3, color=ORANGE)
        right.set_ylabel(f"validation {METRIC_NAMES[monitor]}")
        for axes in (left, right):
            axes.axvline(kept_epoch, color=GREY, linestyle=":", label="epoch kept")
            axes.set_xlabel("epoch")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        left.legend()
    return _shown_once(figure)


def plot_days(clicks: pd.Series) -> Figure:
    """A line for each agent, from a Series by agent and day."""
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        figure, axes = plt.subplots()
        for agent, days in clicks.groupby(level="agent", sort=False):
            axes.plot(days.droplevel("agent"), label=agent)
        axes.set(xlabel="day online", ylabel="clicks for each user (simulated)")
        figure.legend(loc="outside right center")
    return _shown_once(figure)


def plot_comparison(table: pd.DataFrame, metric: str) -> Figure:
    """Models as points with their margins. The best baseline, which has no costs, is a line."""
    models, baselines = table.dropna(subset="seconds"), table.loc[table["seconds"].isna(), metric]
    best = baselines.fillna(0).idxmin() if metric == "rmse" else baselines.fillna(0).idxmax()
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        figure, both = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True)
        for axes, cost in zip(both, ("seconds", "weights"), strict=True):
            for name, row in models.iterrows():
                place = [*MODELS, *models.index].index(name)  # it looks the same in every plot
                style = {"marker": "osD^v"[place % 5], "color": COLOURS[place % 6], "label": name}
                axes.errorbar(row[cost], row[metric], row[f"± {metric}"], linestyle="", **style)
            axes.axhline(baselines[best], color=GREY, linestyle=":", label=best)
            axes.set(xscale="log", xlabel="seconds of training" if cost == "seconds" else cost)
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_major_formatter(EngFormatter(sep="") if cost == "weights" else "{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.set_xlim(models[cost].min() / 2, models[cost].max() * 2)
        both[0].set_ylabel(f"test {METRIC_NAMES[metric]}")
        figure.legend(*both[0].get_legend_handles_labels(), loc="outside right center")
    return _shown_once(figure)


def _shown_once(figure: Figure) -> Figure:
    if "inline" in mpl.get_backend():
        plt.close(figure)  # a notebook shows the returned figure, and would show it twice
    return figure
