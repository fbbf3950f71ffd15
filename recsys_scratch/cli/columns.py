"""The options that say how a table is read and what its columns mean, and the Dataset they give."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from ..errors import InputError
from ..output import note
from .common import table_named

if TYPE_CHECKING:
    from ..data import Dataset

Command = TypeVar("Command", bound=Callable[..., None])


def _text(metavar: str, text: str) -> Any:
    return Annotated[str | None, Option(metavar=metavar, help=text)]


def _names(text: str) -> Any:
    return Annotated[list[str] | None, Option(metavar="A,B", help=text)]


SINGLES = {
    "label": _text("COL", "Predict this yes/no column."),
    "rating": _text("COL", "Predict this number."),
    "user": _text("COL", "Whose row it is."),
    "item": _text("COL", "With --user and no target: a log to rank."),
    "time": _text("COL", "Hold out the latest rows, and build histories."),
    "title": _text("COL", "Item names, shown by recommend."),
    "click_at": Annotated[float | None, Option(help="A --rating of this or more is a click.")],
    "min_events": Annotated[int | None, Option(help="Keep users and items with this many rows.")],
}
LISTS = {
    "user_features": _names("Columns that go with the user."),
    "item_features": _names("Columns that go with the item."),
    "categorical": _names("Read these as categories."),
    "multi": _names("Read these as lists, such as a|b|c."),
    "numeric": _names("Read these as quantities. A..B is a range."),
    "ignore": _names("Leave these out."),
}
ROLES = SINGLES | LISTS
ROLES["task"] = _text("NAME", "click, rating or ranking. Ranking keeps a label's positive rows.")
SIDES = {
    "users": _text("FILE", "The users' attributes, to join by id."),
    "items": _text("FILE", "The items' attributes and titles, to join by id."),
    "user_columns": _text("A,B", "Names, for a --users file without a header."),
    "item_columns": _text("A,B", "Names, for an --items file without a header."),
}
READING = {
    "encoding": _text("NAME", "Of the files' text, if not UTF-8: cp1252 or utf-16, say."),
    "separator": _text("TEXT", "Between cells, if it isn't found: space or tab, say."),
    "quote": _text("CHAR", "Around cells; or none, if quotes are plain text."),
    "header": Annotated[bool | None, Option(help="Whether the first row names the columns.")],
    "columns": _text("A,B", "Names, for a file without a header."),
    "decimal": _text("CHAR", "The decimal mark, . or , which makes the other mark thousands."),
    "date_format": _text("FORMAT", "dmy, mdy or ymd; or a pattern such as %d.%m.%Y."),
    "list_separator": _text("TEXT", "Between the values of a list."),
}


def with_options(*groups: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options, which it receives in its `**options`."""

    def extended(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for group in groups
            for name, kind in group.items()
        ]
        vars(command)["__signature__"] = inspect.Signature([*own, *shared])
        command.__annotations__ |= {parameter.name: parameter.annotation for parameter in shared}
        return command

    return extended


def reading_in(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in READING if options[name] is not None}


def sides_in(options: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords `users` and `items`, for those that are given."""
    from ..data import read_table
    from ..data.conventions import shared

    tables = {}
    for side in ("user", "item"):
        path, names = options[f"{side}s"], options[f"{side}_columns"]
        if path:
            tables[f"{side}s"] = read_table(path, columns=names, **shared(reading_in(options)))
        elif names:
            raise InputError(f"--{side}-columns names the columns of --{side}s, which isn't given.")
    return tables


def chosen_dataset(
    name: str, options: Mapping[str, Any], models: Sequence[str | type]
) -> "Dataset":
    """Read the command's data, and say what each column was taken for."""
    from ..data import Dataset
    from ..models import model_class

    types, task = list(map(model_class, models)), options["task"]
    given = {role: options[role] for role in SINGLES if options[role] not in (None, "")}
    given |= {role: ",".join(options[role]).split(",") for role in LISTS if options[role]}
    given |= sides_in(options) | reading_in(options)
    shared = (t for t in types[0].tasks if all(t in model.tasks for model in types))
    table = table_named(name, task, shared)
    if isinstance(table, Dataset) and given.keys() - READING:
        raise InputError(f"The columns of {name} are set already. Choose its task with --task.")
    dataset = table if isinstance(table, Dataset) else Dataset.from_table(table, task=task, **given)
    _print_columns(dataset.keeping() if all(model.inputs == "ids" for model in types) else dataset)
    if dataset is not table:
        note("To change one: --categorical, --multi (a list), --numeric, --time or --ignore.")
    return dataset


def _print_columns(dataset: "Dataset") -> None:
    note(f"{len(dataset.frame):,} rows, {dataset.schema.task} task.")
    for (kind, owner), group in dataset.columns().groupby(["kind", "goes with"], sort=False):
        whose = f" of the {owner}" if owner in ("user", "item") and " id" not in kind else ""
        note(f"  {kind}{whose}: {', '.join(group.index)}")
