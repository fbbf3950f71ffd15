"""Students' folders, in various states."""

from dataclasses import replace

from recsys_scratch.homework.assignment import Assignment
from recsys_scratch.homework.blanks import definition, solution
from recsys_scratch.homework.exercises import find, select
from recsys_scratch.homework.handout import write_handout
from recsys_scratch.homework.runner import run_tests


def start(folder, *names):
    assignment = Assignment.of(exercise for name in names for exercise in select(name))
    write_handout(assignment, folder)
    return assignment


def write(folder, exercise_id, text=None):
    """Put `text`, or the published answer, in place of the exercise's function."""
    exercise = find(exercise_id)
    path = folder / exercise.file
    source = path.read_text("utf-8")
    node, lines = definition(source, exercise.function), source.splitlines()
    answer = (text or solution(exercise)).strip("\n").splitlines()
    lines[node.lineno - 1 : node.end_lineno] = [" " * node.col_offset + line for line in answer]
    path.write_text("\n".join(lines) + "\n", "utf-8")


def problems(assignment, folder, seed=1, **limits):
    outcomes = run_tests(replace(assignment, **limits), folder, seed)
    return {outcome.exercise.id: outcome.problem for outcome in outcomes}
