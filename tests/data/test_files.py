"""Files as people save them."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from recsys_scratch import DataWarning, InputError, Recommender, read_table
from recsys_scratch.data import cells
from recsys_scratch.data.io import delimited, files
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
        CLEAN.replace(",NA", ', "NA"').replace("007", ' "007"'),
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
    for frame in (read_table(path), pd.concat(files.TableFile(path).chunks()).dropna(how="all")):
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
    assert len(read_table(saved(tmp_path, "ann,tea\nbo,tea\n"), columns=["user", "item"])) == 2


@pytest.mark.parametrize("text", ["uid,iid\nu1,i1\nu2,i2\n", "who,what\nann,tea\nbo,jam\n"])
def test_a_header_under_other_names_is_never_taken_for_a_row(tmp_path, text):
    path = saved(tmp_path, text)
    with pytest.raises(InputError, match=r"line 1 .* --header or --no-header"):
        read_table(path, columns="user,item")
    lengths = [len(read_table(path, columns="user,item", header=h)) for h in (True, False)]
    assert lengths == [2, 3]


def test_lists_do_not_lend_their_bars_to_a_file_without_a_header(tmp_path):
    path = saved(tmp_path, "".join(f"{n},g|d|h|a,{n % 2}\n" for n in range(40)))
    assert read_table(path).shape == (40, 3)


@pytest.mark.parametrize("separator", [None, "tab", "\t"])
def test_a_files_suffix_does_not_choose_its_separator(tmp_path, separator):
    path = saved(tmp_path, CLEAN.replace(",", "\t"), "plays.dat")
    assert as_lists(read_table(path, separator=separator)) == CELLS


@pytest.mark.parametrize("separator", ["\t", ",", "::"])
@pytest.mark.parametrize("titles", [('"Moon', 'Single 12"'), ('"Moon" again', "b"), ('"', "b")])
def test_a_stray_quote_swallows_no_row(tmp_path, separator, titles):
    rows = [[f"u{n}", {5: titles[0], 240: titles[1]}.get(n, "a"), "1"] for n in range(300)]
    text = "\n".join(map(separator.join, [["user", "title", "y"], *rows]))
    assert as_lists(read_table(saved(tmp_path, text))) == rows


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@given(st.lists(st.text('ab ,;"\n|', max_size=6).map(str.strip), min_size=3, max_size=8))
def test_what_a_csv_writer_quoted_comes_back(tmp_path_factory, quoting, separator, titles):
    rows = [[f"{n}", title, "1"] for n, title in enumerate([f"a{separator}b", *titles])]
    path = tmp_path_factory.mktemp("quoted") / "a.csv"
    pd.DataFrame(rows, columns=[*"aby"]).to_csv(path, sep=separator, quoting=quoting, index=False)
    assert as_lists(read_table(path)) == rows


def test_the_quote_can_be_named(tmp_path):
    path = saved(tmp_path, "a,b\n'x, z',1\n\"w\",2\n3,4\n")
    assert as_lists(read_table(path, quote="'"))[:2] == [["x, z", "1"], ['"w"', "2"]]
    assert as_lists(read_table(saved(tmp_path, 'a,b\n"w",2\n'), quote="none")) == [['"w"', "2"]]


@pytest.mark.parametrize("suffix", [".parquet", ".jsonl", ".jsonl.gz"])
def test_parquet_and_json_lines_give_the_scores_of_a_csv(tmp_path, suffix):
    frame = shop().assign(time=lambda f: pd.to_datetime(f["time"], unit="D")).round(6)
    frame.to_csv(tmp_path / "a.csv", index=False)
    typed = frame.assign(tags=frame["tags"].map(lambda cell: cell.split("|") if cell else []))
    path = tmp_path / f"a [1]{suffix}"
    if suffix == ".parquet":
        typed.to_parquet(path)
    else:
        typed.to_json(path, orient="records", lines=True, date_format="iso")
    roles = {"label": "click", "user": "user", "item": "item", "ignore": "stars", "progress": False}
    plain, other = (Recommender("fm", epochs=1).fit(p, **roles) for p in (tmp_path / "a.csv", path))
    assert_allclose(other.predict(path), plain.predict(tmp_path / "a.csv"), atol=1e-6)
    with pytest.raises(InputError, match="cut off"):
        read_table(saved(tmp_path, path.read_bytes()[:-30], f"cut{suffix}"))


def test_json_ids_stay_as_typed(tmp_path):
    lines = '{"id": 12345678901234567891}\n{"id": "007", "more": [1, "é"]}\n'
    frame = read_table(saved(tmp_path, lines, "a.jsonl"))
    assert frame["id"].tolist() == ["12345678901234567891", "007"]
    assert cells.with_bars(frame["more"], None, None)[0].iloc[1] == "1|é"


@pytest.mark.parametrize("name", ["lr", "din"])
def test_an_empty_row_keeps_its_place_among_the_scores(tmp_path, name):
    model, frame = fit(name), shop().head(2)
    header, first, second = frame.to_csv(index=False).splitlines()
    path = saved(tmp_path, "\n".join([header, first, "," * header.count(","), second]))
    scores = model.predict(path)
    assert_allclose(scores[[0, 2]], model.predict(frame), atol=1e-6)
    assert np.isfinite(scores).tolist() == [True] * 3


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
        (CLEAN + '2,"a, b",1\n1,"open,0\n' + BODY, "Line 7 .* quote.*--quote"),
        (CLEAN + '1,2,"Great.\nFast, cheap, good"\n', "end of a quoted cell.*--quote"),
        ("0,1,2\n5,6,1\n", "--header"),
        ("1,2\n" + BODY, "Line 1 .* too few"),
        ("Title\n" + HEADER + BODY * 5 + "Total,20\n", "Line 23 .* too few"),
        ("1 3:1 7:1\n0 4:1 7:1\n", "libFM"),
    ],
    ids=range(12),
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
    monkeypatch.setattr(delimited, "PART_BYTES", (tmp_path / "rows.csv").stat().st_size * 2 // 5)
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
    assert {field.name for field in model.encoder.schema.fields} == {"field1", "field2"}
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
