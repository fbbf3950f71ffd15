"""Starting a model from a first stage, or from vectors that the user brings."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch import DataWarning, InputError, Recommender
from tests.tables import dataset, fit, shop

STILL = {"epochs": 1, "learning_rate": 1e-12}  # so that the weights stay where they started
ITEMS = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 5)))


def started(name, settings=STILL, frame=None, **start):
    return Recommender(name, **settings).fit(dataset(frame=frame), progress=False, **start)


def item_vectors(model):
    table = pd.DataFrame(model.model.factors.table.value, model.encoder.row_names())
    return table.loc["item"].drop("(unknown)").rename(int)


def test_one_fit_equals_two_stages_and_leaves_the_fm_alone(tmp_path):
    settings = {"epochs": 2, "batch_size": 64, "embedding_dim": 5, "seed": 3}
    machine = fit("fm", **settings)
    machine.save(tmp_path / "fm.npz")
    before, whole = machine.model.state_dict(), fit("fnn", **settings)
    del settings["embedding_dim"]  # the start supplies it
    for start in (machine, tmp_path / "fm.npz"):
        staged = started("fnn", settings, start=start)
        assert_array_equal(staged.predict(shop()), whole.predict(shop()))
        assert staged.history.first_stages == [machine.history]
    np.testing.assert_equal(machine.model.state_dict(), before)
    assert (staged.model.factors.table.value != before["factors.table"]).any()
    assert fit("fnn", pretrain=False).history.first_stages == []


def test_afm_starts_with_its_fms_scores():
    frame = shop().assign(tags="a")  # AFM has no pairs within a list
    machine = fit("fm", frame=frame, learning_rate=0.03)
    model = started("afm", frame=frame, start=machine)
    assert_allclose(model.predict(frame), machine.predict(frame), atol=1e-5)
    assert model.settings["pretrain"]


def test_neumf_starts_as_the_weighted_sum_of_its_stages():
    gmf, mlp = (
        fit("neural_cf", "ranking", interaction=kind, learning_rate=0.03) for kind in ("gmf", "mlp")
    )
    model = Recommender("neural_cf", alpha=0.25, **STILL)
    model.fit(dataset("ranking"), start=[mlp, gmf], progress=False)
    rows = model.split.train
    assert_allclose(
        model.predict(rows), 0.25 * gmf.predict(rows) + 0.75 * mlp.predict(rows), atol=1e-5
    )
    with pytest.raises(InputError, match="interaction=gmf and a neural_cf with interaction=mlp"):
        model.fit(dataset("ranking"), start=gmf, progress=False)


def test_neumf_pretrains_both_stages_in_one_fit():
    stages = [fit("neural_cf", hidden=(4,), interaction="mlp"), fit("neural_cf", interaction="gmf")]
    staged = started("neural_cf", {"epochs": 2, "batch_size": 64}, start=stages)
    whole = fit("neural_cf", hidden=(4,), pretrain=True)
    assert_array_equal(staged.predict(shop()), whole.predict(shop()))


@pytest.mark.parametrize(
    ("first", "second"), [({"split": "random"}, {}), ({}, {"split": "random"})]
)
def test_naming_the_default_split_is_the_same_split(first, second):
    machine = fit("fm", **first)
    assert started("fnn", STILL | second, start=machine).history.first_stages == [machine.history]


@pytest.mark.parametrize(("first", "second"), [({"split": "random"}, {}), ({}, {"split": "last"})])
def test_a_start_from_another_split_is_refused(first, second):
    data = dataset(timed=True)  # whose default is by time
    machine = Recommender("fm", **STILL, **first).fit(data, progress=False)
    with pytest.raises(InputError, match="other rows"):
        Recommender("fnn", **STILL, **second).fit(data, start=machine, progress=False)


@pytest.mark.parametrize("other", [{"split": "last"}, {"split_seed": 1}])
def test_another_split_is_refused_where_nothing_else_gives_it_away(other):
    machine = fit("fm")
    machine.fitted.settings.update(other)  # its vocabularies and targets still match
    with pytest.raises(InputError, match="other rows"):
        started("fnn", start=machine)


@pytest.mark.parametrize(
    ("name", "settings", "first", "message"),
    [
        ("fnn", {"split_seed": 1}, "fm", "other rows"),
        ("fnn", {"embedding_dim": 3}, "fm", "embedding_dim is 3.*fm has 16"),
        ("fnn", {"pretrain": False}, "fm", "rules out"),
        ("fnn", {}, "lr", "trained fm, not from lr"),
        ("nfm", {}, "fm", "doesn't start from"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(name, settings, first, message):
    with pytest.raises(InputError, match=message):
        started(name, settings, start=fit(first))


def test_vectors_go_to_their_values_from_a_frame_a_dict_and_files(tmp_path):
    shuffled = ITEMS.sample(frac=1, random_state=0)
    table = shuffled.rename(columns="d{}".format).assign(item=shuffled.index, empty=None)
    table.to_csv(tmp_path / "items.csv", index=False)
    lines = shuffled.to_csv(sep=" ", header=False, lineterminator="\n").replace("\n", " \n")
    (tmp_path / "items.vec").write_text(f"40 5\n{lines}")
    as_dict = {str(item): list(row) for item, row in shuffled.iterrows()}
    for given in (shuffled, as_dict, tmp_path / "items.csv", str(tmp_path / "items.vec")):
        learned = item_vectors(started("deepfm", vectors={" Item": given}))
        assert_allclose(learned, ITEMS.loc[learned.index], atol=1e-6)


def test_deep_crossings_relu_cuts_nothing_off_them_and_training_moves_them():
    model = started("deep_crossing", vectors={"item": ITEMS})
    assert (item_vectors(model) + model.model.field_bias.value[1] > 0).all(axis=None)
    trained = item_vectors(started("deep_crossing", {"epochs": 1}, vectors={"item": ITEMS}))
    assert 1e-4 < np.abs(trained - item_vectors(model)).max(axis=None) < 0.1


def test_values_without_a_vector_are_counted():
    with pytest.warns(DataWarning, match="3 of 5 values of 'tags'"):
        started("fm", vectors={"tags": {"a": [1, 2], "b": [3, 4], "z": [5, 6]}})


@pytest.mark.parametrize(
    ("name", "vectors", "message"),
    [
        ("lr", {"item": ITEMS}, "no embeddings"),
        ("fm", {"itme": ITEMS}, "Did you mean 'item'"),
        ("fm", {"price": ITEMS}, "is a number"),
        ("fm", {"tags": ITEMS}, "No value of 'tags'"),
        ("fm", {"item": ITEMS, "user": ITEMS[[0]]}, "length 5"),
        ("fm", {"item": {1: [1, 2], 2: [3]}}, "row 2 is empty"),
        ("fm", {"item": {1: [1], "1": [2]}}, "two vectors for '1'"),
        ("fm", {"item": {}}, "no numbers"),
        ("fm", {"item": ITEMS.to_numpy()}, "a DataFrame, a dict or a file"),
    ],
)
def test_vectors_that_do_not_fit_are_refused(name, vectors, message):
    with pytest.raises(InputError, match=message):
        started(name, vectors=vectors)


def test_a_vector_file_without_its_counts_loses_no_row(tmp_path):
    ITEMS.to_csv(tmp_path / "items.txt", sep=" ", header=False)
    with pytest.raises(InputError, match="first line"):
        started("fm", vectors={"item": tmp_path / "items.txt"})
