"""Recognising a folder from an earlier version, so that it gets a sentence and not an error."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

CHANGES = tomllib.loads((Path(__file__).parent / "changes.toml").read_text("utf-8"))


def current_id(exercise_id: str) -> str:
    """A backward pass is renamed with its forward pass."""
    renamed, stem = CHANGES["renamed"], exercise_id.removesuffix("_backward")
    return renamed.get(exercise_id) or renamed.get(stem, stem) + exercise_id.removeprefix(stem)


def is_outdated(path: Path) -> bool:
    """Whether this module, or file of tests, is an earlier version's."""
    signs, *_ = CHANGES["modules"].get(path.stem.lower().removeprefix("test_"), [()])
    return any(sign.encode() in path.read_bytes() for sign in signs)


def what_changed(exercise_id: str, files: Mapping[str, Path]) -> str | None:
    """Why this exercise can't be checked in a folder with these files, if they are too old."""
    sheet = exercise_id.partition(".")[0]
    for module, (_, affected, reason) in CHANGES["modules"].items():
        path = files.get(f"{module}.py")
        has_moved_out = module != sheet and f"{sheet}.py" in files
        applies = {exercise_id, sheet} & {*affected} and not exercise_id.endswith(".debug")
        if applies and path and not has_moved_out and is_outdated(path):
            return (
                f"{path.name} is from an earlier version of recsys-scratch: since then, {reason}. "
                "Rename it, run `recsys-scratch homework start` again, and copy your answers over."
            )
    return None
