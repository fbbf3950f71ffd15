"""Files as people save them."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch import DataWarning, InputError, Recommender, read_table
from recsys_scratch.data.io import files
from tests.tables import fit, shop

pytestmark = pytest.mark.filterwarnings("ignore::recsys_scratch.DataWarning")
HEADER, BODY = "user,item,y\n", "007,NA,1\n7,'tis #2,0\n12345678901234567890,,1\n8,é',0\n"
CLEAN = HEADER + BODY
CELLS = [
    ["007", "NA", "1"],
    ["7", "'tis #2", "0"],
    ["12345678901234567890", "", "1"],
    ["8", "é'", "0"],
]


def saved(folder, content, name="log [1].csv"):
    content = content.encode() if isinstance(content, str) else content
    (folder / name).write_bytes(content)
    return folder / name


def as_lists(frame):
    return frame.astype(object).fillna("").to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r", 2),
        CLEAN.replace("\n", "\n  \n,,\n"),
        "Clicks in March\n\n" + CLEAN,
        '"Clicks, March",,\n,,\nDraft,,\n' + CLEAN,
        "\n\n" + CLEAN,
    ],
)
def test_a_file_is_read_as_typed_whole_and_in_parts(tmp_path, text):
    path = saved(tmp_path, text)
    for frame in (read_table(path), pd.concat(files.TableFile(path).chunks())):
        assert (list(frame), as_lists(frame)) == (["user", "item", "y"], CELLS)


def test_what_is_skipped_is_told(tmp_path):
    with pytest.warns(DataWarning, match="above the table.*March"):
        read_table(saved(tmp_path, "March\n" + CLEAN))
    with pytest.warns(DataWarning, match="2 empty rows"):
        read_table(saved(tmp_path, CLEAN + ",,\n,,\n"))


def test_without_a_header(tmp_path):
    path = saved(tmp_path, gzip.compress(BODY.replace(",", "::").encode()), "ratings.dat.gz")
    assert (list(read_table(path)), as_lists(read_table(path))) == (["1", "2", "3"], CELLS)
    for text in (BODY, CLEAN):
        named = read_table(saved(tmp_path, text), columns=["User", "film", "y"])
        assert (list(named), as_lists(named)) == (["User", "film", "y"], CELLS)
    assert len(read_table(saved(tmp_path, "ann,tea\nbo,jam\n"), columns=["user", "item"])) == 2


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(tmp_path, encoding):
    path = saved(tmp_path, CLEAN.encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert as_lists(read_table(path, encoding=encoding)) == CELLS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (CLEAN + "9,cut", "Line 6 .* too few cells.*cut off"),
        (HEADER + "1,2\n" + BODY, "Line 2 .* too few"),
        (CLEAN + "1,2,3,4\n" + BODY, "Line 6 .* too many"),
        (HEADER + BODY * 9000 + "1,2\n" + BODY, "Line 36002 .* too few"),
        (CLEAN + '1,"open,0\n' + BODY, "quote"),
        (BODY.replace(",", "::"), "--separator ::"),
        ("Title\n" + HEADER + BODY * 5 + "Total,20\n", "Line 23 .* too few"),
        ("1 3:1 7:1\n0 4:1 7:1\n", "libFM"),
    ],
    ids=range(10),
)
def test_a_fault_is_named(tmp_path, content, message):
    path = saved(tmp_path, content, "bad.csv")
    for read in (lambda: read_table(path), lambda: list(files.TableFile(path).chunks())):
        with pytest.raises(InputError, match=message) as raised:
            read()
        assert "bad.csv" in str(raised.value)


def test_a_cut_off_gzip(tmp_path):
    with pytest.raises(InputError, match="cut off"):
        read_table(saved(tmp_path, gzip.compress((CLEAN + BODY * 99).encode())[:-12], "a.csv.gz"))


def test_a_spreadsheets_file_trains_the_same_model(tmp_path):
    frame, roles = (
        shop().drop(columns="stars"),
        {"label": "click", "time": "time", "progress": False},
    )
    frame["time"] = pd.Timestamp("2024-03-01") + pd.to_timedelta(frame["time"], "D")
    typed = frame.assign(click=frame["click"].map({0: "No ", 1: "YES"})).rename(columns=str.title)
    text = typed.to_csv(sep=";", decimal=",", index=False, date_format="%d.%m.%Y")
    path = saved(
        tmp_path, ("Shop;;;\n"[:4] + ";" * (frame.shape[1] - 1) + "\n" + text).encode("utf-8-sig")
    )
    clean, resaved = (Recommender("fm", epochs=2).fit(table, **roles) for table in (frame, path))
    assert_allclose(resaved.predict(path), clean.predict(frame), atol=1e-6)


def test_predict_goes_through_a_file_in_parts_and_warns_once(tmp_path, monkeypatch):
    model, frame = fit("lr"), shop(5000).assign(hour="dusk")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    monkeypatch.setattr(files, "CHUNK_ROWS", 2048)
    assert len(list(files.TableFile(tmp_path / "rows.csv").chunks())) == 3
    with pytest.warns(DataWarning, match="5,000 in 'hour'") as caught:
        scores = model.predict(tmp_path / "rows.csv")
    assert len(caught) == 1
    assert_allclose(scores, model.predict(frame), atol=1e-6)


def test_libfm_with_a_feature_from_each_field_is_a_table(tmp_path):
    frame = shop()[["click", "user", "item"]]
    lines = [f"{2 * y - 1} {user}:1 {100 + item}:1\n" for y, user, item in frame.to_numpy()]
    path = saved(tmp_path, "".join(lines), "a.libfm")
    model = Recommender("afm", epochs=1).fit(path, progress=False)
    assert [field.name for field in model.encoder.schema.fields] == ["field1", "field2"]
    assert_array_equal(model.predict(saved(tmp_path, lines[3], "b.libfm")), model.predict(path)[3])


def test_libfm_values_scale_their_weights(tmp_path):
    x = np.random.default_rng(0).normal(size=300).round(2)
    lines = [f"{2 * a + i % 2} 0:{a}" + " 7:1" * (i % 2) + " # note\n" for i, a in enumerate(x)]
    path = saved(tmp_path, "".join(lines), "a.libfm")
    Recommender("lr", learning_rate=0.03, batch_size=32).fit(path, progress=False).save(
        tmp_path / "m"
    )
    asked = saved(tmp_path, "0 0:0.5\n0 7:1 0:-1\n0\n", "b.libfm")
    assert_allclose(Recommender.load(tmp_path / "m").predict(asked), [1, -1, 0], atol=0.02)
    with pytest.raises(InputError, match="Line 2 of"):
        read_table(saved(tmp_path, "1 3:1\n0 4:", "c.libfm"))
