import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch import InputError, Recommender, simulate
from recsys_scratch.gradcheck.examples import example_q_network
from recsys_scratch.models.drn import DRN, Requests, moved_toward, perturbed
from recsys_scratch.nn.losses import SquaredError
from recsys_scratch.nn.parameter import PREDICT
from recsys_scratch.simulation.agent import Replay, epsilon_greedy
from recsys_scratch.simulation.drn_agent import DoubleDQN, DRNAgent, interleave
from recsys_scratch.simulation.news_site import BAIT, NewsSite, World
from recsys_scratch.simulation.saving import load_network

BRIEF = {"days": 2, "log_days": 2, "users": 100, "seeds": 1, "progress": False}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_request_scores_the_same_alone_and_every_parameter_learns(rng):
    network, requests = example_q_network(DRN, rng)
    alone = Requests(requests.state[1:2], requests.news[1:2])
    assert_allclose(network.forward(alone)[0], network.forward(requests)[0][1:2])
    network.loss_backward(1.0, network.loss(requests, PREDICT, SquaredError())[1])
    assert all(np.abs(p.dense_grad()).max() > 1e-9 for p in network.parameters().values())


def test_the_value_stream_never_changes_a_ranking(rng):
    network, requests = example_q_network(DRN, rng)
    before = network.forward(requests)[0]
    network.value.load_state_dict(perturbed(network.value.state_dict(), 1, rng))
    assert_allclose(np.ptp(network.forward(requests)[0] - before, axis=1), 0, atol=1e-12)


def test_the_minor_update(rng):
    weights = {"w": np.array([0.0, 2, -4])}
    explorer = perturbed(weights, 0.1, rng)
    assert explorer["w"][0] == 0
    assert 0 < np.abs(explorer["w"][1:] / [2, -4] - 1).max() <= 0.1
    assert_allclose(
        moved_toward(weights, explorer, 0.25)["w"], 0.75 * weights["w"] + 0.25 * explorer["w"]
    )
    assert_array_equal(moved_toward(weights, perturbed(weights, 0, rng), 0.05)["w"], weights["w"])


def test_lists_hold_distinct_candidates_and_each_ranking_gets_its_slots(rng):
    scores = np.tile(np.arange(8.0), (2000, 1))
    shown, theirs = interleave(scores, -scores, 3, rng)
    assert theirs.mean() == pytest.approx(0.5, abs=0.03)
    assert (shown[theirs] < 4).mean() > 0.95 < (shown[~theirs] >= 4).mean()
    explored = epsilon_greedy(scores, 0.2, rng)
    assert (explored < 5).mean() == pytest.approx(0.2, abs=0.03)
    assert all(len(set(row)) == 3 for row in [*shown, *explored])


def test_replay_keeps_the_latest(rng):
    replay = Replay(4)
    for start in (0, 3, 6):
        replay.add(n=np.arange(start, start + 3))
    assert set(replay.sample(99, rng)["n"]) == {5, 6, 7, 8}


def test_q_values_converge_to_the_exact_ones(rng):
    """Action 0 pays now and sends the user to the poorest state. Action 1 moves them up."""
    reward = np.array([[0.3, 0], [0.6, 0.2], [1.2, 1]], np.float32)
    following, exact = np.array([[0, 1], [0, 2], [0, 2]]), np.zeros((3, 2))
    for _ in range(200):
        exact = reward + 0.8 * exact.max(axis=1)[following]
    states, actions = np.indices((3, 2)).reshape(2, -1)
    state, news = np.eye(3, dtype=np.float32), np.tile(np.eye(2, dtype=np.float32), (6, 1, 1))
    past = {"state": state[states], "news": news, "shown": actions[:, None], "next_news": news}
    past |= {"reward": reward.reshape(-1, 1), "next_state": state[following.ravel()]}
    learner = DoubleDQN(DRN((3, 2), rng), gamma=0.8, learning_rate=0.005, refresh=25)
    for _ in range(2000):
        learner.step(past, rng)
    q, _ = learner.network.forward(Requests(state, news[:3]))
    assert_allclose(q, exact, atol=0.02)
    assert (q.argmax(axis=1) != reward.argmax(axis=1)).all()


def test_a_transition_ends_at_the_same_users_next_visit(rng):
    site, agent = NewsSite(World(users=2000), 0), DRNAgent(rng, beta=2, credit="article")
    first = site.next_visits()
    later = first._replace(tick=first.tick + 48, users=first.users[::-1])
    for visits in (first, later):
        shown = agent.choose(visits)
        agent.observe(visits, shown, np.ones(shown.shape, np.float32))
    stored = {name: array[: len(agent.replay)] for name, array in agent.replay.arrays.items()}
    assert_array_equal(stored["state"], first.state[::-1])
    assert_array_equal(stored["next_state"], later.state)
    assert_allclose(stored["reward"], 1 + 2 * 0.4973, atol=1e-3)


@pytest.mark.parametrize("lasting", [True, False])
def test_bait_harms_only_where_lists_have_lasting_effects(lasting):
    def mean_logit(sign):
        site, logits = NewsSite(World(lasting=lasting, users=200), 0), []
        for _ in range(300):
            site.respond(np.argsort(sign * site.next_visits().news[:, :, BAIT], axis=1)[:, :3])
            logits += [*site.logits.ravel()]
        return np.mean(logits)

    assert (mean_logit(1) - mean_logit(-1) > 0.5) if lasting else mean_logit(1) == mean_logit(-1)


def test_learners_beat_random():
    # Over four sites, the worst learner gets about 1.5 times random's clicks.
    result = simulate(lasting=False, gamma=0, **BRIEF | {"users": 600, "log_days": 4, "seeds": 4})
    clicks = result.to_frame()["clicks"]
    assert clicks["oracle"] > clicks.drop(["random", "oracle"]).min() > 1.25 * clicks["random"]


def test_a_seed_repeats_whichever_agents_run_beside_it():
    alone, beside = simulate("drn", **BRIEF), simulate("online", "drn", **BRIEF)
    assert alone.daily.equals(beside.daily.loc[["drn"]])


@pytest.mark.parametrize(
    ("names", "settings", "message"),
    [
        (["dnr"], {}, "Did you mean 'drn'"),
        (["drn"], {"gama": 0.5}, "Did you mean 'gamma'"),
        (["random"], {"gamma": 0.5}, "no such setting"),
        (["drn"], {"gamma": 1}, "less than 1"),
    ],
)
def test_mistakes_are_refused(names, settings, message):
    with pytest.raises(InputError, match=message):
        simulate(*names, **settings)


def test_the_command_saves_a_network_and_starts_from_it(run, tmp_path):
    brief = ["--seeds", 1, "--days", 1, "--set", "log_days=1", "--set", "users=1", "--json"]
    status, out, _ = run("simulate", "drn", *brief, "--set", "hidden=5,3", "--out", tmp_path / "q")
    assert (status, list(json.loads(out)["agents"])) == (0, ["drn"])
    assert (
        run("simulate", "drn", *brief, "--start", tmp_path / "q", "--out", tmp_path / "r")[0] == 0
    )
    assert load_network(tmp_path / "r").value.output.W.value.shape == (3, 1)
    with pytest.raises(InputError, match="simulate --start"):
        Recommender.load(tmp_path / "q")
    assert "simulate drn" in run("train", "drn")[2]
