"""What a reader's class may look like, and what it is told when it breaks the contract."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from recsys_scratch import InputError, Model, Recommender, check_model, compare
from recsys_scratch.models import LR
from recsys_scratch.models.fm import FM
from recsys_scratch.models.mf import MF
from recsys_scratch.nn import Buffer, Dropout, Embedding, FieldEmbedding, Head, Linear, Parameter
from recsys_scratch.nn.attention import softmax
from recsys_scratch.nn.embedding import embedding, embedding_backward
from recsys_scratch.nn.history import HistoryEmbedding
from recsys_scratch.nn.rows import Lookup
from tests.tables import dataset, shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")


def fit(model, task="click", timed=False, **settings):
    return Recommender(model, **settings).fit(dataset(task, timed=timed), progress=False)


def reloaded(model, folder):
    model.save(folder / "model")
    return Recommender.load(folder / "model", model=type(model.model))


def network(hold=lambda layer: layer, find=lambda holder: holder, factor=1, base=Model):
    class Network(base):
        def __init__(self, layout, rng, size=16, widths=(256, 128), scale=None):
            self.shape = (-1, layout.n_fields, size)
            self.factors = FieldEmbedding(layout, size, rng)
            self.holder = hold(Head(layout.n_fields * size, widths, rng))

        def forward(self, batch, mode):
            e, factors = self.factors.forward(batch)
            z, head = find(self.holder).forward(e.reshape(len(e), -1), mode)
            return z, (factors, head)

        def backward(self, dz, cache):
            de = find(self.holder).backward(factor * dz, cache[1]) / factor
            self.factors.backward(de.reshape(self.shape), cache[0])

    return Network


@pytest.mark.parametrize(
    ("hold", "find"),
    [
        (lambda layer: (layer,), lambda holder: holder[0]),
        (lambda layer: {"deep": [layer]}, lambda holder: holder["deep"][0]),
        (lambda layer: SimpleNamespace(deep=layer), lambda holder: holder.deep),
    ],
)
def test_a_layer_is_found_trained_and_checked_wherever_it_is_kept(hold, find):
    check_model(network(hold, find)).require()
    assert check_model(network(hold, find, factor=-7)).kind == "factor"
    model = fit(network(hold, find), epochs=1, widths=(3,))
    assert find(model.model.holder).mlp.layers[0].linear.b.value.any()


def test_a_class_need_not_inherit(tmp_path):
    plain = network(base=object)
    check_model(plain).require()
    model = fit(plain, epochs=1, size=2)
    model.save(tmp_path / "model")
    assert Recommender.load(tmp_path / "model", model=plain).settings == model.settings


def test_settings_without_annotations_are_read_like_their_defaults(tmp_path):
    model = fit(network(), epochs=1, size="3", widths="5", scale="0.5")
    for settings in (model.settings, reloaded(model, tmp_path).settings):
        assert (settings["size"], settings["widths"], settings["scale"]) == (3, (5,), 0.5)
    with pytest.raises(InputError, match="size=big won't do"):
        Recommender(network(), size="big")


class OwnL2(LR):
    def __init__(self, layout, rng, l2=0.5): ...


class OwnBatchSize(LR):
    def __init__(self, layout, rng, batch_size=7): ...


class NoDefault(LR):
    def __init__(self, layout, rng, size): ...


class NoMode(LR):
    def forward(self, batch): ...


class NoForward(Model): ...


class Column(LR):
    def forward(self, batch, mode):
        z, cache = super().forward(batch)
        return z[:, None], cache


class PlainArrays(LR):
    def __init__(self, layout, rng):
        self.w = np.zeros(layout.n_rows)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (OwnL2, "keyword l2 clashes"),
        (OwnBatchSize, "keyword batch_size clashes"),
        (NoDefault, "a default for each other keyword"),
        (NoMode, r"forward should take \(self, batch, mode\)"),
        (NoForward, "needs a method called forward"),
        (Column, "one logit for each row"),
        (PlainArrays, "in a Parameter"),
        (network(lambda layer: {layer}, min), "A set has no order"),
        (object(), "name or its class"),
        ("mine.py:Mine", "import the class"),
        (type("Shared", (LR,), {"R": [Parameter(1)]}), "would share R.0"),
        (type("Typo", (LR,), {"inputs": "id"}), "Did you mean 'ids'"),
        (type("Typo", (LR,), {"sampling": "inbatch"}), "Did you mean 'in_batch'"),
        (type("Typo", (LR,), {"tasks": {"click": {"learningrate": 1}}}), "mean 'learning_rate'"),
        (type("Typo", (LR,), {"tasks": ["click"]}), "should be a dict"),
        (
            type("Uncached", (LR,), {"forward": lambda self, batch, mode: batch.ids[:, 0]}),
            "two things",
        ),
        (
            type("Unsummed", (LR,), {"backward": lambda self, dz, _: self.bias.add_grad(dz)}),
            "got a gradient of shape",
        ),
    ],
)
def test_a_broken_contract_is_named(model, message):
    with pytest.raises(InputError, match=message):
        fit(model)


def test_a_subclass_with_another_forward_pass_recommends_by_it():
    class Contrary(MF):
        def forward(self, batch, mode):
            z, cache = super().forward(batch)
            return -z, cache

        def backward(self, dz, cache):
            super().backward(-dz, cache)

    model = fit(Contrary, epochs=1)
    top = model.recommend(3)
    assert_allclose(top["score"], model.predict(top.assign(user=3)), atol=1e-6)


def test_a_file_opens_with_its_own_class_only(tmp_path):
    namesake = type("fm", (FM,), {})
    fit(namesake, epochs=1).save(tmp_path / "own")
    fit("fm", epochs=1).save(tmp_path / "ours")
    for file, model in [("own", None), ("own", FM), ("own", network()), ("ours", namesake)]:
        with pytest.raises(InputError, match="class"):
            Recommender.load(tmp_path / file, model=model)
    with pytest.raises(InputError, match="Two of the models are called fm"):
        compare(["fm", namesake], dataset())


def test_what_a_file_would_lose_is_refused_and_what_the_seed_gives_is_not(tmp_path):
    class Shifted(LR):
        def __init__(self, layout, rng, link=np.tanh):
            super().__init__(layout, rng)
            self.shift = link(rng.normal())

        def forward(self, batch, mode):
            z, cache = super().forward(batch)
            return z + self.shift, cache

    class Forgetful(Shifted):
        def prepare(self, train):
            self.shift = train.labels.mean()

    model = fit(Shifted, epochs=1, seed=3)
    assert_allclose(reloaded(model, tmp_path).predict(shop(9)), model.predict(shop(9)), atol=1e-6)
    with pytest.raises(InputError, match="Parameter or a Buffer"):
        fit(Forgetful, epochs=1).save(tmp_path / "other")
    with pytest.raises(InputError, match="must be a number"):
        fit(Shifted, epochs=1, link=np.sin).save(tmp_path / "other")
    assert not (tmp_path / "other").exists()


class ItemMeans(Model):
    """Closed form: each item's shrunken mean label."""

    inputs, sampling = "ids", None

    def __init__(self, layout, rng, l2=5.0):
        self.l2, self.n_rows, self.means = l2, layout.n_rows, Buffer([])

    def prepare(self, train):
        items = train.ids[:, 1]
        counts = np.bincount(items, minlength=self.n_rows)
        self.means.value = np.bincount(items, train.labels, self.n_rows) / (counts + self.l2)

    def forward(self, batch, mode):
        return self.means.value[batch.ids[:, 1]], None


