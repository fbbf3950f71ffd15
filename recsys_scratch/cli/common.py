"""Options and output that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

    from ..data.dataset import TableLike
    from ..tasks.report import Report

ModelFile = Annotated[Path, Argument(help="A model saved by train --out.")]
TABLE_HELP = "A file, a MovieLens folder, or movielens, adult, groceries, ml-100k or ml-1m."
Table = Annotated[str, Argument(help=TABLE_HELP)]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting, such as hidden=256,128. Repeatable."),
]
Repeats = Annotated[bool | None, Option(help="Whether a user's own items are candidates too.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]


def table_named(name: str, task: str | None, served: Iterable[str] = ()) -> "TableLike":
    """A table that is known by name or kept in a folder, unless a file has that name.

    Without a task, it is set up for the first of those `served` that it can be.
    """
    from ..data.datasets import DATASETS, load_dataset
    from ..data.io.grouplens import release_in

    known = name.lower() in DATASETS and not Path(name).is_file()
    if not (known or Path(name).is_dir()):
        return Path(name)
    release = release_in(Path(name))
    if not (known or release):
        raise InputError(
            f"{name} is a folder, without MovieLens's u.data or ratings.dat. Name a file."
        )
    chosen = name.lower() if known else str(release)
    task = task or next((t for t in served if t in DATASETS[chosen]), "click")
    return load_dataset(chosen, task, name if release else None)


def report_fields(report: "Report | None") -> dict[str, Any]:
    """A report's part of a command's JSON."""
    found = {"test": "metrics", "protocol": "protocol", "intervals": "intervals", "notes": "notes"}
    return {key: report and getattr(report, name) for key, name in found.items()}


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
