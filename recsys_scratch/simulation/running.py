"""Running agents on the news site, and summing up how they did."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..errors import InputError, unknown
from ..nn.types import Count
from ..output import Progress
from ..tasks.intervals import summarise
from ..training import settings
from .agent import Agent
from .baselines import FrozenClicks, LinUCB, OnlineClicks, Oracle, Random
from .drn_agent import DRNAgent
from .news_site import LIST_LENGTH, TICKS_A_DAY, NewsSite, World
from .saving import load_network, save_network

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AGENTS: dict[str, type[Agent]] = {
    "random": Random,
    "frozen": FrozenClicks,
    "online": OnlineClicks,
    "linucb": LinUCB,
    "drn": DRNAgent,
    "oracle": Oracle,
}


@dataclass(frozen=True)
class Length:
    log_days: Count = 10  # of random lists, which every agent may study
    days: Count = 30  # online


def run(agent: Agent, site: NewsSite, length: Length, study: bool = True) -> pd.DataFrame:
    """The visits and clicks for each user on each online day."""
    logger, counts = Random(np.random.default_rng(0)), []
    if isinstance(agent, Oracle):
        agent.site = site
    for _ in range(length.log_days * TICKS_A_DAY):
        shown = logger.choose(visits := site.next_visits())
        agent.observe(visits, shown, site.respond(shown))
    if study:
        agent.study()
    for _ in range(length.days * TICKS_A_DAY):
        shown = agent.choose(visits := site.next_visits())
        agent.observe(visits, shown, clicks := site.respond(shown))
        agent.update(visits.tick)
        counts.append((len(shown), clicks.sum()))
    daily = np.reshape(counts, (length.days, TICKS_A_DAY, 2)).sum(axis=1) / site.world.users
    return pd.DataFrame(daily, pd.RangeIndex(1, length.days + 1, name="day"), ["visits", "clicks"])


@dataclass(frozen=True, repr=False)
class Simulation:
    """Simulated results: `daily` is by agent, seed and day. `agents` are the first seed's."""

    daily: pd.DataFrame
    agents: Mapping[str, Agent]

    def runs(self) -> pd.DataFrame:
        """Clicks and visits for each user and day, and clicks for each article shown."""
        means = self.daily.groupby(["agent", "seed"], sort=False)[["clicks", "visits"]].mean()
        return means.assign(ctr=means["clicks"] / means["visits"] / LIST_LENGTH)

    def to_frame(self) -> pd.DataFrame:
        """Each agent's means over the seeds, with the half-width of a 95% interval."""
        return summarise(self.runs().droplevel("seed"))

    def plot(self) -> "Figure":
        from ..plots import plot_days  # matplotlib is slow to import

        return plot_days(self.daily.groupby(["agent", "day"], sort=False)["clicks"].mean())

    def save(self, path: str | PathLike[str]) -> None:
        """Save DRN's Q-network as the first seed left it."""
        if not isinstance(agent := self.agents.get("drn"), DRNAgent):
            raise InputError("Only drn's network can be saved, and it didn't run.")
        save_network(agent.network, Path(path))

    def __repr__(self) -> str:
        return self.to_frame().to_string(float_format="{:.3f}".format, na_rep="")

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(float_format="{:.3f}".format, na_rep="")


def simulate(
    *names: str,
    seeds: int | Iterable[int] = 3,
    start: str | PathLike[str] | None = None,
    progress: bool = True,
    **given: Any,
) -> Simulation:
    """Run the named agents, or all, on the same simulated sites.

    A setting goes to the world, to the run's length, or to each agent that has it. `start` is a
    saved Q-network, which drn takes in place of its offline training.
    """
    names = tuple(dict.fromkeys(name.lower() for name in names)) or tuple(AGENTS)
    for name in set(names) - AGENTS.keys():
        raise unknown("agent", name, AGENTS)
    if not (seeds := list(range(seeds) if isinstance(seeds, int) else seeds)):
        raise InputError("A simulation needs one seed or more.")
    if start and "drn" not in names:
        raise InputError("A saved network can start drn only.")
    chosen = settings.parse_for([World, Length, *(AGENTS[name] for name in names)], given)
    world, length = settings.build(World, chosen), settings.build(Length, chosen)
    daily, agents = {}, dict[str, Agent]()
    cases = [(name, seed) for name in names for seed in seeds]
    with Progress("simulating", len(cases), progress) as counter:
        for name, seed in cases:
            agent = settings.build(AGENTS[name], chosen, np.random.default_rng([seed, 1]))
            if start and isinstance(agent, DRNAgent):
                agent.take_over(load_network(Path(start)))
            study = not (start and name == "drn")
            daily[name, seed] = run(agent, NewsSite(world, seed), length, study=study)
            agents.setdefault(name, agent)
            counter.advance()
    return Simulation(pd.concat(daily, names=["agent", "seed"]), agents)
