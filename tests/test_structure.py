"""The package's shape, read from its source."""

import ast
from collections import defaultdict
from importlib.util import resolve_name
from pathlib import Path

import pytest

import recsys_scratch

ROOT = Path(recsys_scratch.__file__).parent

# Each part, and all that it may import from outside itself.
MAY_IMPORT = {"errors": set(), "nn": {"errors"}}
MAY_IMPORT["models"] = MAY_IMPORT["data"] = MAY_IMPORT["metrics"] = {"errors", "nn"}
MAY_IMPORT["tasks"] = {"errors", "nn", "models", "data", "metrics"}
MAY_IMPORT["plots"] = {"models"}
MAY_IMPORT["output"] = {"errors"}
MAY_IMPORT["training"] = MAY_IMPORT["tasks"] | {"tasks", "plots", "output"}
MAY_IMPORT["serving"] = MAY_IMPORT["training"] | {"training"}
MAY_IMPORT["recommender"] = MAY_IMPORT["serving"] | {"serving"}


def nodes():
    """Every node of every module, those inside functions included, each with its file."""
    for path in sorted(ROOT.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            yield path.relative_to(ROOT), node


def imported_parts(path, node):
    """The package's top-level modules and folders that an import statement names."""
    names = [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        package = ".".join([ROOT.name, *path.parent.parts])
        module = resolve_name("." * node.level + (node.module or ""), package)
        names = [f"{module}.{name}" for name in names]
    steps = (f"{name}.__init__".split(".") for name in names)
    return {part for top, part, *_ in steps if top == ROOT.name}


@pytest.fixture(scope="module")
def importers():
    """For each part, the parts that it imports, and where."""
    found = defaultdict(dict)
    for path, node in nodes():
        if isinstance(node, ast.Import | ast.ImportFrom):
            for part in imported_parts(path, node):
                found[path.with_suffix("").parts[0]][part] = f"{path}:{node.lineno}"
    assert "serving" in found["recommender"]
    return found


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_imports_run_one_way(part, importers):
    allowed = {part, *MAY_IMPORT[part]}
    assert {name: where for name, where in importers[part].items() if name not in allowed} == {}


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path, node in nodes():
        if isinstance(node, ast.ClassDef):
            places[node.name].append(f"{path}:{node.lineno}")
    assert "Recommender" in places
    assert {name: found for name, found in places.items() if len(found) > 1} == {}
