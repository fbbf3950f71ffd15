"""The agents that DRN is compared with. None of the learners looks beyond the next click."""

import numpy as np

from ..models.drn import DRN, Requests
from ..nn.losses import LogLoss
from ..nn.optimizers import Adam
from ..nn.parameter import Mode
from ..nn.types import Array, Count, Fraction, Ids, NonNegative, Positive, Rng, Widths
from .agent import Agent, Replay, best_first, epsilon_greedy
from .news_site import BAIT, LIST_LENGTH, NEWS_WIDTH, STATE_WIDTH, NewsSite, Visits

OFFLINE_STEPS, STEPS_AN_HOUR, BATCH_SIZE = 600, 2, 64


class Random(Agent):
    def choose(self, visits: Visits) -> Ids:
        return best_first(self.rng.random(visits.news.shape[:2]))[:, :LIST_LENGTH]


class OnlineClicks(Agent):
    """A click model with DRN's network and log loss, retrained each hour, and ε-greedy."""

    def __init__(
        self,
        rng: Rng,
        hidden: Widths = (32,),
        learning_rate: Positive = 0.001,
        replay: Count = 2000,
        epsilon: Fraction = 0.05,
    ) -> None:
        super().__init__(rng)
        self.network = DRN((STATE_WIDTH, NEWS_WIDTH), rng, hidden)
        self.optimizer = Adam(self.network.parameters().values(), learning_rate)
        self.replay, self.epsilon = Replay(replay), epsilon

    def choose(self, visits: Visits) -> Ids:
        return epsilon_greedy(self.network.forward(visits)[0], self.epsilon, self.rng)

    def observe(self, visits: Visits, shown: Ids, clicks: Array) -> None:
        self.replay.add(state=visits.state, news=visits.news, shown=shown, targets=clicks)

    def train(self, steps: int) -> None:
        for _ in range(steps if len(self.replay) else 0):
            past = self.replay.sample(BATCH_SIZE, self.rng)
            _, cache = self.network.loss(Requests(**past), Mode(self.rng), LogLoss())
            self.network.loss_backward(1.0, cache)
            self.optimizer.step()

    def study(self) -> None:
        self.train(OFFLINE_STEPS)

    def update(self, tick: int) -> None:
        self.train(STEPS_AN_HOUR * (tick % 2))


class FrozenClicks(OnlineClicks):
    """The same model, trained on the log and never again."""

    def __init__(
        self,
        rng: Rng,
        hidden: Widths = (32,),
        learning_rate: Positive = 0.0003,
        replay: Count = 6000,
    ) -> None:
        super().__init__(rng, hidden, learning_rate, replay, epsilon=0)

    def update(self, tick: int) -> None:
        pass


class LinUCB(Agent):
    """Ridge regression on the clicks, plus a bonus for what it is unsure of (Li et al. 2010).

    So that it can follow drift, its sums lose the fraction `forgetting` at each tick.
    """

    def __init__(self, rng: Rng, bonus: NonNegative = 0.1, forgetting: Fraction = 0.01) -> None:
        super().__init__(rng)
        self.bonus, self.kept, width = bonus, 1 - forgetting, STATE_WIDTH + NEWS_WIDTH
        self.A, self.b = np.zeros((width, width)), np.zeros(width)

    @staticmethod
    def features(visits: Visits) -> Array:
        return np.dstack([visits.state[:, None].repeat(visits.news.shape[1], axis=1), visits.news])

    def choose(self, visits: Visits) -> Ids:
        x, inverse = self.features(visits), np.linalg.inv(self.A + np.eye(len(self.b)))
        uncertainty = np.sqrt(np.einsum("scd,scd->sc", x @ inverse, x))
        upper_bound = x @ (inverse @ self.b) + self.bonus * uncertainty  # eq. 18.2
        return best_first(upper_bound)[:, :LIST_LENGTH]

    def observe(self, visits: Visits, shown: Ids, clicks: Array) -> None:
        x = np.take_along_axis(self.features(visits), shown[:, :, None], axis=1)
        x = x.reshape(-1, len(self.b)).astype(np.float64)
        self.A, self.b = self.kept * self.A + x.T @ x, self.kept * self.b + clicks.ravel() @ x


class Oracle(Agent):
    """It is told the true logits. Where lists have no lasting effect, nothing can do better.

    Where they have, it charges bait for its harm. That gives the best score
    that we know of, not a proven limit.
    """

    site: NewsSite

    def __init__(self, rng: Rng, bait_cost: NonNegative = 2.5) -> None:
        super().__init__(rng)
        self.bait_cost = bait_cost

    def choose(self, visits: Visits) -> Ids:
        cost = self.bait_cost * self.site.world.lasting * visits.news[:, :, BAIT]
        return best_first(self.site.logits - cost)[:, :LIST_LENGTH]