def test_a_closed_form_has_no_loop_and_none_of_its_settings(tmp_path):
    model = fit(ItemMeans, "rating", l2=2)
    report = model.evaluate(baselines=True)
    assert report["rmse"] < report.baselines["mean"]["rmse"]
    assert len(model.history) == 1 and "epochs" not in model.settings
    assert_allclose(reloaded(model, tmp_path).predict(shop(9)), model.predict(shop(9)), atol=1e-6)
    result = compare([ItemMeans, "mf"], dataset("ranking"), seeds=1, progress=False, epochs=1)
    assert result.to_frame().loc["ItemMeans", "hr@10"] > 0
    for setting in ("epochs", "negatives"):
        with pytest.raises(InputError, match=setting):
            fit(ItemMeans, "ranking", **{setting: 2})
    with pytest.raises(InputError, match="closed form"):
        check_model(ItemMeans)


class InBatch(Model):
    """A softmax over the batch's items."""

    inputs, sampling, tasks = "ids", "in_batch", {"ranking": {"learning_rate": 0.05}}

    def __init__(self, layout, rng):
        self.factors = Embedding(layout, 3, rng, std=0.1)

    def forward(self, batch, mode):
        e, cache = self.factors.forward(batch)
        return np.vecdot(e[:, 0], e[:, 1]), (e, cache)

    def backward(self, dz, cache):
        self.factors.backward(dz[:, None, None] * cache[0][:, ::-1], cache[1])

    def loss(self, batch, mode, criterion):
        self.labels_seen = {*batch.labels}
        e, cache = self.factors.forward(batch)
        p, _ = softmax(e[:, 0] @ e[:, 1].T)
        return -np.log(p.diagonal()).mean(), (e, p, cache)

    def loss_backward(self, dloss, cache):
        e, p, cache = cache
        ds = dloss * (p - np.eye(len(p))) / len(p)
        self.factors.backward(np.stack([ds @ e[:, 1], ds.T @ e[:, 0]], axis=1), cache)


def test_an_in_batch_model_owns_its_loss_and_gets_no_sampled_negatives():
    check_model(InBatch).require()
    model = fit(InBatch, "ranking", epochs=10, patience=None)
    assert model.model.labels_seen == {1}
    assert model.history.epochs[-1]["loss"] < model.history.epochs[0]["loss"]


