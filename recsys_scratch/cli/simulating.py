"""The simulate command."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..errors import InputError
from .common import AsJson, Assignments, given_settings, records
from .stopping import saved


def simulate(
    agents: Annotated[
        list[str] | None, Argument(help="Of random, frozen, online, linucb, drn, oracle. Or all.")
    ] = None,
    seeds: Annotated[int, Option(min=1, help="Simulated sites to average over.")] = 3,
    days: Annotated[int | None, Option(help="Online, after ten days of logging.")] = None,
    assignments: Assignments = None,
    start: Annotated[Path | None, Option(help="A saved Q-network for drn to start from.")] = None,
    out: Annotated[Path | None, Option(help="Save drn's Q-network in this file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run DRN and its baselines on a simulated news site."""
    from .. import simulation
    from ..serving.archive import check_writable

    if out:
        check_writable(out)
        if agents and "drn" not in map(str.lower, agents):
            raise InputError("--out saves drn's network, so drn must be among the agents.")
    given = given_settings(assignments, days=days)
    if clash := given.keys() & {"seeds", "start", "progress"}:
        raise InputError(f"{min(clash)} is no setting. See simulate --help.")
    result = simulation.simulate(*agents or (), seeds=seeds, start=start, **given)
    safe = not out or saved(result.save, out)
    if as_json:
        print(json.dumps({"simulated": True, "seeds": seeds, "agents": records(result.to_frame())}))
    else:
        print(f"Simulated, for each user and day; {seeds} seeds, with 95% margins\n{result}")
    if not safe:
        raise Exit(2)
