"""The train command."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ..errors import InputError
from ..output import note
from . import columns as c
from .common import AsJson, Assignments, Repeats, Table, given_settings, report_fields, sides
from .own_models import model_named
from .stopping import Stop, beside, saved

if TYPE_CHECKING:
    from ..recommender import Recommender


@c.with_options(c.ROLES, c.SIDES, c.READING)
def train(
    model: Annotated[str, Argument(help="A model's name, such as deepfm, or file.py:TheClass.")],
    data: Table = "movielens",
    valid: Annotated[Path | None, Option(help="Validation rows, not split from DATA.")] = None,
    test: Annotated[Path | None, Option(help="Test rows, not split from DATA.")] = None,
    epochs: Annotated[int | None, Option(help="At most this many passes.")] = None,
    batch_size: Annotated[int | None, Option(help="Examples in a step.")] = None,
    seed: Annotated[int | None, Option(help="Of the weights and batches, not the split.")] = None,
    repeats: Repeats = None,
    start: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A saved first stage: an fm for fnn or afm. Repeatable."),
    ] = None,
    vectors: Annotated[
        list[str] | None,
        Option(metavar="COL=FILE", help="Start this column's embeddings from a file. Repeatable."),
    ] = None,
    out: Annotated[Path | None, Option(help="Save the model in this file.")] = None,
    assignments: Assignments = None,
    homework: Annotated[Path | None, Option(help="Use your finished functions in DIR.")] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train a model, and report its test metrics beside simple baselines."""
    from ..recommender import Recommender
    from ..serving.archive import check_writable
    from ..serving.model_file import save
    from ..training.fit import Interrupted

    given = given_settings(
        assignments, epochs=epochs, batch_size=batch_size, seed=seed, repeats=repeats
    )
    recommender = Recommender(named := model_named(model), **given)
    vector_files = dict(sides(text, "--vectors takes COL=FILE") for text in vectors or [])
    if out:
        check_writable(out)
        if out.exists() and any(stage.exists() and out.samefile(stage) for stage in start or ()):
            raise InputError(f"{out} is the model to start from, so it won't be replaced.")
    dataset = c.chosen_dataset(data, options, [named])
    inputs: dict[str, Any] = {
        "valid": valid,
        "test": test,
        "start": start or (),
        "vectors": vector_files,
    }

    with Stop() as stop:
        try:
            with _homework_in_use(homework):
                recommender.fit(dataset, **inputs, **c.reading_in(options))
                stop.holding = True  # the model is ready: from here on, save it whatever comes
        except Interrupted as early:
            stop.holding = True
            for stage in early.first_stages if out else ():
                note(f"Keeping the first stage, {stage.name}, which --start can go on from.")
                saved(partial(save, stage), beside(out or Path()))
            raise Exit(stop.status) from None
        history = recommender.history
        for first in history.first_stages:
            note(f"Started from epoch {first.kept_epoch} of a first stage's {len(first)}.")
        note(f"Kept epoch {history.kept_epoch} of {len(history)}.")
        safe = not out or saved(recommender.save, beside(out) if history.interrupted else out)
    _print_results(recommender, as_json)
    if history.interrupted or not safe:
        raise Exit(stop.status if history.interrupted else 2)


@contextmanager
def _homework_in_use(folder: Path | None) -> Iterator[None]:
    if folder is None:
        yield
        return
    from ..homework import using_homework

    with using_homework(folder) as calls:
        if not calls:
            note(f"No function in {folder} passes its tests yet, so the package's are used.")
        yield
    for exercise, n in (+calls).items():
        note(f"Your {exercise}: called {n:,} times.")
    if unused := [exercise for exercise, n in calls.items() if not n]:
        note(f"Not needed by this run: {', '.join(unused)}.")


def _print_results(recommender: "Recommender", as_json: bool) -> None:
    history = recommender.history
    valid = dict(history.epochs[history.kept_epoch - 1])
    del valid["loss"], valid["seconds"]
    report = None if recommender.split.test.empty else recommender.evaluate(baselines=True)
    if as_json:
        result = {
            "model": recommender.name,
            "task": recommender.encoder.schema.task,
            "epochs": len(history),
            "kept_epoch": history.kept_epoch,
            "valid": valid,
            **report_fields(report),
            "baselines": report and report.baselines,
            "settings": recommender.settings,
        }
        print(json.dumps(result))
    elif report:
        print(report)
    elif not recommender.split.valid.empty:
        note("With --valid and no --test, there are no test rows. These are the validation rows:")
        print(recommender.evaluate(recommender.split.valid, baselines=True))