class Positions(Model):
    """It reads histories, and has a table of positions, which is just a Parameter."""

    inputs, sampling, tasks = "history", "next_item", {"click": {"history": 4, "l2": 0.1}}

    def __init__(self, layout, rng):
        self.embedding = HistoryEmbedding(FieldEmbedding(layout, 2, rng), layout)
        self.positions = Parameter(np.ones((layout.history, self.embedding.item_width)))

    def forward(self, batch, mode):
        assert batch.history.negatives is not None or not mode.training
        (x, q, e), cache = self.embedding.forward(batch)
        packed = batch.history.packed
        p, positions = embedding(self.positions.value, Lookup(packed.times))
        v = packed.sum(p * e)
        return np.vecdot(v, q), (x, q, e, p, v, packed, cache, positions)

    def backward(self, dz, cache):
        x, q, e, p, v, packed, cache, positions = cache
        dv = (dz[:, None] * q)[packed.rows]
        self.positions.add_grad(embedding_backward(dv * e, positions))
        self.embedding.backward((0 * x, dz[:, None] * v, dv * p), cache)


def test_a_next_item_model_gets_histories_and_negatives():
    check_model(Positions).require()
    assert (fit(Positions, timed=True, epochs=2).model.positions.value != 1).any()


def test_the_loss_and_the_checker_take_several_labels():
    class TwoLabels(Model):
        def __init__(self, layout, rng):
            self.factors = FieldEmbedding(layout, 1, rng)
            self.output = Linear(layout.n_fields, 2, rng)

        def forward(self, batch, mode):
            e, factors = self.factors.forward(batch)
            z, output = self.output.forward(e[:, :, 0])
            return z, (factors, output)

        def backward(self, dz, cache):
            self.factors.backward(self.output.backward(dz, cache[1])[:, :, None], cache[0])

    assert "TwoLabels.loss_backward" in [check.name for check in check_model(TwoLabels).checks]
    check_model(TwoLabels).require()


def test_a_class_that_was_edited_after_saving_is_refused(tmp_path):
    def doubled(self, batch, mode):
        return 2 * LR.forward(self, batch)[0], None

    fit(type("Mine", (LR,), {}), epochs=1).save(tmp_path / "model")
    with pytest.raises(InputError, match="has its code changed"):
        Recommender.load(tmp_path / "model", model=type("Mine", (LR,), {"forward": doubled}))


def test_a_pairwise_model_ranks_by_bpr():
    pairwise = type("Pairwise", (MF,), {"sampling": "pairwise"})
    assert fit(pairwise, "ranking", epochs=1).settings["loss"] == "bpr"


def test_the_checker_finds_scores_that_depend_on_how_they_are_asked_for():
    class Centred(LR):
        def forward(self, batch, mode):
            z, cache = super().forward(batch)
            return z - z.mean(), cache

    class Negated(MF):
        def item_scorer(self, items):
            return lambda batch: -MF.item_scorer(self, items)(batch)

    names = [check_model(model).failure.name for model in (Centred, Negated, Column)]
    assert names == ["Centred.forward", "Negated.item_scorer", "Column.forward"]


def heads(forget_dropout):
    class Heads(Model):
        def __init__(self, layout, rng, size=24, n_heads=3, dropout=0.0):
            self.shape = (layout.n_fields, n_heads, size // n_heads)
            self.factors, self.dropout = FieldEmbedding(layout, size, rng), Dropout(dropout)
            self.value, self.scale = Linear(size, size, rng), Parameter(1.0)

        def forward(self, batch, mode):
            e, factors = self.factors.forward(batch)
            v, value = self.value.forward(e)  # on three axes
            v, dropout = self.dropout.forward(v, mode)
            total = v.reshape(len(v), *self.shape).sum(axis=(1, 2, 3))
            return self.scale.value * total, (factors, value, dropout, v, total)

        def backward(self, dz, cache):
            factors, value, dropout, v, total = cache
            self.scale.add_grad(dz @ total)
            dv = self.scale.value * dz[:, None, None] * np.ones_like(v)
            dv = dv if forget_dropout else self.dropout.backward(dv, dropout)
            self.factors.backward(self.value.backward(dv, value), factors)

    return Heads


def test_the_checker_keeps_a_width_divisible_and_switches_dropout_on():
    check_model(heads(forget_dropout=False)).require()
    assert check_model(heads(forget_dropout=True)).failure.name == "Heads.backward"
    assert fit(heads(False), epochs=1).model.scale.value != 1


@pytest.mark.parametrize(
    ("settings", "message"), [({"dropout": 1.5}, "below 1"), ({"size": 0}, "1 or more")]
)
def test_the_layers_refuse_nonsense(settings, message):
    with pytest.raises(InputError, match=message):
        fit(heads(False), **settings)
