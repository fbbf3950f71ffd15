"""Folders that stand beside the package in a checkout, and inside it in a wheel."""

from pathlib import Path

from .errors import InputError
from .output import write_file

PACKAGE = Path(__file__).parent


def _find(in_wheel: str, in_checkout: str) -> Path:
    return PACKAGE / in_wheel if (PACKAGE / in_wheel).is_dir() else PACKAGE.parent / in_checkout


CHAPTERS = _find("_chapters", "chapters")
RESULTS = _find("_results", "benchmarks/results")
GRADIENT_TESTS = _find("_gradient_tests", "tests/gradients")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {folder} can't be made: {error.strerror}.") from None


def copy_chapters(folder: Path) -> dict[Path, bool]:
    """Copy the notebooks, never over a file that is there. Returns whether each was written."""
    make_folder(folder)
    written = {}
    for notebook in sorted(CHAPTERS.glob("*.ipynb")):
        target = folder / notebook.name
        written[target] = not target.exists()
        if written[target]:
            write_file(target, notebook.read_bytes())
    return written
