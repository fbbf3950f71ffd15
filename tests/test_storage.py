import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recsys_scratch import InputError, Recommender
from recsys_scratch.models import MODELS
from recsys_scratch.models.drn import Requests
from recsys_scratch.simulation.saving import load_network, save_network
from tests.tables import dataset, fit

SAVED = Path(__file__).parent / "saved"
EXPECTED = json.loads((SAVED / "expected.json").read_text())


@pytest.fixture
def path(tmp_path):
    fit("fm").save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def header_of(path):
    with np.load(path) as arrays:
        return json.loads(arrays["header"].tobytes())


def rewrite(path, **changes):
    arrays = dict(np.load(path))
    header = header_of(path) | changes
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


def test_everything_comes_back(tmp_path):
    model = fit("deepfm", batch_norm=True, hidden=(4, 3), patience=None)
    model.save(tmp_path / "model")
    loaded = Recommender.load(tmp_path / "model")
    assert loaded.settings == model.settings
    assert loaded.encoder == model.encoder
    assert loaded.history == model.history
    assert loaded.recommend(3).equals(model.recommend(3))


def test_the_saved_files_are_the_format_1_originals():
    """Files that are written afresh prove nothing about the ones that users hold."""
    paths = [SAVED / f"{name}.npz" for name in sorted(EXPECTED)]
    assert set(paths) == set(SAVED.glob("*.npz"))
    assert {*MODELS, "drn"} - EXPECTED.keys() == {"als", "ease"}  # which format 1 lacked
    assert {header_of(path)["version"] for path in paths} == {1}
    digest = hashlib.sha256(json.dumps(EXPECTED, sort_keys=True).encode())
    for path in paths:
        digest.update(path.read_bytes())
    assert digest.hexdigest() == "b08ad8e3e8cbd6920743710f00d9cd2e80ba8f19f5718326705dd36d9e52e06a"


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - {"drn"}))
def test_a_format_1_model_gives_its_scores_and_keeps_them_in_format_2(name, tmp_path):
    original = Recommender.load(SAVED / f"{name}.npz")
    original.save(tmp_path / "again.npz")
    assert header_of(tmp_path / "again.npz")["version"] == 2
    again = Recommender.load(tmp_path / "again.npz")
    for model in (original, again):
        scores = model.predict(SAVED / "rows.csv")
        np.testing.assert_allclose(scores, EXPECTED[name]["scores"], atol=1e-5)
        assert model.recommend(3, k=3)["item"].tolist() == EXPECTED[name]["top"]
    np.testing.assert_equal(again.model.state_dict(), original.model.state_dict())


def test_a_format_1_network_gives_its_values_and_keeps_them_in_format_2(tmp_path):
    original = load_network(SAVED / "drn.npz")
    save_network(original, tmp_path / "again.npz")
    assert header_of(tmp_path / "again.npz")["version"] == 2
    for network in (original, load_network(tmp_path / "again.npz")):
        q, _ = network.forward(Requests(np.ones((1, 22)), np.eye(12)[None]))
        np.testing.assert_allclose(q[0], EXPECTED["drn"], atol=1e-5)


@pytest.mark.parametrize("split", [{}, {"split": "random"}])
def test_a_format_1_first_stage_that_names_no_split_had_the_default(path, split):
    rewrite(path, version=1, settings=header_of(path)["settings"] | {"split": None})
    assert Recommender.load(path).settings["split"] is None
    model = Recommender("fnn", epochs=1, **split).fit(dataset(), start=path, progress=False)
    assert model.history.first_stages == [Recommender.load(path).history]
    with pytest.raises(InputError, match="other rows"):
        Recommender("fnn", split_seed=1, **split).fit(dataset(), start=path, progress=False)


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(InputError, match="No space"):
        fit("lr").save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_saving_replaces_a_model_and_nothing_else(path):
    fit("lr").save(path)
    assert Recommender.load(path).name == "lr"
    path.write_text("user,item\n")
    with pytest.raises(InputError, match="won't be replaced"):
        fit("lr").save(path)


def test_damaged_and_foreign_files(path):
    whole = path.read_bytes()
    for content in (b"", b"text", whole[: len(whole) // 2], whole[:200] + b"?" * 50 + whole[250:]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="isn't a saved model"):
            Recommender.load(path)


def test_a_flipped_byte_is_refused_or_changes_nothing(path):
    model = fit("din")
    model.save(path)
    whole, expected, n_refused = path.read_bytes(), model.recommend(3), 0
    directory = whole.index(b"PK\x01\x02")  # where no checksum reaches
    for place in [*range(0, directory, directory // 50), *range(directory, len(whole), 7)]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            assert Recommender.load(path).recommend(3).equals(expected)
        except InputError:
            n_refused += 1
    assert n_refused > 100


@pytest.mark.parametrize("part", ["items", "users", "titles"])
def test_a_header_that_has_lost_a_name(path, part):
    names = header_of(path)["names"]
    rewrite(path, names=names | {part: names[part][1:]})
    with pytest.raises(InputError, match="damaged"):
        Recommender.load(path)


def test_saving_keeps_the_older_files_permissions(path):
    path.chmod(0o600)
    before = path.stat().st_mode
    fit("lr").save(path)
    assert path.stat().st_mode == before


def test_a_newer_file(path):
    rewrite(path, version=99, encoder="something new")
    with pytest.raises(InputError, match="newer"):
        Recommender.load(path)


def test_loading_never_unpickles(path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (path.parent / "sprung",)

    np.savez(path, header=np.array([Trap()], dtype=object))
    with pytest.raises(InputError):
        Recommender.load(path)
    assert not (path.parent / "sprung").exists()


@settings(max_examples=12)
@given(
    st.lists(st.text(min_size=1).filter(str.strip), min_size=2, max_size=5), st.floats(-1e9, 1e9)
)
def test_any_ids_and_numbers_survive_saving(tmp_path_factory, ids, number):
    places = np.arange(30)
    frame = pd.DataFrame(
        {"user": places % 7, "item": [ids[n % len(ids)] for n in places]}, dtype=object
    )
    frame = frame.assign(x=number * places, y=places % 2)
    model = Recommender("fm", epochs=1)
    model.fit(frame, label="y", user="user", item="item", numeric="x", progress=False)
    model.save(path := tmp_path_factory.mktemp("saved") / "m")
    loaded = Recommender.load(path)
    np.testing.assert_array_equal(loaded.predict(frame), model.predict(frame))
    assert loaded.embeddings().equals(model.embeddings())
