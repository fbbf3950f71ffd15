"""The options that say what a table's columns mean, and the Dataset that they describe."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..errors import InputError
from .common import note, table_named

if TYPE_CHECKING:
    from ..data import Dataset


def _one(text: str) -> Any:
    return Option(metavar="COL", help=text)


def _many(text: str) -> Any:
    return Option(metavar="A,B", help=text)


Label = Annotated[str | None, _one("Predict this yes/no column.")]
Rating = Annotated[str | None, _one("Predict this number.")]
User = Annotated[str | None, _one("Whose row it is.")]
Item = Annotated[str | None, _one("With --user and no target: a log to rank.")]
Time = Annotated[str | None, _one("Hold out the latest rows, and build histories.")]
Title = Annotated[str | None, _one("Item names, shown by recommend.")]
UserFeatures = Annotated[list[str] | None, _many("Columns that go with the user.")]
ItemFeatures = Annotated[list[str] | None, _many("Columns that go with the item.")]
Categorical = Annotated[list[str] | None, _many("Read these as categories.")]
Multi = Annotated[list[str] | None, _many("Read these as lists: a|b|c.")]
Numeric = Annotated[list[str] | None, _many("Read these as quantities. A..B is a range.")]
Ignore = Annotated[list[str] | None, _many("Leave these out.")]
Task = Annotated[str | None, Option(help="For named data: click, rating or ranking.")]

SINGLES = ("label", "rating", "user", "item", "time", "title")
LISTS = ("user_features", "item_features", "categorical", "multi", "numeric", "ignore")


def chosen_dataset(options: Mapping[str, Any], models: Sequence[str | type]) -> "Dataset":
    """Read the command's data, and say what each column was taken for."""
    from ..data import Dataset
    from ..models import model_class

    types, name, task = list(map(model_class, models)), options["data"], options["task"]
    roles = {role: options[role] for role in SINGLES if options.get(role)}
    roles |= {role: ",".join(options[role]).split(",") for role in LISTS if options[role]}
    shared = (t for t in types[0].tasks if all(t in model.tasks for model in types))
    reading = (options[option] for option in ("encoding", "separator", "columns"))
    table = table_named(name, task or next(shared, "click"), *reading)
    if isinstance(table, Dataset) and roles:
        raise InputError(f"The columns of {name} are set already. Choose its task with --task.")
    dataset = table if isinstance(table, Dataset) else Dataset.from_table(table, **roles)
    if task not in (None, dataset.schema.task):
        raise InputError(
            f"These columns set the {dataset.schema.task} task. For a file, --label chooses "
            "click, --rating chooses rating, and neither chooses ranking."
        )
    _print_columns(dataset.keeping() if all(model.inputs == "ids" for model in types) else dataset)
    if dataset is not table:
        note("To change one: --categorical, --multi (a list), --numeric, --time or --ignore.")
    return dataset


def _print_columns(dataset: "Dataset") -> None:
    note(f"{len(dataset.frame):,} rows, {dataset.schema.task} task.")
    for (kind, owner), group in dataset.columns().groupby(["kind", "goes with"], sort=False):
        whose = f" of the {owner}" if owner in ("user", "item") and " id" not in kind else ""
        note(f"  {kind}{whose}: {', '.join(group.index)}")
