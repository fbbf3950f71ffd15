"""DRN's loop: offline training, then minor and major updates while it serves. Chapter 18."""

import copy
from typing import Literal

import numpy as np

from ..models.drn import (
    DRN,
    FIRST_ACTIVENESS,
    Requests,
    activeness_on_return,
    double_q_target,
    moved_toward,
    perturbed,
)
from ..nn.losses import SquaredError
from ..nn.optimizers import Adam
from ..nn.parameter import Mode
from ..nn.types import Array, Count, Fraction, Ids, Mask, NonNegative, Positive, Rng, Widths
from .agent import Agent, Replay, best_first, epsilon_greedy
from .baselines import BATCH_SIZE, OFFLINE_STEPS, STEPS_AN_HOUR
from .news_site import LIST_LENGTH, NEWS_WIDTH, STATE_WIDTH, TICKS_A_DAY, Visits

SECONDS_A_TICK = 24 * 3600 / TICKS_A_DAY
SHARPNESS = 3  # in interleaving, rank r is drawn in proportion to r ** -SHARPNESS


def interleave(ours: Array, theirs: Array, length: int, rng: Rng) -> tuple[Ids, Mask]:
    """For each slot a coin picks a ranking, which supplies an unused candidate, likely its best.

    Takes two networks' scores, (S, C). Returns the list, and which slots were theirs, (S, L).
    """
    rows, from_theirs = np.arange(len(ours)), rng.random((len(ours), length)) < 0.5
    unused, shown = np.ones(ours.shape, bool), np.empty((len(ours), length), np.intp)
    for slot in range(length):
        scores = np.where(from_theirs[:, slot, None], theirs, ours)
        order = best_first(np.where(unused, scores, -np.inf))
        chance = np.arange(1.0, ours.shape[1] - slot + 1) ** -SHARPNESS  # eq. 18.15
        shown[:, slot] = order[rows, rng.choice(len(chance), len(rows), p=chance / chance.sum())]
        unused[rows, shown[:, slot]] = False
    return shown, from_theirs


class DoubleDQN:
    """A network, its target network, and steps on replayed transitions."""

    def __init__(self, network: DRN, gamma: float, learning_rate: float, refresh: int) -> None:
        self.network, self.target_network = network, copy.deepcopy(network)
        self.gamma, self.refresh = gamma, refresh
        self.optimizer = Adam(network.parameters().values(), learning_rate)

    def step(self, past: dict[str, Array], rng: Rng) -> None:
        y = past["reward"]
        if self.gamma:
            following = Requests(past["next_state"], past["next_news"])
            q_next, q_target = (
                net.forward(following)[0] for net in (self.network, self.target_network)
            )
            y = double_q_target(y, self.gamma, q_next, q_target)
        asked = Requests(past["state"], past["news"], past["shown"], y)
        _, cache = self.network.loss(asked, Mode(rng), SquaredError())
        self.network.loss_backward(1.0, cache)
        self.optimizer.step()
        if self.optimizer.steps % self.refresh == 0:
            self.target_network.load_state_dict(self.network.state_dict())


class DRNAgent(Agent):
    """A transition runs from one of a user's visits to their next, which completes it."""

    def __init__(
        self,
        rng: Rng,
        gamma: Fraction = 0.8,
        beta: NonNegative = 0.05,
        credit: Literal["list", "article"] = "list",
        exploration: Literal["duel", "epsilon", "none"] = "duel",
        alpha: NonNegative = 0.1,
        eta: Fraction = 0.05,
        epsilon: Fraction = 0.05,
        hidden: Widths = (32,),
        learning_rate: Positive = 0.001,
        replay: Count = 6000,
        refresh: Count = 25,
    ) -> None:
        super().__init__(rng)
        self.network = DRN((STATE_WIDTH, NEWS_WIDTH), rng, hidden)
        self.learner = DoubleDQN(self.network, gamma, learning_rate, refresh)
        self.replay, self.beta, self.credit = Replay(replay), beta, credit
        self.exploration, self.alpha, self.eta = exploration, alpha, eta
        self.epsilon = epsilon if exploration == "epsilon" else 0
        self.explorer, self.explorer_won = copy.deepcopy(self.network), False
        self.from_explorer: Mask | None = (
            None  # which slots of the latest lists the explorer filled
        )
        self.waiting: dict[int, tuple[int, float, dict[str, Array]]] = {}  # each user's last visit

    def take_over(self, network: DRN) -> None:
        """Go on from a trained network, of any size."""
        old = self.learner
        self.network, self.explorer = network, copy.deepcopy(network)
        self.learner = DoubleDQN(network, old.gamma, old.optimizer.learning_rate, old.refresh)

    def choose(self, visits: Visits) -> Ids:
        q, _ = self.network.forward(visits)
        if self.exploration != "duel":
            return epsilon_greedy(q, self.epsilon, self.rng)
        self.explorer.load_state_dict(perturbed(self.network.state_dict(), self.alpha, self.rng))
        shown, self.from_explorer = interleave(
            q, self.explorer.forward(visits)[0], LIST_LENGTH, self.rng
        )
        return shown

    def observe(self, visits: Visits, shown: Ids, clicks: Array) -> None:
        if self.from_explorer is not None:
            self.explorer_won = clicks[self.from_explorer].sum() > clicks[~self.from_explorer].sum()
        if self.credit == "list":
            clicks = np.broadcast_to(clicks.sum(axis=1, keepdims=True), clicks.shape)
        now = {"state": visits.state, "news": visits.news, "shown": shown, "reward": clicks}
        if self.learner.gamma or self.beta:
            self.complete(visits, now)
        else:
            self.replay.add(**now)  # nothing depends on the next visit

    def complete(self, visits: Visits, now: dict[str, Array]) -> None:
        """Store the transitions that these visits end, and let the new ones wait."""
        done = []
        for row, user in enumerate(visits.users.tolist()):
            activeness = FIRST_ACTIVENESS
            if user in self.waiting:
                tick, before, record = self.waiting[user]
                away = (visits.tick - tick) * SECONDS_A_TICK
                activeness = float(activeness_on_return(np.array(before), np.array(away)))
                reward = record["reward"] + self.beta * activeness  # eq. 18.9
                following = {"next_state": visits.state[row], "next_news": visits.news[row]}
                done.append(record | following | {"reward": reward})
            self.waiting[user] = visits.tick, activeness, {name: now[name][row] for name in now}
        if done:
            self.replay.add(**{name: np.array([d[name] for d in done]) for name in done[0]})

    def train(self, steps: int) -> None:
        for _ in range(steps if len(self.replay) else 0):
            self.learner.step(self.replay.sample(BATCH_SIZE, self.rng), self.rng)

    def study(self) -> None:
        self.train(OFFLINE_STEPS)

    def update(self, tick: int) -> None:
        if self.explorer_won:  # the minor update, each half hour
            weights = moved_toward(self.network.state_dict(), self.explorer.state_dict(), self.eta)
            self.network.load_state_dict(weights)
        self.train(STEPS_AN_HOUR * (tick % 2))  # the major update, each hour
