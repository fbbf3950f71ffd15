"""The compare command."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ..errors import InputError
from ..output import note, require_writable_folder, whole_file
from . import columns as c
from .common import TABLE_HELP, AsJson, Assignments, Repeats, given_settings, records, sides
from .own_models import model_named
from .stopping import Stop


@c.with_options(c.ROLES, c.SIDES, c.READING)
def compare(
    models: Annotated[list[str], Argument(help="Such as lr fm deepfm file.py:TheClass.")],
    data: Annotated[str, Option(help=TABLE_HELP)] = "movielens",
    seeds: Annotated[int, Option(min=1, help="Runs of each model, all on one split.")] = 3,
    workers: Annotated[int | None, Option(min=1, help="Fits at a time. One for each core.")] = None,
    repeats: Repeats = None,
    assignments: Assignments = None,
    tune: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="A value to try on validation rows. Repeat for each."),
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the result in this new .png file.")] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train several models on one split, and tabulate them beside the baselines."""
    from .. import comparison

    given = given_settings(assignments, repeats=repeats)
    if clash := given.keys() & {"models", "data", "seeds", "progress", "tune", "workers"}:
        raise InputError(f"{min(clash)} is no setting. See compare --help.")
    if plot:
        if plot.suffix.lower() != ".png" or plot.exists():
            raise InputError(f"--plot takes a new .png file, not {plot}.")
        require_writable_folder(plot.parent)
    grid: dict[str, list[str]] = {}
    for key, value in (sides(choice, "--tune takes KEY=VALUE") for choice in tune or ()):
        grid.setdefault(key.replace("-", "_"), []).append(value)
    entries = list(map(model_named, models))
    dataset = c.chosen_dataset(data, options, entries)
    with Stop() as stop:
        result = comparison.compare(entries, dataset, seeds, tune=grid, workers=workers, **given)
    if as_json:
        trials = [*records(result.trials.reset_index()).values()]
        found: dict[str, Any] = {
            "protocol": result.protocol,
            "leader": result.leader,
            "trials": trials,
        }
        found |= {"intervals": result.report.intervals, "notes": result.report.notes}
        print(json.dumps({**found, "models": records(result.to_frame())}))
    else:
        if grid:
            print(f"Validation {result.monitor} of each trial. Each model keeps its best.")
            shown = result.trials.to_string(na_rep="", float_format="{:.5g}".format)
            print(shown, end="\n\n")
        print(result)
    if plot:
        with whole_file(plot) as temporary:
            result.plot().savefig(temporary, dpi=150, format="png")
        note(f"Saved {plot}.")
    if result.interrupted:
        raise Exit(stop.status)
