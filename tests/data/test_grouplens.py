"""The loaders, on made-up files in GroupLens's layouts, served on loopback."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from recsys_scratch import InputError, load_dataset
from recsys_scratch.data.io import grouplens

FILES = {
    "ml-100k": {
        "u.data": "1\t7\t4\t900\n2\t7\t1\t901\n",
        "u.user": "1|30|F|none|01234\n2|41|M|artist|K1A\n",
        "u.item": '7|"Café" (1990)|01-Jan-1990||address|1|0|1\n',
        "u.genre": "Action|0\nComedy|1\nDrama|2\n\n",
    },
    "ml-1m": {
        "ratings.dat": "1::7::4::900\n2::7::1::901\n",
        "users.dat": "1::F::25::3::01234\n2::M::35::4::99999-1\n",
        "movies.dat": '7::"Café" (1990)::Action|Drama\n',
    },
}


@pytest.fixture(params=FILES)
def name(request):
    return request.param


@pytest.fixture
def site(name, tmp_path, monkeypatch):
    """A server with the release on it, and an empty cache."""
    (tmp_path / "site" / name).mkdir(parents=True)
    for file, text in FILES[name].items():
        (tmp_path / "site" / name / file).write_text(text, "latin-1")
    shutil.make_archive(tmp_path / "site" / name, "zip", tmp_path / "site", name)
    digest = hashlib.sha256((tmp_path / f"site/{name}.zip").read_bytes()).hexdigest()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    server = HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setitem(grouplens.RELEASES, name, grouplens.RELEASES[name]._replace(sha256=digest))
    monkeypatch.setattr(grouplens, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv(grouplens.FOLDER_VARIABLE, str(tmp_path / "cache"))
    yield tmp_path / "site"
    server.shutdown()
    server.server_close()


def test_it_is_downloaded_once(name, site):
    frame = load_dataset(name).frame
    columns = ["user", "click", "zip", "title", "year", "genres"]
    assert frame[columns].iloc[0].tolist() == [1, 1, "01234", '"Café" (1990)', 1990, "Action|Drama"]
    (site / f"{name}.zip").unlink()
    assert load_dataset(name).frame.equals(frame)


def test_a_folder_that_the_user_has(name, site, tmp_path):
    frames = [load_dataset(name, "rating", folder).frame for folder in (site, site / name)]
    shutil.rmtree(site / name)
    assert all(frame.equals(load_dataset(name, "rating", site).frame) for frame in frames)
    assert not (tmp_path / "cache").exists()
    with pytest.raises(InputError, match="holds neither"):
        load_dataset(name, folder=tmp_path)


def test_the_users_own_zip_is_never_replaced(name, site, tmp_path):
    (tmp_path / f"{name}.zip").write_text("mine")
    with pytest.raises(InputError, match="checksum differs"):
        load_dataset(name, folder=tmp_path)
    assert (tmp_path / f"{name}.zip").read_text() == "mine"


def test_a_failed_download_says_what_to_get_and_leaves_nothing(name, site, tmp_path):
    (site / f"{name}.zip").write_text("something else")
    with pytest.raises(InputError, match="checksum"):
        load_dataset(name)
    (site / f"{name}.zip").unlink()
    with pytest.raises(InputError, match=rf"Get http.*{name}\.zip and put it in .*cache"):
        load_dataset(name)
    assert not list((tmp_path / "cache").iterdir())
