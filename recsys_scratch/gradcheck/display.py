"""A report in a notebook: a table, and heat maps of a wrong gradient."""

import base64
import html
import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from ..nn.types import Array
from .differences import TensorComparison
from .results import HEADINGS, GradientReport


def heat_maps(c: TensorComparison) -> Figure:
    """The backward pass's gradient and the numerical one on one scale, and their difference."""
    figure = Figure(figsize=(8.4, 2.5), layout="constrained")
    left, middle, *right = figure.subplots(1, 3 if c.shapes_agree else 2)
    limit = max(_largest(c.analytic), _largest(c.numeric))
    _draw(left, "backward pass", c.analytic, limit)
    image = _draw(middle, "finite differences", c.numeric, limit)
    figure.colorbar(image, ax=middle, label=f"gradient of {c.name}")
    for axes in right:
        difference = np.where(c.at_kink, 0, c.analytic - c.numeric)
        figure.colorbar(_draw(axes, "difference", difference, _largest(difference)), ax=axes)
    return figure


def _largest(values: Array) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=1e-9))


def _draw(axes: Axes, title: str, values: Array, limit: float) -> AxesImage:
    axes.set_facecolor("black")  # shows through NaN
    image = axes.imshow(_as_matrix(values), cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    axes.set_title(title, fontsize=10)
    axes.set_xlabel("other axes, flattened" if values.ndim > 2 else "last axis")
    axes.set_ylabel("first axis" if values.ndim > 1 else "")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return image


def _as_matrix(values: Array) -> Array:
    return values.reshape(len(values), -1) if values.ndim > 1 else values.reshape(1, -1)


def report_html(report: GradientReport) -> str:
    def row(cells: tuple[str, ...], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in report.rows())
    parts = [
        f"<table><thead>{row(HEADINGS, 'th')}</thead><tbody>{body}</tbody></table>",
        f'<pre style="white-space: pre-wrap">{html.escape(report.summary())}</pre>',
    ]
    culprit = report.failure.culprit if report.failure else None
    if culprit and culprit.analytic.size:
        picture = io.BytesIO()
        heat_maps(culprit).savefig(picture, format="png", dpi=90, metadata={"Software": None})
        source = base64.b64encode(picture.getvalue()).decode()
        alt = html.escape(f"Heat maps of the gradient of {culprit.name}, claimed and measured")
        parts.append(f'<img alt="{alt}" src="data:image/png;base64,{source}">')
    return "".join(parts)
