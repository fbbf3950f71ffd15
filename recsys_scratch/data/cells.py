"""A table's columns by name, and their cells as ids or lists.

Each reader looks at a distinct value once, and an error names the first cell it can't read.
"""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, unknown
from ..nn.types import Array, Ids, Mask
from .spelling import plain

LIST_SEPARATOR = "|"
MAX_LIST_LENGTH = 256
SAVED_INDEX = ("column0", "Unnamed: 0")  # a first column with no name, as we and pandas call it
GLANCE = 2000  # cells that are enough to tell text from numbers
COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
LABELS = {"1": 1, "+1": 1, "true": 1, "yes": 1, "0": 0, "-1": 0, "false": 0, "no": 0}
LABELS |= {"y": 1, "n": 0}
# Lists as Python, JSON and SQL write them
BRACKETED = re.compile(r"""\[.*\]|\{[^:]*\}|\((['"].*|[\d, ]*)\)|set\(\)""", re.DOTALL)
_ENTRY = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'|(\d+(?=[\d\s]*$)|[^,\s][^,]*)""")
_TIDY = bytes([0, *range(ord("!"), ord(".")), *range(ord("/"), ord("~") + 1)])
_WHOLE_FLOAT = re.compile(r"-?\d+\.0+")


def source_of(table: pd.DataFrame | pd.Series) -> str:
    return table.attrs.get("source", "the table")


def find_column(frame: pd.DataFrame, name: str) -> Any:
    """The column called `name`; failing that, the one that differs only in case or spacing."""
    if frame.columns.is_unique and isinstance(name, str) and name in frame.columns:
        return name
    wanted = plain_name(name)
    matches = [column for column in frame.columns if str(column) == str(name)] or [
        column for column in frame.columns if plain_name(column) == wanted
    ]
    if len(matches) > 1:
        raise InputError(f"In {source_of(frame)}, {len(matches)} columns are called {name!r}.")
    if not matches:
        error = unknown(f"column of {source_of(frame)} called", str(name), map(str, frame.columns))
        if list(frame.columns[:2]) == ["1", "2"]:
            raise InputError(f"{error} It has no header: use these numbers, or give --columns.")
        if frame.shape[1] == 1:
            raise InputError(f"{error} If that is several columns, give the --separator.")
        raise error
    return matches[0]


def plain_name(name: Any) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFC", str(name))).strip().casefold()


def column_of(frame: pd.DataFrame, name: str) -> pd.Series:
    return frame[find_column(frame, name)]


def refuse_cells(column: pd.Series, bad: Mask, advice: str) -> None:
    """Raise an error that names the first bad cell, if there is one."""
    if bad.any():
        first = int(bad.argmax())
        text = as_text(column.iloc[first])
        found = f"holds {text[:60]!r}" if text else "is empty"
        where = f"In {source_of(column)}, column {column.name!r}, row {column.index[first]}"
        raise InputError(f"{where} {found}. {advice}")


def as_text(value: Any) -> str:
    """One spelling for one id: 42, 42.0 and " 42" are "42", but "042" stays. Missing is ""."""
    if isinstance(value, COLLECTIONS):
        return LIST_SEPARATOR.join(map(as_text, value))
    if not isinstance(value, str) and pd.isna(value):
        return ""
    text = unicodedata.normalize("NFC", str(value).strip()).removesuffix(" 00:00:00")
    return text.partition(".")[0] if "." in text and _WHOLE_FLOAT.fullmatch(text) else text


def factorized(column: pd.Series) -> tuple[Ids, list[str]]:
    """The column as codes into its distinct cells. Text stays just as it is."""
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(as_text)  # lists can't be hashed
    codes, values = pd.factorize(column)
    if values.dtype.kind in "iu":
        listed = list(map(str, values.tolist()))
    else:
        listed = np.asarray(values, dtype=object).tolist()
        if pd.api.types.infer_dtype(listed) != "string":
            listed = list(map(as_text, listed))
    if codes.min(initial=0) < 0:
        codes[codes < 0] = len(listed)
        listed.append("")
    return codes, listed


