"""Options and output that several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from ..data.dataset import TableLike

ModelFile = Annotated[Path, Argument(help="A model saved by train --out.")]
Table = Annotated[str, Argument(help="A CSV or TSV file, or movielens or adult.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]


def note(message: str) -> None:
    print(message, file=sys.stderr)


def table_named(name: str, task: str) -> "TableLike":
    """A built-in table, unless a file has that name."""
    from ..data.datasets import DATASETS, load_dataset

    built_in = name.lower() in DATASETS and not Path(name).is_file()
    return load_dataset(name, task) if built_in else name
