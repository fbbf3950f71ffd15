"""libFM's format: on each line a target, then `index:value` for each feature that isn't zero.

The table has the columns `label` and `features`, which is a list with weights. Many such files are
really tables of categories, whose n-th feature always comes from the n-th field. Then the columns
`field1`, `field2` and so on stand in for `features`, since most models need to tell fields apart.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import pandas as pd

from ...errors import InputError
from .. import cells

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
LINE = re.compile(rf"\s*{_NUMBER}(?:\s+\d+:{_NUMBER})*\s*")


def libfm_chunks(lines: Iterable[str], source: str, size: int | None) -> Iterator[pd.DataFrame]:
    bare = (line.lstrip("\ufeff").partition("#")[0] for line in lines)
    numbered, n_rows = ((n, line) for n, line in enumerate(bare, 1) if line.strip()), 0
    while chunk := dict(islice(numbered, size)):
        for number, line in chunk.items():
            if not LINE.fullmatch(line):
                raise InputError(
                    f"Line {number} of {source} holds {line.strip()[:60]!r}, and should be like "
                    "'1 7:1 52:0.5'. If it's the last, is the file cut off?"
                )
        rows = [line.split() for line in chunk.values()]
        listed = [cells.LIST_SEPARATOR.join(row[1:]) for row in rows]
        frame = pd.DataFrame({"label": [row[0] for row in rows], "features": listed}, list(chunk))
        if len(set(map(len, rows))) == 1:
            for place, pairs in enumerate(list(zip(*rows, strict=True))[1:], 1):
                indices = {pair: re.sub(r":1(\.0*)?$", "", pair) for pair in set(pairs)}
                frame[f"field{place}"] = [indices[pair] for pair in pairs]
        frame.attrs["source"], n_rows = source, n_rows + len(frame)
        yield frame
    if not n_rows:
        raise InputError(f"{source} is empty.")


def libfm_table(lines: Iterable[str], source: str) -> pd.DataFrame:
    """All the lines, with the parts that its columns play unless the user says otherwise."""
    (frame,) = libfm_chunks(lines, source, None)
    fields = list(frame.columns[2:])
    values = [value for name in fields for value in frame[name].unique()]
    tabular = fields and len(set(values)) == len(values) and all(map(str.isdigit, values))
    is_yes_or_no = set(cells.texts(frame["label"])[1]) <= cells.LABELS.keys()
    frame.attrs["target"] = "label" if is_yes_or_no else "rating"
    frame.attrs["kinds"] = dict.fromkeys(fields, "categorical" if tabular else "ignored")
    frame.attrs["kinds"]["features"] = "ignored" if tabular else "weighted"
    return frame
