"""Writing a result file that says how it was made."""

import json
import os
import platform
from importlib.metadata import version
from pathlib import Path

RESULTS = Path(__file__).parent / "results"


def record(name: str, command: str, result: object, *packages: str) -> None:
    made = {
        "command": command,
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        "versions": {
            package: version(package) for package in ("recsys-scratch", "numpy", *packages)
        },
        "result": result,
    }
    (RESULTS / f"{name}.json").write_text(json.dumps(made, indent=1) + "\n")
