"""The commands for readers of the book."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..errors import InputError
from .common import Assignments, given_settings
from .own_models import model_named


def check(
    model: Annotated[str | None, Argument(help="A name or file.py:TheClass. None: all.")] = None,
    seed: Annotated[int, Option(min=0, help="Of the random inputs.")] = 0,
    assignments: Assignments = None,
) -> None:
    """Compare every hand-written gradient with finite differences. Exit status 1 if one fails."""
    from ..gradcheck import check_everything, check_model

    given = given_settings(assignments)
    if given and not model:
        raise InputError("--set needs a model to be named.")
    named = model_named(model) if model else None
    if named and given:
        from ..models import model_class
        from ..training.settings import parse_for

        given = parse_for([model_class(named)], given)
    report = check_model(named, seed, **given) if named else check_everything(seed)
    print(report)
    if not report.passed:
        raise Exit(1)


def chapters(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Copy the chapters' notebooks into DIR. A file that is already there is kept."""
    from ..resources import copy_chapters

    for path, written in copy_chapters(folder).items():
        print(f"{'wrote' if written else 'kept '} {path}")
