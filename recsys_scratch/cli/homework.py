"""The homework commands."""

import json
import secrets
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from ..errors import InputError
from ..output import Progress, note, printable, require_writable_folder
from .common import AsJson
from .stopping import saved

app = Typer(help="Exercises and their grading.", no_args_is_help=True, rich_markup_mode=None)
Folder = Annotated[Path, Argument(metavar="DIR")]
ExerciseId = Annotated[str, Argument(metavar="EXERCISE", help="An id from homework list.")]


@app.command("list")
def list_exercises(as_json: AsJson = False) -> None:
    """List the exercises in the order of the book."""
    from ..homework.exercises import course

    keys = ("id", "model", "points", "level", "kind", "chapter", "file", "function")
    exercises = course().values()
    if as_json:
        print(json.dumps([{key: getattr(e, key) for key in keys} for e in exercises]))
        return
    print(f"{'exercise':<40}{'level':<8}points  chapter")
    for e in exercises:
        print(f"{e.id:<40}{e.level:<8}{e.points:>6}  {e.chapter:>7}")


@app.command()
def start(
    folder: Folder,
    names: Annotated[list[str] | None, Argument(help="Models or exercises. None: all.")] = None,
) -> None:
    """Write modules with blanks, their tests and a notebook. Nothing is overwritten."""
    from ..homework.assignment import Assignment
    from ..homework.exercises import course, select
    from ..homework.handout import write_handout

    chosen = [e for name in names for e in select(name)] if names else course().values()
    for name, written in write_handout(Assignment.of(chosen), folder).items():
        print(f"{'wrote' if written else 'kept '} {folder / name}")
    note(f"Next: recsys-scratch homework check {folder}")


@app.command()
def check(folder: Folder = Path()) -> None:
    """Show your progress and the next step. Exit status 1 until everything passes."""
    from ..homework.blanks import reading
    from ..homework.practice import progress

    outcomes = progress(folder)
    for outcome in outcomes:
        state = "ok" if outcome.passed else "to do" if outcome.blank else "WRONG"
        state = "to fix" if state == "WRONG" and outcome.exercise.kind == "debug" else state
        print(f"{state:<7}{outcome.exercise.id:<40}{outcome.exercise.level}")
    left = [outcome for outcome in outcomes if not outcome.passed]
    print(f"\n{len(outcomes) - len(left)} of {len(outcomes)} exercises pass.")
    if left:
        # What the student has begun comes before what they haven't.
        e, problem = min(left, key=lambda o: o.blank or o.exercise.kind == "debug")
        print(f"\nNext: {e.id}, in {folder / e.file}\n{e.task} {reading(e)}\n\n{problem}")
        if e.hints:
            print(f"\nFor a hint: recsys-scratch homework hint {e.id}")
        raise Exit(1)


@app.command()
def hint(
    exercise: ExerciseId, step: Annotated[int, Option(min=1, help="How many hints.")] = 1
) -> None:
    """Give the first hint, or more with --step."""
    from ..homework.blanks import reading
    from ..homework.exercises import find

    found = find(exercise)
    print(found.task, reading(found) if found.hints else "This problem comes without hints.")
    for number, text in enumerate(found.hints[:step], 1):
        print(f"Hint {number} of {len(found.hints)}: {text}")
    if step < len(found.hints):
        print(f"For more: recsys-scratch homework hint {found.id} --step {step + 1}")


@app.command()
def solution(exercise: ExerciseId) -> None:
    """Print the package's answer."""
    from ..homework import blanks
    from ..homework.exercises import find

    print(blanks.solution(find(exercise)), end="")


@app.command()
def handout(
    assignment: Annotated[Path, Argument(help="A TOML file of exercises and points.")],
    folder: Folder,
) -> None:
    """For instructors: write DIR/handout for the students and DIR/autograder.zip for Gradescope."""
    from ..homework.gradescope import write_autograder
    from ..homework.grading import trusted_assignment
    from ..homework.handout import write_handout

    chosen = trusted_assignment(assignment, [])
    for path in (folder / "handout", folder / "autograder.zip"):
        if path.exists():
            raise InputError(f"{path} exists. Remove it, or name another folder.")
    write_handout(chosen, folder / "handout")
    write_autograder(chosen, folder / "autograder.zip")
    points = sum(exercise.points for exercise in chosen.exercises)
    print(f"{chosen.title}. Exercises: {len(chosen.exercises)}. Points: {points:g}.")
    print(f"wrote {folder / 'handout'}\nwrote {folder / 'autograder.zip'}")


@app.command()
def grade(
    folder: Annotated[Path, Argument(metavar="DIR", help="A submission, or a folder of them.")],
    assignment: Annotated[Path | None, Option(help="The TOML file of the handout.")] = None,
    out: Annotated[Path | None, Option(help="A new folder for feedback and gradebook.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Repeat an earlier run's inputs.")] = None,
    single: Annotated[bool, Option("--single", help="DIR is one submission.")] = False,
    as_json: AsJson = False,
) -> None:
    """Grade with the original tests and fresh random inputs."""
    from ..homework import grading

    given = grading.trusted_assignment(assignment, []) if assignment else None
    students = grading.students_in(folder, given)
    is_class = bool(students) and not single
    submissions = students if is_class else {folder.resolve().name: folder}
    chosen = given or grading.trusted_assignment(None, list(submissions.values()))
    if out and out.exists():
        raise InputError(f"{out} exists. Name a new folder, so that no earlier grades are lost.")
    if is_class and not out:
        names = (f"{folder.resolve()}-grades{f'-{n}' * (n > 1)}" for n in count(1))
        out = next(path for path in map(Path, names) if not path.exists())

    if out:
        require_writable_folder(next(above for above in out.resolve().parents if above.exists()))

    grades, seed = {}, secrets.randbits(31) if seed is None else seed
    with Progress("grading", len(submissions), is_class) as counter:
        for name, result in grading.grade_class(chosen, submissions, seed):
            grades[name] = result
            counter.advance()
    safe = not out or saved(partial(grading.write_grades, grades), out)
    if not is_class:
        (result,) = grades.values()
        print(json.dumps(result.to_gradescope()) if as_json else printable(result.feedback()))
    elif as_json:
        print(json.dumps({name: result.to_gradescope() for name, result in grades.items()}))
    else:
        for name, result in grades.items():
            print(printable(f"{name}: {result.score:g} of {result.max_score:g}"))
    if not safe:
        raise Exit(2)
