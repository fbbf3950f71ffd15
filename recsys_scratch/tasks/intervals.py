"""Means over seeds, with confidence intervals."""

import pandas as pd


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """For each label of the index: each column's mean and, as "± column", its 95% margin.

    The margin is Student's, so it is wide for few seeds, and undefined for one.
    """
    from scipy.special import stdtrit  # slow to import

    groups = runs.groupby(level=0, sort=False)
    means, margins = groups.mean(), groups.sem() * stdtrit(groups.count() - 1, 0.975)
    pairs = ({name: means[name], f"± {name}": margins[name]} for name in runs)
    return pd.DataFrame({name: column for pair in pairs for name, column in pair.items()})


def paired_margins(groups: pd.DataFrame, runs: pd.Series, leader: str) -> pd.Series:
    """The 95% margin of each row's difference from the leader's.

    `groups` has a column for each group of test rows, and `runs` a value for each seed, labelled
    by model. A row that it lacks has no seeds, and adds no variance from them.
    """
    from scipy.special import stdtrit

    differences = (groups - groups.loc[leader]).drop(index=leader)
    of_seeds = (runs.groupby(level=0).sem() ** 2).reindex(groups.index, fill_value=0)
    variance = differences.sem(axis=1) ** 2 + of_seeds + of_seeds[leader]  # eq. 19.3
    return stdtrit(differences.count(axis=1) - 1, 0.975) * variance.drop(index=leader) ** 0.5
