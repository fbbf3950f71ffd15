"""The pytest plugin behind `@pytest.mark.exercise(...)`.

In a folder with a homework.toml, each marked test runs with that one function taken from the
student's file. Anywhere else, the tests run on the package as it is.
"""

import faulthandler
import sys
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from ..errors import InputError, unknown
from ..resources import GRADIENT_TESTS
from .assignment import MANIFEST, Assignment
from .changes import is_outdated
from .exercises import Exercise
from .problems import Problem
from .trial import explain, trial

ASSIGNMENT = pytest.StashKey[Assignment]()
EXERCISE = pytest.StashKey[Exercise]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("recsys-scratch homework")
    group.addoption("--exercise", action="append", help="Test only this exercise. Repeatable.")
    group.addoption("--input-seed", type=int, default=0, help="Of the checks' random inputs.")
    group.addoption("--submission", type=Path, help="Test this folder's files, under limits.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "exercise(id): the exercise that this test checks")
    if (config.rootpath / MANIFEST).exists():
        try:
            config.stash[ASSIGNMENT] = Assignment.read(config.rootpath / MANIFEST)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
    if config.getoption("submission") and sys.platform == "linux":
        import resource

        limit = int(config.stash[ASSIGNMENT].megabytes * 2**20)
        for kind in (resource.RLIMIT_AS, resource.RLIMIT_FSIZE):
            resource.setrlimit(kind, (limit, limit))


def pytest_pycollect_makemodule(
    module_path: Path, parent: pytest.Collector
) -> pytest.Module | None:
    """An earlier version's tests can't be imported, so today's run in their place."""
    if (
        ASSIGNMENT in parent.config.stash
        and module_path.name.startswith("test_")
        and is_outdated(module_path)
    ):
        return pytest.Module.from_parent(parent, path=GRADIENT_TESTS / module_path.name)
    return None


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if ASSIGNMENT not in config.stash:
        return
    assigned = {exercise.id: exercise for exercise in config.stash[ASSIGNMENT].exercises}
    wanted = config.getoption("exercise") or list(assigned)
    for name in set(wanted) - set(assigned):
        raise pytest.UsageError(str(unknown("assigned exercise", name, assigned)))
    marks = {item: item.get_closest_marker("exercise") for item in items}
    ids = {item: mark.args[0] for item, mark in marks.items() if mark}
    config.hook.pytest_deselected(items=[item for item in ids if ids[item] not in wanted])
    items[:] = [item for item in items if item not in ids]  # a student's own tests
    n_tests = Counter(ids.values())
    for item in sorted((i for i in ids if ids[i] in wanted), key=lambda i: wanted.index(ids[i])):
        item.stash[EXERCISE] = assigned[ids[item]]
        item.user_properties += [("exercise", ids[item]), ("tests", n_tests[ids[item]])]
        items.append(item)


@pytest.fixture
def seed(request: pytest.FixtureRequest) -> int:
    """The seed of a check's random inputs. The grader picks its own."""
    return request.config.getoption("input_seed")


@pytest.fixture
def problem(request: pytest.FixtureRequest) -> Problem:
    """The forward pass that an instructor set."""
    try:
        return Problem(request.node.stash[EXERCISE].source)
    except InputError as error:
        message = str(error)
    pytest.fail(message, pytrace=False)


@contextmanager
def _limited(item: pytest.Item, exercise: Exercise) -> Iterator[None]:
    """End the process if the test overruns, leaving word of what was running."""
    if not item.config.getoption("submission"):
        yield
        return
    running, seconds = item.config.rootpath / "running", item.config.stash[ASSIGNMENT].seconds
    running.write_text(exercise.id, "utf-8")
    with (item.config.rootpath / "overrun").open("w") as overrun:
        faulthandler.dump_traceback_later(seconds, exit=True, file=overrun)
        try:
            yield
        except (pytest.fail.Exception, pytest.skip.Exception):
            running.unlink()
            raise
        else:
            running.unlink()
        finally:
            faulthandler.cancel_dump_traceback_later()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    if EXERCISE not in item.stash:
        return (yield)
    exercise = item.stash[EXERCISE]
    folder = item.config.getoption("submission") or item.config.rootpath
    with _limited(item, exercise):
        try:
            with trial(exercise, folder, getattr(item, "funcargs", {}).get("problem")):
                return (yield)
        except Exception as error:
            message = explain(error, exercise)
        pytest.fail(message, pytrace=False)
