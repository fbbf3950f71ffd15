"""The identities of DIN and DIEN, and what padding and empty histories must not change."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch.models.dien import AGRUCell, AIGRUCell, AUGRUCell, BilinearAttention, Evolution
from recsys_scratch.models.din import ActivationUnit, SoftmaxUnit, pair_linear, pair_linear_example
from recsys_scratch.nn.batch import Batch, TrainingSet, UserHistory
from recsys_scratch.nn.dice import Dice, dice
from recsys_scratch.nn.losses import LogLoss
from recsys_scratch.nn.parameter import PREDICT, Mode
from recsys_scratch.nn.penalty import Penalties
from recsys_scratch.nn.recurrent import RNN, GRUCell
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


def test_pair_linear_is_a_dense_layer_on_the_four_parts():
    e, q, W, b, packed = pair_linear_example(np.random.default_rng(0)).values()
    wide = np.hstack([e, q[packed.rows], e - q[packed.rows], e * q[packed.rows]])
    assert_allclose(pair_linear(e, q, W, b, packed=packed)[0], wide @ np.vstack(W) + b)


@pytest.mark.parametrize(("unit_type", "growth"), [(ActivationUnit, 2), (SoftmaxUnit, 1)])
def test_din_ignores_order_and_without_a_softmax_counts_repeats(unit_type, growth):
    unit = fresh(unit_type, 3, (5,), activation=Dice)

    def pooled(e):
        return unit.forward(e, Q, PackedSequence([len(e)]), PREDICT)[0] @ e

    assert_allclose(pooled(E[::-1]), pooled(E))
    assert_allclose(pooled(np.vstack([E, E])), growth * pooled(E))


def test_dice_is_the_identity_at_alpha_1_and_prelu_at_variance_0():
    assert_allclose(dice(E, np.ones(3))[0], E)
    layer = Dice(3).astype(float)
    layer.variance.value[...], layer.alpha.value[...] = 0, 0.25
    assert_allclose(layer.forward(E, PREDICT)[0], np.where(E > 0, E, E / 4))


def test_an_epoch_of_single_rows_pays_plain_l2():
    model, (batch, _) = build("din", l2_aware=2)
    items, events, packed, _ = batch.history
    singles = []
    for row in range(len(batch)):
        own = Lookup(events[packed.rows == row])
        past = UserHistory(
            Batch(items.ids[own.rows]), own.positions, PackedSequence([own.ids.size])
        )
        singles.append(Batch(batch.ids[row : row + 1], history=past))
    model.embedding.examples_with[...] = 0
    model.embedding.prepare(TrainingSet(batch.ids, batch.labels, 0, lambda: singles))
    paid = sum(Penalties([model.embedding]).forward(single)[0] for single in singles)
    assert paid == pytest.approx(np.square(model.factors.table.value[np.unique(batch.ids)]).sum())


def test_attention_of_1_is_a_plain_gru_and_of_0_keeps_the_state():
    gru, augru, agru, aigru = (fresh(cell, 3) for cell in (GRUCell, AUGRUCell, AGRUCell, AIGRUCell))

    def states(cell, *attention):
        return RNN(cell).forward(FOUR, E, *attention)[0]

    assert_allclose(states(augru, np.ones(4)), states(gru))
    a = np.array([0.7, 0, 0.2, 0])
    for cell in (augru, agru):
        assert_array_equal(states(cell, a)[[1, 3]], states(cell, a)[[0, 2]])
    assert not np.allclose(*states(aigru, a)[:2])
    augru.gates.b.value[0] = 50  # u = 1
    assert_allclose(states(augru, a), states(agru, a))


def test_dien_minds_the_order():
    attention, evolution = BilinearAttention(3).astype(float), Evolution(fresh(AUGRUCell, 3))

    def evolved(h):
        return evolution.forward(h, attention.forward(h, Q, FOUR)[0], FOUR)[0]

    assert not np.allclose(evolved(E), evolved(E[::-1]))


@pytest.mark.parametrize(("name", "changed"), SEQUENTIAL)
@pytest.mark.parametrize("lengths", [[0] * 6, [0, 0, 1, 0, 0, 0], [1] * 6])
def test_short_histories_give_finite_values_and_no_auxiliary_loss(name, changed, lengths):
    model, (batch, _) = build(name, l2_aware=0, **changed)
    events, negatives = np.arange(2 * sum(lengths)).reshape(2, -1) % 6
    batch.history = UserHistory(batch.history.items, events, PackedSequence(lengths), negatives)
    y, mode = batch.labels, Mode(np.random.default_rng(0))
    loss, cache = model.loss(batch, mode, LogLoss())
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
