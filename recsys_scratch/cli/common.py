"""Options and output that several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..data.dataset import TableLike
    from ..data.io.files import TableFile

ModelFile = Annotated[Path, Argument(help="A model saved by train --out.")]
TABLE_HELP = "A file, a MovieLens folder, or movielens, adult, ml-100k or ml-1m."
Table = Annotated[str, Argument(help=TABLE_HELP)]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting, such as hidden=256,128. Repeatable."),
]
Encoding = Annotated[str, Option(help="Of the files' text, such as cp1252 or utf-16.")]
Separator = Annotated[str | None, Option(help="Between cells, if it isn't found: :: or tab, say.")]
Columns = Annotated[str | None, Option(metavar="A,B", help="Names, for files without a header.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]


def note(message: str) -> None:
    print(message, file=sys.stderr)


def file_named(
    name: str | Path, encoding: str, separator: str | None, columns: str | None
) -> "TableFile":
    from ..data.io.files import TableFile

    separator = {"tab": "\t", "\\t": "\t"}.get(separator or "", separator)
    return TableFile(Path(name), encoding, separator, columns.split(",") if columns else ())


def table_named(name: str, task: str, *reading: Any) -> "TableLike":
    """A table that is known by name or kept in a folder, unless a file has that name."""
    from ..data.datasets import DATASETS, load_dataset
    from ..data.io.grouplens import release_in

    if name.lower() in DATASETS and not Path(name).is_file():
        return load_dataset(name, task, name if release_in(Path(name)) else None)
    if not Path(name).is_dir():
        return file_named(name, *reading)
    if release := release_in(Path(name)):
        return load_dataset(release, task, name)
    raise InputError(f"{name} is a folder, without MovieLens's u.data or ratings.dat. Name a file.")


def sides(assignment: str, usage: str) -> tuple[str, str]:
    key, equals, value = assignment.partition("=")
    if not equals:
        raise InputError(f"{usage}, not {assignment!r}.")
    return key.strip(), value


def given_settings(assignments: list[str] | None, **options: int | None) -> dict[str, Any]:
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for assignment in assignments or ():
        key, value = sides(assignment, "--set takes KEY=VALUE")
        key = key.replace("-", "_")
        if key in given:
            raise InputError(f"The setting {key} is given twice.")
        given[key] = value
    return given


def records(frame: "DataFrame") -> dict[str, dict[str, float | None]]:
    """A table of figures as JSON takes it, with null for what is undefined."""
    return frame.astype(object).where(frame.notna(), None).to_dict("index")
