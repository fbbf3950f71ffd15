"""Build the chapters, the manual and the API reference as one site, with no network.

python -m scripts.build_site
"""

import html
import re
import shutil
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import nbformat
from sphinx.cmd.build import build_main

from recsys_scratch.book import SLIDER_TYPE
from recsys_scratch.comparison import Comparison
from recsys_scratch.data import Field
from recsys_scratch.gradcheck.tracing import source_modules
from recsys_scratch.models import Model
from recsys_scratch.resources import CHAPTERS
from recsys_scratch.simulation import Simulation
from recsys_scratch.tasks.report import Report
from recsys_scratch.training.history import History

ROOT = CHAPTERS.parent
PAGES, SITE = ROOT / "build/pages", ROOT / "build/site"
AT_HAND = ["docs/notation", "docs/rules", "docs/glossary"]
PACKAGES = ["data", "gradcheck", "homework"]


def toctree(caption: str, pages: list[str]) -> str:
    return "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```\n"])


def gather_chapter(path: Path) -> str:
    """Sliders come back to life, and pictures keep their descriptions, which myst-nb drops."""
    notebook, folder = nbformat.read(path, 4), PAGES / "chapters"
    folder.mkdir(exist_ok=True)
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        data = output.get("data", {})
        if SLIDER_TYPE in data:
            output.data = {"text/html": data[SLIDER_TYPE]}
        elif "image/png" in data:
            alt = html.escape(output.metadata["image/png"]["alt"])
            picture = data["image/png"].strip()
            output.data = {"text/html": f'<img src="data:image/png;base64,{picture}" alt="{alt}">'}
    nbformat.write(notebook, folder / path.name)
    return f"chapters/{path.stem}"


def write_reference(page: str, title: str, body: str) -> str:
    (PAGES / "api").mkdir(exist_ok=True)
    (PAGES / f"api/{page}.rst").write_text(f"{title}\n{'=' * len(title)}\n\n{body}", "utf-8")
    return f"api/{page}"


def documented(things: Iterable[Any]) -> str:
    kinds = ((thing, "class" if isinstance(thing, type) else "function") for thing in things)
    return "".join(f"\n.. auto{kind}:: {t.__module__}.{t.__name__}\n" for t, kind in kinds)


def gather_reference() -> list[str]:
    """Each name is described once, under the shortest import that gives it."""
    pages, described = [], {Field, Model}  # they have their places in nn and models
    for name in ("recsys_scratch", *(f"recsys_scratch.{package}" for package in PACKAGES)):
        module = import_module(name)
        things = [t for n in module.__all__ if (t := getattr(module, n)) not in described]
        described.update(things)
        pages.append(
            write_reference(name, name, f"Import these from `{name}`.\n{documented(things)}")
        )
    body = f"What the calls return.\n{documented([Report, History, Comparison, Simulation])}"
    pages.append(write_reference("results", "results", body))
    pages.append(write_reference("metrics", "metrics", ".. automodule:: recsys_scratch.metrics\n"))
    for package in ("models", "nn"):
        inside = (m.__name__.removeprefix("recsys_scratch.") for m in source_modules())
        names = [name for name in inside if name.startswith(f"{package}.")]
        for name in names:
            write_reference(name, name, f".. automodule:: recsys_scratch.{name}\n")
        listing = ".. toctree::\n   :maxdepth: 1\n\n" + "".join(f"   {name}\n" for name in names)
        pages.append(write_reference(package, package, listing))
    return pages


def gather() -> None:
    """Lay the pages out as in the checkout, so that their links hold in both places."""
    for folder in ("docs", "benchmarks/results"):
        shutil.copytree(ROOT / folder, PAGES / folder)
    notice = "recsys_scratch/data/bundled/NOTICE.md"
    (PAGES / notice).parent.mkdir(parents=True)
    for name in ("CHANGELOG.md", "LICENSE", notice):
        shutil.copy(ROOT / name, PAGES / name)

    readme = (ROOT / "README.md").read_text("utf-8")
    manual = re.findall(r"^\| \[[^]]+\]\((docs/[\w-]+)\.md\)", readme, re.MULTILINE)
    readme = re.sub(r"\(recsys_scratch/models/(\w+)\.py\)", r"(api/models.\1.rst)", readme)
    parts = {
        "Chapters": [gather_chapter(path) for path in sorted(CHAPTERS.glob("*.ipynb"))],
        "At hand": AT_HAND,
        "Manual": [*(page for page in manual if page not in AT_HAND), "CHANGELOG", notice],
        "API reference": gather_reference(),
    }
    (PAGES / "index.md").write_text(readme + "".join(toctree(*p) for p in parts.items()), "utf-8")


if __name__ == "__main__":
    for folder in (PAGES, SITE):
        shutil.rmtree(folder, ignore_errors=True)
    gather()
    options = ["--quiet", "--fail-on-warning", "--keep-going", "--doctree-dir", f"{PAGES}/.trees"]
    failed = build_main([*options, "--conf-dir", f"{ROOT}/site", str(PAGES), str(SITE)])
    sys.exit(failed or print(f"Open {SITE / 'index.html'}"))
