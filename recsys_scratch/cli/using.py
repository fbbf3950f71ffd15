"""The commands that use a saved model."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..errors import InputError
from ..output import write_csv
from .columns import READING, SIDES, reading_in, sides_in, with_options
from .common import AsJson, ModelFile, Repeats, Table, report_fields, table_named
from .own_models import OwnModel, class_named


@with_options(SIDES, READING)
def predict(file: ModelFile, data: Table, own_model: OwnModel = None, **options: Any) -> None:
    """Print a CSV with a score for each row of DATA, in order."""
    from ..recommender import Recommender

    model = Recommender.load(file, class_named(own_model))
    table = table_named(data, model.encoder.schema.task)
    scores = model.predict(table, **sides_in(options), **reading_in(options))
    write_csv(sys.stdout, ["score"], zip(scores.tolist()))


@with_options(SIDES, READING)
def evaluate(
    file: ModelFile,
    data: Table,
    sampled: Annotated[int | None, Option(help="Rank against this many items, not all.")] = None,
    candidates: Annotated[
        Path | None, Option(metavar="FILE", help="Rank against this table's items for each user.")
    ] = None,
    as_json: AsJson = False,
    own_model: OwnModel = None,
    **options: Any,
) -> None:
    """Print the model's metrics on every row of DATA."""
    from ..recommender import Recommender

    model = Recommender.load(file, class_named(own_model))
    table, given = table_named(data, model.encoder.schema.task), sides_in(options)
    report = model.evaluate(
        table, sampled=sampled, candidates=candidates, **given, **reading_in(options)
    )
    print(json.dumps({"model": model.name, **report_fields(report)}) if as_json else report)


def recommend(
    file: ModelFile,
    user: Annotated[str | None, Option(metavar="ID", help="As the table spells it.")] = None,
    items: Annotated[
        list[str] | None, Option(metavar="A,B", help="For a new user: items that they like.")
    ] = None,
    everyone: Annotated[bool, Option("--all", help="A list for every user.")] = False,
    similar_to: Annotated[str | None, Option(metavar="ID", help="Items like this one.")] = None,
    k: Annotated[int, Option("-k", help="The length of the list.")] = 10,
    repeats: Repeats = None,
    own_model: OwnModel = None,
) -> None:
    """Print a CSV of a user's best unseen items."""
    from ..recommender import Recommender

    if sum([user is not None, bool(items), everyone, similar_to is not None]) != 1:
        raise InputError("Give one of --user, --items, --all and --similar-to.")
    model = Recommender.load(file, class_named(own_model))
    if everyone:
        top = model.recommend_all(k, repeats=repeats)
    elif similar_to is not None:
        top = model.similar_items(similar_to, k)
    else:
        top = model.recommend(user, k, items=items, repeats=repeats)
    write_csv(sys.stdout, top.columns, top.itertuples(index=False))
