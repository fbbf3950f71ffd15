"""What the chapters use to show source code, figures, sliders and diagrams. Needs IPython."""

import base64
import html
import inspect
import io
import json
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from IPython.display import Markdown, display
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from .markers import without_markers
from .plots import BLUE, GREY, STYLE
from .resources import RESULTS

# A stored notebook keeps its sliders under this type. Viewers that run no scripts, as GitHub's
# doesn't, skip it and show the picture.
SLIDER_TYPE = "text/vnd.recsys-scratch.slider"
SLIDER = """<div class="slider"><label>{name}
<input type="range" max="{last}" value="{start}" data-labels="{labels}" data-frames="{frames}"
 style="width: 16em; margin: 0 0.7em; vertical-align: middle" autocomplete="off" oninput="
  this.nextElementSibling.textContent = JSON.parse(this.dataset.labels)[this.value];
  this.closest('div').querySelector('img').src =
   'data:image/png;base64,' + this.dataset.frames.split(' ')[this.value]">
<output>{label}</output></label><br>
<img src="data:image/png;base64,{frame}" alt="{alt}" style="max-width: 100%"></div>"""


def use_style() -> None:
    mpl.rcParams.update(STYLE)  # type: ignore[arg-type]


def show_source(*objects: Any) -> None:
    """Show functions, methods or classes as they stand in the package."""
    listings = (textwrap.dedent(without_markers(inspect.getsource(o))).rstrip() for o in objects)
    display(Markdown("```python\n" + "\n\n\n".join(listings) + "\n```"))


def precomputed(name: str) -> Any:
    """The result of an experiment that is too long for a chapter. Says how to run it again."""
    made = json.loads((RESULTS / f"{name}.json").read_text("utf-8"))
    print(f"Precomputed with version {made['versions']['recsys-scratch']} by: {made['command']}")
    return made["result"]


def show(figure: Figure, alt: str) -> None:
    """Show a figure once, with a description for readers who can't see it."""
    _display({"image/png": _png(figure, bbox_inches="tight"), "text/plain": alt}, alt)


def slider(
    draw: Callable[[Any], Figure], name: str, values: Sequence[Any], at: Any, alt: str
) -> None:
    """Show `draw(at)` under a slider over the values.

    Every picture is drawn now, so moving the slider needs neither a kernel nor a network.
    """
    labels = [f"{value:g}" if isinstance(value, float) else str(value) for value in values]
    frames = [_png(draw(value)) for value in values]
    start = [*values].index(at)
    page = SLIDER.format(
        name=html.escape(name), alt=html.escape(alt), last=len(values) - 1, start=start,
        labels=html.escape(json.dumps(labels)), label=html.escape(labels[start]),
        frames=" ".join(frames), frame=frames[start],
    )  # fmt: skip
    _display({"text/html": page, "image/png": frames[start]}, alt)


def _display(bundle: dict[str, str], alt: str) -> None:
    display(bundle, metadata={"image/png": {"alt": alt}}, raw=True)  # Colab's Image takes no alt


def _png(figure: Figure, **options: Any) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None}, **options)
    plt.close(figure)
    return base64.b64encode(picture.getvalue()).decode()


class Diagram:
    """Boxes and arrows on a canvas measured in inches, with (0, 0) at the bottom left."""

    def __init__(self, width: float, height: float) -> None:
        self.figure = plt.figure(figsize=(width, height), layout="none")
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
        self.axes.set_axis_off()

    def box(
        self,
        x: float,
        y: float,
        text: str,
        width: float = 1.5,
        height: float = 0.5,
        colour: str = BLUE,
    ) -> FancyBboxPatch:
        """A labelled box centred on (x, y)."""
        corner, fill = (x - width / 2, y - height / 2), to_rgba(colour, 0.15)
        shape = "round,pad=0,rounding_size=0.07"
        box = FancyBboxPatch(corner, width, height, shape, edgecolor=colour, facecolor=fill)
        self.axes.add_patch(box)
        self.text(x, y, text)
        return box

    def arrow(
        self,
        start: FancyBboxPatch,
        end: FancyBboxPatch,
        label: str = "",
        colour: str = GREY,
        curvature: float = 0.0,
    ) -> None:
        """An arrow from edge to edge. A straight one may carry a label, such as a shape."""
        a, b = (box.get_bbox().get_points().mean(axis=0) for box in (start, end))
        style: dict[str, Any] = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={curvature}"}
        arrow = FancyArrowPatch(a, b, patchA=start, patchB=end, mutation_scale=11, **style)
        arrow.set_color(colour)
        self.axes.add_patch(arrow)
        if label:
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            x, y = (a + b) / 2
            self.text(x, y, label, color=colour, fontsize=8, bbox=backing)

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.axes.text(x, y, text, **{"ha": "center", "va": "center", "fontsize": 9, **style})
