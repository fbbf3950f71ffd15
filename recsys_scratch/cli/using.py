"""The commands that use a saved model."""

import json
import sys
from typing import Annotated

from typer import Option

from ..spreadsheet import write_csv
from .common import AsJson, ModelFile, Table, table_named


def predict(file: ModelFile, data: Table) -> None:
    """Print a CSV with a score for each row of DATA, in order."""
    from ..recommender import Recommender

    model = Recommender.load(file)
    scores = model.predict(table_named(data, model.encoder.schema.task))
    write_csv(sys.stdout, ["score"], zip(scores.tolist()))


def evaluate(
    file: ModelFile,
    data: Table,
    sampled: Annotated[int | None, Option(help="Rank against this many items, not all.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the model's metrics on every row of DATA."""
    from ..recommender import Recommender

    model = Recommender.load(file)
    report = model.evaluate(table_named(data, model.encoder.schema.task), sampled=sampled)
    result = {"model": model.name, "test": report.metrics, "protocol": report.protocol}
    print(json.dumps(result) if as_json else report)


def recommend(
    file: ModelFile,
    user: Annotated[str, Option(metavar="ID", help="The user, as the table spells them.")],
    k: Annotated[int, Option("-k", help="The length of the list.")] = 10,
) -> None:
    """Print a CSV of a user's best unseen items."""
    from ..recommender import Recommender

    top = Recommender.load(file).recommend(user, k)
    write_csv(sys.stdout, top.columns, top.itertuples(index=False))
