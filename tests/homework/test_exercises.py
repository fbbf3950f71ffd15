"""For every exercise: the blank fails, the answer passes, and the handout holds no answer."""

import re
import tomllib
from pathlib import Path

import nbformat
import pytest

from recsys_scratch.gradcheck.tracing import source_modules
from recsys_scratch.gradcheck.wiring import CHECKABLE
from recsys_scratch.homework import check_exercise
from recsys_scratch.homework.assignment import Assignment
from recsys_scratch.homework.blanks import reading, solution
from recsys_scratch.homework.exercises import course, twists
from recsys_scratch.markers import SOLUTION
from tests.homework.folders import problems, start, write

every_exercise = pytest.mark.parametrize("exercise", course().values(), ids=course())
HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handout")
    start(folder, *course(), *twists())
    return folder


def test_every_blank_fails_and_says_why(handout):
    for name, problem in problems(Assignment.read(handout / "homework.toml"), handout).items():
        expected = "wrong gradient" if name.endswith("debug") else "is not written yet."
        assert expected in problem, name
        assert "Traceback" not in problem


@every_exercise
def test_the_answer_passes_alone(exercise, tmp_path):
    start(tmp_path, exercise.id)
    write(tmp_path, exercise.id)
    verdict = check_exercise(exercise.id, tmp_path, seed=7)
    assert verdict.passed, verdict


def test_the_whole_course_can_earn_full_marks(tmp_path):
    assignment = start(tmp_path, *course())
    for name in course():
        write(tmp_path, name)
    assert set(problems(assignment, tmp_path, seed=2**31 - 1).values()) == {None}


@pytest.mark.parametrize("style", ["loops", "vectorised"])
def test_right_answers_in_another_style_pass(style):
    operations = [e for e in course().values() if "." not in e.function and e.kind != "debug"]
    written = [e for e in operations if (HERE / "styles" / style / e.file).exists()]
    assert len(written) >= 32
    found = problems(Assignment.of(written), HERE / "styles" / style)
    assert {name: problem for name, problem in found.items() if problem} == {}


def test_textbook_answers_that_were_written_blind_pass(tmp_path):
    answers = tomllib.loads((HERE / "styles/textbook.toml").read_text("utf-8"))
    assignment = start(tmp_path, *answers)
    for name, text in answers.items():
        write(tmp_path, name, text)
    assert {
        name: problem for name, problem in problems(assignment, tmp_path).items() if problem
    } == {}


def squeezed(code):
    return re.sub(r"\s+", "", code)


@every_exercise
def test_no_line_of_the_answer_is_in_the_handout_or_the_hints(exercise, handout):
    if exercise.kind == "debug":
        assert exercise.bug[0] in solution(exercise)
        secrets = [exercise.bug[0]]
    else:
        (region,) = [m["body"] for m in SOLUTION.finditer(source_of(exercise))]
        lines = [line.partition("#")[0] for line in region.splitlines()]
        secrets = [max(lines, key=lambda line: len(squeezed(line)))]
        secrets += [line for line in lines if len(squeezed(line)) > 14]
    public = "".join(path.read_text("utf-8") for path in handout.iterdir() if path.is_file())
    public = squeezed(public + "".join(exercise.hints))
    assert "SOLUTION" not in public
    assert [secret for secret in secrets if squeezed(secret) in public] == []


def source_of(exercise):
    text = exercise.source.read_text("utf-8")
    owner, _, name = exercise.function.rpartition(".")
    text = text[text.index(f"class {owner}(") :] if owner else text
    text = text[text.index(f"def {name}(") :]
    return text[: text.index("# END SOLUTION\n") + len("# END SOLUTION\n")]


def test_every_marked_region_is_an_exercise_and_every_model_has_all_kinds():
    regions = sum(Path(m.__file__).read_text("utf-8").count("# BEGIN") for m in source_modules())
    assert regions == sum(exercise.kind != "debug" for exercise in course().values())
    for name in CHECKABLE:
        kinds = {exercise.kind for exercise in course().values() if exercise.model == name}
        closed_form = getattr(CHECKABLE[name], "sampling", "") is None
        assert kinds == ({"forward"} if closed_form else {"forward", "backward", "debug"})


@every_exercise
def test_hints_come_in_steps_and_point_to_the_equations(exercise):
    assert len(exercise.hints) >= 2
    assert exercise.kind == "debug" or "equation" in reading(exercise) or " = " in exercise.task


def test_the_notebooks_are_valid(handout):
    notebook = nbformat.read(handout / "fm.ipynb", 4)
    nbformat.validate(notebook)
    assert 'check_exercise("fm.second_order")' in [cell.source for cell in notebook.cells]
