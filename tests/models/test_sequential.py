"""The identities of DIN and DIEN, and what padding and empty histories must not change."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch.models.dien import GRU, Evolve
from recsys_scratch.models.din import ActivationUnit, Dice, compare, compare_example, dice
from recsys_scratch.models.history_model import AwarePenalty
from recsys_scratch.nn.batch import Batch, Sequences
from recsys_scratch.nn.losses import LogLoss
from recsys_scratch.nn.parameter import PREDICT, Mode
from recsys_scratch.nn.rows import Lookup
from recsys_scratch.nn.sequences import PackedSequence
from tests.models.examples import CASES, build
from tests.tables import fit, shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
SEQUENTIAL = [case for case in CASES if case[0] in ("din", "dien")]
E, Q = np.split(np.random.default_rng(0).normal(size=(5, 3)), [4])
FOUR = PackedSequence([4])


def fresh(layer, *arguments, **settings):
    return layer(*arguments, rng=np.random.default_rng(1), **settings).astype(float)


def test_compare_is_a_dense_layer_on_the_four_parts():
    e, q, W, b, rows = compare_example(np.random.default_rng(0)).values()
    wide = np.hstack([e, q[rows], e - q[rows], e * q[rows]])
    assert_allclose(compare(e, q, W, b, rows=rows)[0], wide @ np.vstack(W) + b)


@pytest.mark.parametrize(("softmax", "growth"), [(False, 2), (True, 1)])
def test_din_ignores_order_and_without_a_softmax_counts_repeats(softmax, growth):
    unit = fresh(ActivationUnit, 3, (5,), activation="dice", softmax=softmax)
    v = unit.forward(E, Q, FOUR, PREDICT)[0]
    assert_allclose(unit.forward(E[::-1], Q, FOUR, PREDICT)[0], v)
    assert_allclose(unit.forward(np.vstack([E, E]), Q, PackedSequence([8]), PREDICT)[0], growth * v)


def test_dice_is_the_identity_at_alpha_1_and_prelu_at_variance_0():
    assert_allclose(dice(E, np.ones(3))[0], E)
    layer = Dice(3).astype(float)
    layer.variance.value[...], layer.alpha.value[...] = 0, 0.25
    assert_allclose(layer.forward(E, PREDICT)[0], np.where(E > 0, E, E / 4))


def test_an_epoch_of_single_rows_pays_plain_l2():
    model, (batch, _) = build("din")
    items, events, steps = batch.sequences
    singles = []
    for row in range(len(batch)):
        own = Lookup(events.ids[steps.rows == row])
        singles.append(Batch(batch.ids[row : row + 1]))
        past = Batch(items.ids[own.rows])
        singles[-1].sequences = Sequences(past, Lookup(own.positions), PackedSequence([own.ids.size]))
    model.examples_with[...] = 0
    model.survey(singles)
    penalty = AwarePenalty(l2_aware=2, examples_with=model.examples_with)
    paid = sum(penalty.forward(model.tables, single)[0] for single in singles)
    assert paid == pytest.approx(np.square(model.factors.table.value[np.unique(batch.ids)]).sum())


def test_attention_of_1_is_a_plain_gru_and_of_0_keeps_the_state():
    augru, agru = fresh(GRU, 3), fresh(GRU, 3, update_gate=False)
    assert_allclose(augru.forward(E, FOUR, np.ones(4))[0], augru.forward(E, FOUR)[0])
    a = np.array([0.7, 0, 0.2, 0])
    for gru in (augru, agru):
        states, _ = gru.forward(E, FOUR, a)
        assert_array_equal(states[[1, 3]], states[[0, 2]])
    states, _ = augru.forward(a[:, None] * E, FOUR)  # AIGRU
    assert not np.allclose(states[1], states[0])
    augru.b.value[0] = 50  # u = 1
    assert_allclose(augru.forward(E, FOUR, a)[0], agru.forward(E, FOUR, a)[0])


def test_dien_minds_the_order():
    evolve = fresh(Evolve, 3, kind="augru")
    assert not np.allclose(evolve.forward(E, Q, FOUR)[0], evolve.forward(E[::-1], Q, FOUR)[0])


@pytest.mark.parametrize(("name", "changed"), SEQUENTIAL)
@pytest.mark.parametrize("lengths", [[0] * 6, [0, 0, 1, 0, 0, 0], [1] * 6])
def test_short_histories_give_finite_values_and_no_auxiliary_loss(name, changed, lengths):
    model, (batch, _) = build(name, l2_aware=0, **changed)
    events = Lookup(np.arange(sum(lengths) * (1 + model.needs_decoys)) % 6)
    batch.sequences = Sequences(batch.sequences.items, events, PackedSequence(lengths))
    y, mode = np.arange(6) % 2.0, Mode(np.random.default_rng(0))
    loss, cache = model.loss(batch, mode, LogLoss(), y=y)
    model.loss_backward(1.0, cache)
    assert loss == pytest.approx(LogLoss().forward(model.forward(batch, mode)[0], y=y)[0])
    arrays = [*model.state_dict().values(), *(p.dense_grad() for p in model.parameters().values())]
    assert all(np.isfinite(array).all() for array in arrays)


@pytest.mark.parametrize("name", ["din", "dien"])
def test_room_for_3_events_or_for_50_trains_the_same_weights(name):
    frame = shop().groupby("user").head(4)
    short, long = (fit(name, frame=frame, history=n).model.state_dict() for n in (3, 50))
    np.testing.assert_equal(short, long)
    unseen = fit(name, frame=frame.assign(time=0), split="random")  # every history is empty
    assert np.isfinite(unseen.predict(frame)).all()


@pytest.mark.parametrize(("name", "settings"), [("din", {"pooling": "softmax"}), ("dien", {})])
def test_attention_is_listed_by_row_and_event(name, settings):
    model, rows = fit(name, history=4, **settings), shop()[-5:]
    weights = model.attention(rows)
    assert_allclose(weights.groupby(level=0)["weight"].sum(), 1, atol=1e-5)
    alone = model.attention(rows[2:3])
    assert_allclose(alone["weight"], weights.loc[[rows.index[2]], "weight"], atol=1e-5)
    earlier = shop().query("user == {user} and time < {time} and click == 1".format(**rows.iloc[2]))
    assert set(alone["item"]) <= set(earlier["item"])
