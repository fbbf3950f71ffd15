import json
import shutil
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from recsys_scratch import InputError
from recsys_scratch.homework import check_exercise
from recsys_scratch.homework.assignment import Assignment
from recsys_scratch.homework.exercises import twists
from tests.homework.folders import problems, start, write

EXAMPLE = Path(__file__).parents[2] / "docs/example/assignment.toml"
ANSWERS = {
    "fwfm": """
def fwfm_backward(dy, e, R):
    upper, de = np.triu(R, 1), dy[:, None, None] * e
    return (upper + upper.T) @ de, np.triu(np.einsum("bik,bjk->ij", de, e), 1)
""",
    "cosine_mf": """
def cosine_mf_backward(dy, p, q, scale):
    a, b = np.linalg.norm(p, axis=1, keepdims=True), np.linalg.norm(q, axis=1, keepdims=True)
    cosine, g = (p * q).sum(1, keepdims=True) / (a * b), dy[:, None] * scale
    return g * (q / b - cosine * p / a) / a, g * (p / a - cosine * q / b) / b, dy @ cosine
""",
    "smooth_max": """
def smooth_max_backward(dy, e, *, filled):
    return (dy / np.exp(smooth_max(e, filled=filled)))[:, None] * np.exp(e) * filled[:, :, None]
""",
    "gated_pairs": """
def gated_pairs_backward(dy, e, a):
    g = 1 / (1 + np.exp(-a))
    gated = e * g[:, None]
    dgated = dy[:, None, None] * (gated.sum(1, keepdims=True) - gated)
    return dgated * g[:, None], (dgated * e).sum((0, 2)) * g * (1 - g)
""",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def append(path, text):
    Path(path).write_text(Path(path).read_text("utf-8") + text, "utf-8")


@pytest.mark.parametrize("name", twists())
def test_each_twist_can_be_solved(tmp_path, name):
    start(tmp_path, name)
    append(f"{name}.py", ANSWERS[name])
    assert check_exercise(name).passed


def test_from_an_assignment_to_a_gradebook(run, tmp_path):
    shutil.copytree(EXAMPLE.parent, "mine")
    append("mine/gated_pairs.py", ANSWERS["gated_pairs"])  # the instructor's own answer
    assert run("homework", "handout", "mine/assignment.toml", "set")[0] == 0
    assert "dgated" not in Path("set/handout/gated_pairs.py").read_text("utf-8")
    with zipfile.ZipFile("set/autograder.zip") as archive:
        assert {"setup.sh", "run_autograder", "problems/gated_pairs.py"} <= set(archive.namelist())
    for name in ("=sum", "diligent", "lazy"):
        shutil.copytree("set/handout", f"class/{name}/nested")
    append("class/diligent/nested/gated_pairs.py", ANSWERS["gated_pairs"])
    write(tmp_path / "class/diligent/nested", "fm.backward")
    # A constant forward pass with a zero gradient, and tests that ask nothing.
    constant = "\ngated_pairs = lambda e, a: 0 * e[:, 0, 0]\n"
    append("class/lazy/nested/gated_pairs.py", constant)
    append(
        "class/lazy/nested/gated_pairs.py", "gated_pairs_backward = lambda dy, e, a: (0 * e, 0 * a)"
    )
    Path("class/lazy/nested/test_fm.py").write_text("def test_all():\n    pass\n")
    Path("class/lazy/nested/conftest.py").write_text("raise SystemExit")

    assert run("homework", "grade", "class", "--assignment", "mine/assignment.toml")[0] == 0
    book = pd.read_csv("class-grades/gradebook.csv", index_col="student")
    assert book["score"].to_dict() == {"'=sum": 0, "diligent": 8, "lazy": 0}
    assert set(book["max_score"]) == {14}
    assert "test_fm.py was edited" in Path("class-grades/feedback/lazy.txt").read_text("utf-8")
    assert "can't be trusted" in run("homework", "grade", "set/handout")[2]
    assert "no earlier grades" in run("homework", "grade", "class", "--out", "class-grades")[2]


@pytest.mark.parametrize(
    ("returned", "message"), [("x.astype('float32')", "float64"), ("2 * x, x", "no cache")]
)
def test_a_problem_that_the_right_answer_would_fail_is_refused(run, returned, message):
    example = "def f_example(rng):\n    return {'x': rng.normal(size=3)}\n"
    Path("mine.py").write_text(f"def f(x):\n    return {returned}\n{example}")
    Path("a.toml").write_text('[exercises]\n"mine.py" = 1')
    assert message in run("homework", "handout", "a.toml", "set")[2]


def test_the_assignment_may_lie_beside_the_class_and_helper_modules_count(run, tmp_path):
    shutil.copytree(EXAMPLE.parent, "class")
    start(tmp_path / "class/one", "fm")
    Path("class/one/aid.py").write_text("def others(e):\n    return e.sum(1, keepdims=True) - e")
    text = "def second_order_backward(dy, c):\n    import aid\n"
    text += "    return aid.others(c.e) * dy[:, None, None]"
    write(tmp_path / "class/one", "fm.second_order_backward", text)
    assert run("homework", "grade", "class", "--assignment", "class/assignment.toml")[1] == (
        "one: 4 of 14\n"
    )


def test_one_submission_as_gradescope_reads_it(run, tmp_path):
    start(tmp_path / "one", "linear")
    write(tmp_path / "one", "linear.linear_backward")
    first, second = (json.loads(run("homework", "grade", "one", "--json")[1]) for _ in range(2))
    assert first["score"] == 2
    assert [(t["name"], t["score"], t["max_score"]) for t in first["tests"]] == [
        ("linear.linear", 0, 1),
        ("linear.linear_backward", 2, 2),
    ]
    assert first["extra_data"]["seed"] != second["extra_data"]["seed"]


def test_a_student_cant_set_their_own_points(run, tmp_path):
    start(tmp_path / "one", "linear")
    write(tmp_path / "one", "linear.linear")
    Path("one/homework.toml").write_text('[exercises]\n"linear.linear" = 100\n')
    assert json.loads(run("homework", "grade", "one", "--json")[1])["score"] == 1


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the memory limit needs Linux")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("while True: pass", "stopped at mf.py, line"),
        ("import sys; sys.exit(0)", "sys.exit"),
        ("import os; os._exit(0)", "ended the Python process"),
        ("raise KeyboardInterrupt", "ended the Python process"),
        ("import pytest; pytest.skip()", "skipped"),
        ("import pytest; pytest.xfail()", "skipped"),
        ("input()", "EOFError"),
        pytest.param("np.ones(10**9)", "MemoryError", marks=linux_only),
    ],
)
def test_a_wild_function_costs_only_its_own_points(tmp_path, body, reason):
    assignment = start(tmp_path, "mf.dot", "mf.dot_backward", "mf.debug")
    write(tmp_path, "mf.dot")
    write(tmp_path, "mf.debug")
    write(tmp_path, "mf.dot_backward", f"def dot_backward(dy, cache):\n    {body}")
    found = problems(assignment, tmp_path, seconds=2)
    assert reason in found.pop("mf.dot_backward")
    assert found == {"mf.dot": None, "mf.debug": None}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (None, "mf.py is missing"),
        ("def dot(:", "syntax error on line 1"),
        ("import sys; sys.exit()", "SystemExit"),
        ("while True: pass", "after 2 seconds"),
        ("", "doesn't define dot"),
    ],
)
def test_a_broken_file_costs_only_that_files_points(tmp_path, text, reason):
    assignment = start(tmp_path, "mf.dot", "mf.dot_backward", "mf.debug")
    write(tmp_path, "mf.debug")
    Path("mf.py").unlink() if text is None else Path("mf.py").write_text(text)
    found = problems(assignment, tmp_path, seconds=2)
    assert found.pop("mf.debug") is None
    assert all(reason in problem for problem in found.values())


def test_a_models_points_are_shared_by_difficulty_and_dots_need_no_quotes():
    Path("a.toml").write_text("\ufeff[exercises]\r\nLinear = 6\r\nfm.debug = 1.5\r\n", "utf-8")
    assert {e.id: e.points for e in Assignment.read(Path("a.toml")).exercises} == {
        "linear.linear": 2,
        "linear.linear_backward": 4,
        "fm.debug": 1.5,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fm = 3", "no key"),
        ("[exercises]", "needs an"),
        ("[exercises]\nfm 3", "valid TOML"),
        ("[exercises]\nfn = 3", "no exercise"),
        ("[exercises]\nfm = -1", "positive number"),
        ('[exercises]\nfm = 1\n"fm.debug" = 1', "twice"),
        ('[exercises]\n"fm.py" = 1', "Rename"),
    ],
)
def test_a_bad_assignment(text, message):
    Path("a.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        Assignment.read(Path("a.toml"))
