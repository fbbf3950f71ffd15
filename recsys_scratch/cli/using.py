"""The commands that use a saved model."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import InputError
from ..spreadsheet import write_csv
from .common import AsJson, Columns, Encoding, ModelFile, Separator, Table, file_named, table_named
from .own_models import OwnModel, class_named


def predict(
    file: ModelFile,
    data: Table,
    encoding: Encoding = "utf-8",
    separator: Separator = None,
    columns: Columns = None,
    own_model: OwnModel = None,
) -> None:
    """Print a CSV with a score for each row of DATA, in order."""
    from ..recommender import Recommender

    model = Recommender.load(file, class_named(own_model))
    table = table_named(data, model.encoder.schema.task, encoding, separator, columns)
    write_csv(sys.stdout, ["score"], zip(map(float, model.predict(table))))


def evaluate(
    file: ModelFile,
    data: Table,
    sampled: Annotated[int | None, Option(help="Rank against this many items, not all.")] = None,
    candidates: Annotated[
        Path | None, Option(metavar="FILE", help="Rank against this table's items for each user.")
    ] = None,
    encoding: Encoding = "utf-8",
    separator: Separator = None,
    columns: Columns = None,
    as_json: AsJson = False,
    own_model: OwnModel = None,
) -> None:
    """Print the model's metrics on every row of DATA."""
    from ..recommender import Recommender

    model = Recommender.load(file, class_named(own_model))
    table = table_named(data, model.encoder.schema.task, encoding, separator, columns)
    listed = file_named(candidates, encoding, separator, None) if candidates else None
    report = model.evaluate(table, sampled=sampled, candidates=listed)
    result = {"model": model.name, "test": report.metrics, "protocol": report.protocol}
    print(json.dumps(result) if as_json else report)


def recommend(
    file: ModelFile,
    user: Annotated[str | None, Option(metavar="ID", help="As the table spells it.")] = None,
    items: Annotated[
        list[str] | None, Option(metavar="A,B", help="For a new user: items that they like.")
    ] = None,
    everyone: Annotated[bool, Option("--all", help="A list for every user.")] = False,
    similar_to: Annotated[str | None, Option(metavar="ID", help="Items like this one.")] = None,
    k: Annotated[int, Option("-k", help="The length of the list.")] = 10,
    own_model: OwnModel = None,
) -> None:
    """Print a CSV of a user's best unseen items."""
    from ..recommender import Recommender

    if sum([user is not None, bool(items), everyone, similar_to is not None]) != 1:
        raise InputError("Give one of --user, --items, --all and --similar-to.")
    model = Recommender.load(file, class_named(own_model))
    if everyone:
        top = model.recommend_all(k)
    elif similar_to is not None:
        top = model.similar_items(similar_to, k)
    else:
        top = model.recommend(user, k, items=items)
    write_csv(sys.stdout, top.columns, top.itertuples(index=False))
