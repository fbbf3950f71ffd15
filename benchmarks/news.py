"""DRN, its ablations and the baselines in the simulator: python -m benchmarks.news

In each world, every learner tries six settings on two seeds of their own. Its best then runs on ten
other seeds. The ablations change one thing in DRN's best; "no future reward" is tuned afresh.
"""

from itertools import product

import pandas as pd

from benchmarks.record import record
from recsys_scratch import simulate
from recsys_scratch.tasks.intervals import summarise

TUNING_SEEDS, SEEDS = (100, 101), range(10)
WORLDS = {"lasting effects": {}, "no lasting effects": {"lasting": False}}
NETWORK = {"learning_rate": [0.0003, 0.001, 0.003], "replay": [2000, 6000]}
GRIDS = {
    "random": ("random", {}),
    "frozen": ("frozen", NETWORK),
    "online": ("online", NETWORK),
    "linucb": ("linucb", {"bonus": [0.1, 0.5], "forgetting": [0.001, 0.003, 0.01]}),
    "no future reward": ("drn", {"gamma": [0], "beta": [0], "credit": ["article"], **NETWORK}),
    "drn": ("drn", NETWORK),
    "oracle": ("oracle", {}),
}
ABLATIONS = {
    "no activeness": {"beta": 0},
    "ε-greedy": {"exploration": "epsilon"},
    "the paper's γ and reward": {"gamma": 0.4, "credit": "article"},
}


def tuned(agent: str, grid: dict, world: dict) -> dict:
    def clicks(settings: dict) -> float:
        result = simulate(agent, seeds=TUNING_SEEDS, progress=False, **world, **settings)
        return result.runs()["clicks"].mean()

    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return max(points, key=clicks) if grid else {}


def compare(world: dict) -> dict:
    entrants = {name: (agent, tuned(agent, grid, world)) for name, (agent, grid) in GRIDS.items()}
    entrants |= {name: ("drn", entrants["drn"][1] | change) for name, change in ABLATIONS.items()}
    results = {
        name: simulate(agent, seeds=SEEDS, progress=False, **world, **settings)
        for name, (agent, settings) in entrants.items()
    }
    runs = {name: result.runs().droplevel("agent") for name, result in results.items()}
    paired = {name: r.assign(lead=runs["drn"]["clicks"] - r["clicks"]) for name, r in runs.items()}
    table = summarise(pd.concat(paired)).round(4)  # `lead` is DRN's, seed by seed
    print(table.to_string(), flush=True)
    return {
        name: {
            "settings": entrants[name][1],
            **table.loc[name],
            "by_day": result.daily.groupby("day")["clicks"].mean().round(3).tolist(),
        }
        for name, result in results.items()
    }


if __name__ == "__main__":
    record("news", "python -m benchmarks.news", {name: compare(w) for name, w in WORLDS.items()})
