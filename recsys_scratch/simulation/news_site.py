"""A simulated news site, where what is shown today can change who comes tomorrow.

Articles arrive and age. Tastes drift, both each reader's own and everybody's. A topic that is shown
again and again bores, and a baiting headline wins a click now but costs trust. Pleased readers come
back sooner. Agents see the features in `Visits`, and never the tastes, the trend or the quality.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..nn.activations import sigmoid
from ..nn.types import Array, Count, Ids

TICKS_A_DAY = 48
TOPICS, CANDIDATES, LIST_LENGTH = 6, 12, 3
LIFE, NEW_EACH_TICK = 2 * TICKS_A_DAY, 2  # of articles
STATE_WIDTH, NEWS_WIDTH = 3 * TOPICS + 4, TOPICS + 6
BAIT = TOPICS + 2  # its place among the news features


@dataclass(frozen=True)
class World:
    drift: bool = True  # whether tastes change on their own
    lasting: bool = True  # whether a list causes boredom, distrust and sooner or later returns
    users: Count = 600


class Visits(NamedTuple):
    """The S requests of one tick, each with C candidate articles."""

    tick: int
    users: Ids  # (S,)
    state: Array  # (S, STATE_WIDTH): the user's features, then the context's
    news: Array  # (S, C, NEWS_WIDTH): each article's features, then those of user and article


class NewsSite:
    """Call `next_visits` and `respond` in turn. One seed gives every agent the same news."""

    def __init__(self, world: World, seed: int) -> None:
        self.world, self.tick, shape = world, 0, (world.users, TOPICS)
        self.nature, self.chance = np.random.default_rng(seed).spawn(2)
        self.taste, self.trend = (self.nature.normal(0, 0.8, size) for size in (shape, TOPICS))
        self.profile = self.taste + self.nature.normal(0, 0.6, shape)  # as told on signing up
        self.shown, self.clicked, self.exposure = np.zeros((3, *shape))  # fading counts by topic
        self.baited, self.pleasure = np.zeros(world.users), np.ones(world.users)
        self.articles = self._written(LIFE * NEW_EACH_TICK)  # the oldest first

    def _written(self, n: int) -> Array:
        """Each article's topic, quality, source's reputation, and whether it baits.  -> (n, 4)"""
        topic, quality = self.nature.integers(TOPICS, size=n), self.nature.normal(size=n)
        reputation = quality + self.nature.normal(0, 0.5, n)
        return np.column_stack([topic, quality, reputation, self.nature.random(n) < 0.3])

    def _wander(self, taste: Array, days: float) -> None:
        """One hour's drift that keeps the spread, and forgets in about `days`."""
        kept = np.exp(-1 / (24 * days))
        taste *= kept
        taste += self.nature.normal(0, 0.8 * np.sqrt(1 - kept**2), taste.shape)

    def next_visits(self) -> Visits:
        self.tick += 1
        self.articles = np.vstack([self.articles[NEW_EACH_TICK:], self._written(NEW_EACH_TICK)])
        if self.world.drift and self.tick % 2:
            self._wander(self.taste, days=30)
            self._wander(self.trend, days=7)
        eagerness = np.exp(0.5 * (self.pleasure - 1)) if self.world.lasting else 1
        (users,) = np.nonzero(self.chance.random(self.world.users) < eagerness / TICKS_A_DAY)
        offered = self.chance.random((len(users), len(self.articles))).argpartition(CANDIDATES)
        offered = offered[:, :CANDIDATES]
        topic, quality, reputation, bait = np.moveaxis(self.articles[offered], 2, 0)
        topic, age = topic.astype(int), 1 - offered / len(self.articles)
        phase = 2 * np.pi * self.tick / TICKS_A_DAY

        cells = users[:, None], topic
        logits = self.taste[cells] + self.trend[topic] + 0.6 * quality - 0.8 * age + 0.7 * bait
        logits += 0.3 * np.sin(phase) * (topic % 2) - 1.2  # half of the topics have their hour
        if self.world.lasting:
            logits -= 0.25 * self.exposure[cells] + 0.2 * self.baited[users, None]
        self.logits, self._offer = logits, (users, topic, bait)  # for `respond`, and for oracles

        liking = 4 * ((self.clicked[users] + 1) / (self.shown[users] + 3) - 1 / 3)
        by_topic = [self.profile[users], liking, self.exposure[users] / 2]
        moods = [self.baited[users] / 3 - 1, self.pleasure[users] - 1]
        hour = np.tile([np.sin(phase), np.cos(phase)], (len(users), 1))
        state = np.column_stack([*by_topic, *moods, hour])
        matches = [np.take_along_axis(feature, topic, axis=1) for feature in by_topic]
        news = np.dstack([np.eye(TOPICS)[topic], reputation, 2 * age - 1, bait, *matches])
        return Visits(self.tick, users, state.astype(np.float32), news.astype(np.float32))

    def respond(self, shown: Ids) -> Array:
        """Which of the shown candidates are clicked.  (S, L) -> (S, L)"""
        users, *about = self._offer
        logits, topic, bait = (np.take_along_axis(a, shown, axis=1) for a in (self.logits, *about))
        clicks = (self.chance.random(shown.shape) < sigmoid(logits)[0]).astype(np.float32)
        on_topic = np.eye(TOPICS)[topic]  # (S, L, TOPICS)
        for memory, kept, new in [
            (self.shown, 0.95, on_topic.sum(axis=1)),
            (self.clicked, 0.95, (on_topic * clicks[:, :, None]).sum(axis=1)),
            (self.exposure, 0.6, on_topic.sum(axis=1)),
            (self.baited, 0.7, bait.sum(axis=1)),
            (self.pleasure, 0.7, 0.3 * clicks.sum(axis=1)),
        ]:
            memory[users] = kept * memory[users] + new
        return clicks
