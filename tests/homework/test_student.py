import json
import subprocess
import sys

import pytest

from recsys_scratch import DataWarning
from recsys_scratch.homework import check_exercise, using_homework
from tests.homework.folders import start, write
from tests.tables import fit, shop


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_plain_pytest_tests_the_students_file(tmp_path):
    start(tmp_path, "mf")
    write(tmp_path, "mf.dot_backward")
    result = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "4 failed, 1 passed" in result.stdout
    assert "dot is not written yet." in result.stdout
    assert "NotImplementedError" not in result.stdout


def test_start_never_overwrites_and_adds_to_the_list(run, tmp_path):
    run("homework", "start", "hw", "mf.dot")
    (tmp_path / "hw/mf.py").write_text("# my work")
    assert "kept " in run("homework", "start", "hw", "mf", "linear")[1]
    assert (tmp_path / "hw/mf.py").read_text() == "# my work"
    assert (tmp_path / "hw/homework.toml").read_text().count(" = ") == 3 + 5 + 2


def test_check_shows_progress_and_the_next_step(run, tmp_path):
    start(tmp_path, "linear")
    write(tmp_path, "linear.linear")
    status, out, _ = run("homework", "check", ".")
    assert status == 1
    assert "1 of 2 exercises pass" in out
    assert "Next: linear.linear_backward" in out
    write(tmp_path, "linear.linear_backward")
    assert run("homework", "check", ".")[0] == 0


def test_list_hint_and_solution(run):
    listed = json.loads(run("homework", "list", "--json")[1])
    (entry,) = [entry for entry in listed if entry["id"] == "fm.debug"]
    assert {"model": "fm", "points": 3}.items() <= entry.items()
    assert "Hint 2" not in run("homework", "hint", "fm.second_order")[1]
    assert "Hint 2" in run("homework", "hint", "fm.second_order", "--step", 2)[1]
    assert run("homework", "solution", "mf.dot")[1].startswith("def dot(")
    assert "Did you mean 'mf.dot'" in run("homework", "hint", "mf.dott")[2]
    assert run("homework", "solution", "fwfm")[0] == 2


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return np.zeros(len(p)), DotCache(p, q)", "The output[0] is 0, and should be 11"),
        ("return np.full(len(p), 11.0), DotCache(p, q)", "should be"),
        ("return (p * q).sum(1), (p, q)", "should be built as DotCache(p, q)"),
        ("return (p * q).sum(1), DotCache(q, p)", "The cache.p"),
        ("return (p * q).sum(1)", "two things"),
        ("y = (p * q).sum(1); c = DotCache(p.copy(), q); p *= 2; return y, c", "After the call, p"),
        ("return undefined", "See mf.py, line"),
    ],
)
def test_a_forward_pass_is_checked_by_value(tmp_path, body, message):
    start(tmp_path, "mf")
    write(tmp_path, "mf.dot", f"def dot(p, q):\n    {body}")
    verdict = check_exercise("mf.dot")
    assert not verdict.passed
    assert message in verdict.text


def test_the_notebooks_check_reads_each_edit_and_draws_a_wrong_gradient(tmp_path):
    start(tmp_path, "activations")
    write(tmp_path, "activations.tanh_backward", "def tanh_backward(dy, cache):\n    return -dy")
    assert "<img" in check_exercise("activations.tanh_backward")._repr_html_()
    write(tmp_path, "activations.tanh_backward")
    assert check_exercise("activations.tanh_backward").passed


def test_a_method_may_use_helpers_and_the_files_unfinished_exercises(tmp_path):
    start(tmp_path, "fm")
    text = """
def backward(self, dz, cache):
    self.pairs(dz, cache)
    self.linear.backward(dz, cache[0])

def pairs(self, dz, cache):
    self.factors.backward(second_order_backward(dz, cache[2]), cache[1])
"""
    write(tmp_path, "fm.backward", text)
    assert check_exercise("fm.backward").passed


def test_training_runs_on_the_finished_functions_only(run, tmp_path):
    start(tmp_path, "fm", "mf")
    for name in ("fm.second_order_backward", "fm.forward", "mf.dot"):
        write(tmp_path, name)
    write(tmp_path, "fm.second_order", "def second_order(e):\n    return e, e")
    with pytest.warns(DataWarning, match="fm.second_order"), using_homework(tmp_path) as calls:
        theirs = fit("fm").predict(shop(5))
    assert calls["fm.second_order_backward"] == 2 * 8  # two epochs of eight batches
    assert set(calls) == {"fm.second_order_backward", "fm.forward", "mf.dot"}
    assert theirs.tolist() == fit("fm").predict(shop(5)).tolist()
    assert calls["fm.second_order_backward"] == 16  # the package's is back

    err = run("train", "fm", "adult", "--epochs", 1, "--homework", tmp_path)[2]
    assert "Your fm.second_order_backward: called 153 times." in err
    assert "Not needed by this run: mf.dot." in err
    assert "in their place: fm.second_order." in err


ADAM = """
def update(self, w, g, *state):
    m, v = state
    m{target} = self.beta1 * m + (1 - self.beta1) * g
    v{target} = self.beta2 * v + (1 - self.beta2) * g * g
    m_hat, v_hat = m / (1 - self.beta1**self.steps), v / (1 - self.beta2**self.steps)
    w -= {sign}self.learning_rate * m_hat / (np.sqrt(v_hat) + self.epsilon)
"""


@pytest.mark.parametrize(
    ("target", "sign", "passes", "advised"),
    [("[:]", "", True, False), ("", "", False, True), ("[:]", "-", False, False)],
)
def test_textbook_adam_passes_and_only_a_rebinding_hears_of_working_in_place(
    tmp_path, target, sign, passes, advised
):
    start(tmp_path, "optimizers")
    write(tmp_path, "optimizers.adam", ADAM.format(target=target, sign=sign))
    verdict = check_exercise("optimizers.adam")
    assert (verdict.passed, "in place" in verdict.text) == (passes, advised)
