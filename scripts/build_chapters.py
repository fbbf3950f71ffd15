"""Run the chapters' text and write the executed notebooks, or check the committed ones.

python scripts/build_chapters.py [--check] [NUMBER...]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient

CHAPTERS = Path(__file__).parent.parent / "chapters"
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def execute(text: Path) -> nbformat.NotebookNode:
    notebook = jupytext.read(text)
    with tempfile.TemporaryDirectory() as elsewhere:  # a chapter must run from any folder
        client = NotebookClient(notebook, timeout=600, kernel_name="python3", record_timing=False)
        client.execute(cwd=elsewhere)
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return notebook


def content(notebook: nbformat.NotebookNode) -> list[tuple[str, str, list[str]]]:
    """What must not drift: the cells, and the listings that they show from the package."""

    def listings(cell: nbformat.NotebookNode) -> list[str]:
        shown = (output.get("data", {}).get("text/markdown") for output in cell.get("outputs", []))
        return list(filter(None, shown))

    return [(cell.cell_type, cell.source, listings(cell)) for cell in notebook.cells]


def problem_with(notebook: nbformat.NotebookNode, committed: Path, check: bool) -> str | None:
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                return f"a cell writes to standard error: {output.text[:300]}"
    if not check:
        nbformat.write(notebook, committed)
    elif not committed.exists() or content(nbformat.read(committed, 4)) != content(notebook):
        return "the committed notebook is out of date; run make chapters"
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("numbers", nargs="*", default=[""])
    arguments = parser.parse_args()
    failed = False
    for text in sorted(t for n in arguments.numbers for t in CHAPTERS.glob(f"text/{n}*.md")):
        start = time.perf_counter()
        problem = problem_with(execute(text), CHAPTERS / f"{text.stem}.ipynb", arguments.check)
        print(f"{text.stem}: {problem or 'ok'} ({time.perf_counter() - start:.0f} s)", flush=True)
        failed = failed or problem is not None
    sys.exit(failed)