def texts(column: pd.Series) -> tuple[Ids, list[str]]:
    """The column as codes into its distinct texts."""
    codes, listed = factorized(column)
    untidy = "\0".join(listed).encode(errors="replace").translate(None, _TIDY)
    if not untidy and listed.count("") <= 1:
        return codes, listed
    merged, distinct = pd.factorize(np.array([as_text(value) for value in listed], dtype=object))
    return merged[codes], distinct.tolist()


def codes(column: pd.Series, cased: bool) -> Ids:
    """A number for each cell, shared by those that mean the same, in the order of first rows."""
    if column.dtype.kind not in "fiubM":
        numbered, distinct = texts(column)
        if (keys := plain(distinct, cased)) is not distinct:
            numbered = pd.factorize(np.array(keys, dtype=object))[0][numbered]
        return pd.factorize(numbered)[0]
    return pd.factorize(column, use_na_sentinel=False)[0]


def filled(column: pd.Series) -> Mask:
    codes, distinct = texts(column)
    return np.array([text != "" for text in distinct], dtype=bool)[codes]


def settled(
    column: pd.Series,
    codes: Ids,
    readings: Mapping[str, Array],
    given: str | None,
    usual: str | None,
    question: str,
) -> tuple[Array, str | None]:
    """The reading of the distinct cells that holds, and its name if the cells tell them apart.

    `readings` has NaN where one fails. Those that fail least remain, with the training file's
    `usual` one, and a cell on which they disagree is refused.
    """
    if given:
        return readings[given.lower()], given.lower()
    n_read = {name: np.isfinite(values).sum() for name, values in readings.items()}
    best = [name for name, n in n_read.items() if n == max(n_read.values())]
    if usual in best:
        return readings[usual], usual
    rivals = np.array([readings[name] for name in readings if name in best or name == usual])
    refuse_cells(column, (np.fmin.reduce(rivals) < np.fmax.reduce(rivals))[codes], question)
    return readings[best[0]], best[0] if len(best) == 1 else None


def with_bars(column: pd.Series, given: str | None, usual: str | None) -> tuple[pd.Series, str]:
    """Lists respelled as a|b|c, and the pattern of what may separate their values."""
    numbered, distinct = texts(column)
    bare = "".join(cell for cell in distinct if not BRACKETED.fullmatch(cell))
    found = [mark for mark in "|,;" if mark in bare]
    if found == [",", ";"] and not (given or usual):
        doubtful = np.array([";" in cell for cell in distinct])[numbered]
        refuse_cells(column, doubtful, "Does , or ; separate its values? Give --list-separator.")
    # A mark that no training value holds can only be a separator.
    marks = "".join(mark for mark in "|,;" if mark not in found[1:])
    pattern = re.escape(given) if given else usual or f"[{marks}]"

    def respelled(cell: str) -> str:
        if not BRACKETED.fullmatch(cell):
            return re.sub(pattern, LIST_SEPARATOR, cell)
        entries = _ENTRY.findall(cell.removeprefix("set")[1:-1])
        return LIST_SEPARATOR.join(_unescaped(double) + "".join(rest) for double, *rest in entries)

    if (spelled := list(map(respelled, distinct))) != distinct:
        merged = pd.Categorical([cell or None for cell in spelled]).take(numbered)
        column = pd.Series(merged, column.index, name=column.name)
    return column, pattern


def _unescaped(text: str) -> str:
    try:
        return json.loads(f'"{text}"') if "\\" in text else text
    except ValueError:
        return text


def lists(column: pd.Series) -> tuple[Ids, list[list[str]]]:
    """The column as codes into its distinct cells, each a sorted list without repeats."""
    codes, distinct = texts(column)
    cells = [sorted({*map(as_text, text.split(LIST_SEPARATOR))} - {""}) for text in distinct]
    too_long = np.array([len(cell) > MAX_LIST_LENGTH for cell in cells], dtype=bool)
    refuse_cells(column, too_long[codes], f"A cell may list at most {MAX_LIST_LENGTH} values.")
    return codes, cells


def split_weight(value: str) -> tuple[str, float]:
    """A weighted list's "7:0.5" as ("7", 0.5)."""
    name, _, weight = value.partition(":")
    try:
        return name, float(weight or 1)
    except ValueError:
        raise InputError(f"A weighted list holds {value[:60]!r}, not a pair like 7:0.5.") from None
