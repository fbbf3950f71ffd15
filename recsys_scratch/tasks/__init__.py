"""Clicks, ratings and ranking: sampling, scoring, evaluation and baselines."""

from .base import Metrics, Targets, Task
from .prediction import Click, Rating
from .ranking import Ranking

__all__ = ["TASKS", "Metrics", "Targets", "Task"]

TASKS: dict[str, type[Task]] = {"click": Click, "rating": Rating, "ranking": Ranking}
