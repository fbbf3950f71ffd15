"""The whole course, solved, as the first release handed it out."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from recsys_scratch import InputError
from recsys_scratch.homework import check_exercise
from recsys_scratch.homework.assignment import Assignment
from recsys_scratch.homework.changes import CHANGES, current_id, is_outdated
from recsys_scratch.homework.exercises import course
from tests.homework.folders import problems, start, write

SAYS_WHAT_CHANGED = re.compile(r"\w+\.py is from an earlier version of recsys-scratch: [^\n]+\.")


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "saved/homework.zip", tmp_path)
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_each_exercise_passes_or_says_what_changed_and_nothing_is_touched(folder):
    before = contents(folder)
    found = problems(Assignment.read(folder / "homework.toml"), folder)
    changed = {name: problem for name, problem in found.items() if problem}
    assert len(found) == 146
    assert {
        name for name, text in changed.items() if not SAYS_WHAT_CHANGED.fullmatch(text)
    } == set()
    assert {"fm.backward", "pnn.inner_product", "din.debug", "mlp.forward"}.isdisjoint(changed)
    assert contents(folder) == before


def test_plain_pytest_agrees(folder):
    chosen = ["mlp.forward", "afm.debug", "drn.dueling_q"]
    command = [sys.executable, "-m", "pytest", "-q", *(f"--exercise={name}" for name in chosen)]
    out = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    assert "1 failed, 2 passed" in out
    assert "duel became dueling_q" in out


def test_the_notebooks_check_says_it_too(folder):
    assert "Dice moved to dice.py" in check_exercise("dice.dice", folder).text
    with pytest.raises(InputError, match=r"is now called drn\.dueling_q_backward"):
        check_exercise("drn.duel_backward", folder)


def test_following_the_advice_works(folder):
    (folder / "din.py").rename(folder / "my_din.py")
    start(folder, "din", "dice")
    for name in ("dice.dice", "din.backward"):
        write(folder, name)
        assert check_exercise(name, folder).passed


def test_todays_files_are_never_taken_for_earlier_ones(tmp_path):
    start(tmp_path, *course())
    assert [path.name for path in tmp_path.glob("*.py") if is_outdated(path)] == []
    assert set(map(current_id, CHANGES["renamed"])) <= set(course())
