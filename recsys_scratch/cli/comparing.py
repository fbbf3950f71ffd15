"""The compare command."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from ..errors import InputError
from . import columns as c
from .common import (
    TABLE_HELP,
    AsJson,
    Assignments,
    Columns,
    Encoding,
    Separator,
    given_settings,
    note,
    records,
    sides,
)
from .own_models import model_named


def compare(
    context: Context,
    models: Annotated[list[str], Argument(help="Such as lr fm deepfm file.py:TheClass.")],
    data: Annotated[str, Option(help=TABLE_HELP)] = "movielens",
    seeds: Annotated[int, Option(min=1, help="Runs of each model, all on one split.")] = 3,
    label: c.Label = None,
    rating: c.Rating = None,
    user: c.User = None,
    item: c.Item = None,
    time: c.Time = None,
    user_features: c.UserFeatures = None,
    item_features: c.ItemFeatures = None,
    categorical: c.Categorical = None,
    multi: c.Multi = None,
    numeric: c.Numeric = None,
    ignore: c.Ignore = None,
    encoding: Encoding = "utf-8",
    separator: Separator = None,
    columns: Columns = None,
    task: c.Task = None,
    assignments: Assignments = None,
    tune: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="A value to try on validation rows. Repeat for each."),
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the result in this new .png file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train several models on one split, and tabulate them beside the baselines."""
    from .. import comparison

    given = given_settings(assignments)
    if clash := given.keys() & {"models", "data", "seeds", "progress", "tune"}:
        raise InputError(f"{min(clash)} is no setting. See compare --help.")
    if plot and (plot.suffix.lower() != ".png" or plot.exists() or not plot.parent.is_dir()):
        raise InputError(f"--plot takes a new .png file in a folder that exists, not {plot}.")
    grid: dict[str, list[str]] = {}
    for key, value in (sides(choice, "--tune takes KEY=VALUE") for choice in tune or ()):
        grid.setdefault(key.replace("-", "_"), []).append(value)
    entries = list(map(model_named, models))
    dataset = c.chosen_dataset(context.params, entries)
    result = comparison.compare(entries, dataset, seeds, tune=grid, **given)
    if as_json:
        trials = [*records(result.trials.reset_index()).values()]
        found = {"protocol": result.protocol, "leader": result.leader, "trials": trials}
        print(json.dumps({**found, "models": records(result.to_frame())}))
    else:
        if grid:
            print(f"Validation {result.monitor} of each trial. Each model keeps its best.")
            shown = result.trials.to_string(na_rep="", float_format="{:.5g}".format)
            print(shown, end="\n\n")
        print(result)
    if plot:
        result.plot().savefig(plot, dpi=150)
        note(f"Saved {plot}.")
