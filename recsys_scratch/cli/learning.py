"""The commands for readers of the book."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from .own_models import model_named


def check(
    model: Annotated[str | None, Argument(help="A name or file.py:TheClass. None: all.")] = None,
    seed: Annotated[int, Option(min=0, help="Of the random inputs.")] = 0,
) -> None:
    """Compare every hand-written gradient with finite differences. Exit status 1 if one fails."""
    from ..gradcheck import check_everything, check_model

    report = check_model(model_named(model), seed) if model else check_everything(seed)
    print(report)
    if not report.passed:
        raise Exit(1)


def chapters(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Copy the chapters' notebooks into DIR. A file that is already there is kept."""
    from ..resources import copy_chapters

    for path, written in copy_chapters(folder).items():
        print(f"{'wrote' if written else 'kept '} {path}")
