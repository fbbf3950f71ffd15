"""The comments that mark, in the source, what a student writes."""

import re

SOLUTION = re.compile(
    r"^(?P<indent> *)# BEGIN SOLUTION\n(?P<body>.*?)^ *# END SOLUTION\n", re.MULTILINE | re.DOTALL
)


def without_markers(source: str) -> str:
    return SOLUTION.sub(r"\g<body>", source)
