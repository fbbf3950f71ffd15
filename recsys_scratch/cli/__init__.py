"""The command line: a thin shell over the Python calls. Commands import their work when run."""

import io
import sys
import warnings
from typing import Any

import typer

from ..errors import DataWarning, InputError
from ..output import note
from . import homework, learning, using
from .comparing import compare
from .simulating import simulate
from .training import train

app = typer.Typer(
    help="Deep recommender models, with every gradient written by hand in NumPy.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (train, using.predict, using.evaluate, using.recommend, compare, simulate):
    app.command()(command)
app.command()(learning.check)
app.command()(learning.chapters)
app.add_typer(homework.app, name="homework")


def main(arguments: list[str] | None = None) -> None:
    """A user's mistake gets a sentence and exit status 2."""

    def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        note(f"Warning: {message}")

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would pick a code page for a file
    with warnings.catch_warnings():
        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = show_warning
        try:
            app(arguments, prog_name="recsys-scratch")
        except (InputError, OSError, MemoryError) as error:
            note(f"Error: {error}")
            sys.exit(2)
