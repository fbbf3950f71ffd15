"""The autograder zip. It carries this copy of the package, so it grades as this copy does."""

import zipfile
from importlib.metadata import requires
from pathlib import Path

from ..output import whole_file
from ..resources import GRADIENT_TESTS, PACKAGE
from .assignment import MANIFEST, Assignment
from .handout import template

EXECUTABLE = 0o100755 << 16


def write_autograder(assignment: Assignment, path: Path) -> None:
    requirements = [line for line in requires("recsys-scratch") or [] if "extra ==" not in line]
    with (
        whole_file(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name in ("setup.sh", "run_autograder"):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, EXECUTABLE  # 3 is Unix
            archive.writestr(entry, template(name))
        archive.writestr("requirements.txt", "\n".join(requirements) + "\n")
        archive.writestr(MANIFEST, assignment.to_toml("problems/"))
        for problem in assignment.own_problems:
            archive.write(problem.source, f"problems/{problem.file}")
        for file in sorted(PACKAGE.rglob("*")):
            folders = file.relative_to(PACKAGE).parts[:-1]
            if file.is_file() and not any(f.startswith("_") or f == "bundled" for f in folders):
                archive.write(file, file.relative_to(PACKAGE.parent))
        for file in sorted(GRADIENT_TESTS.glob("test_*.py")):
            archive.write(file, f"{PACKAGE.name}/_gradient_tests/{file.name}")
