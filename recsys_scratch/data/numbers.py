"""Reading numbers as people write them, without guessing between decimals and thousands."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..nn.types import Array, Ids
from . import cells

NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")
ADVICE = "It should be a plain, finite number, such as -1234.5."
FIELD_ADVICE = f"{ADVICE} Leave a missing one empty, or name the column as --categorical."
SPELLING = r"^[-+]?(([1-9]\d?\d?({group}\d\d\d)+|\d+)({mark}\d*)?|{mark}\d+)([eE][-+]?\d+)?$"


def distinct_cells(column: pd.Series) -> tuple[Ids, pa.Array]:
    """The column as codes into its distinct cells, which are "" where a number is missing."""
    codes, values = cells.factorized(column)
    text = pa.array(values, "str")
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    text = pc.ascii_trim_whitespace(text)
    return codes, pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(NO_NUMBER)), "", text)


def matching(text: pa.Array, pattern: str) -> Array:
    return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)


def with_mark(text: pa.Array, mark: str) -> Array:
    """Each cell's number if `mark` is the decimal mark, or NaN."""
    group = "[, '’]" if mark == "." else "[. '’]"
    valid = matching(text, SPELLING.format(group=group, mark=f"[{mark}]"))
    plain = pc.replace_substring(pc.replace_substring_regex(text, f"{group}|^[+]", ""), mark, ".")
    return pc.if_else(valid, plain, None).cast("float64").to_numpy(zero_copy_only=False)


def parse(
    column: pd.Series,
    given: str | None = None,
    usual: str | None = None,
    required: bool = False,
    advice: str = "",
) -> tuple[Array, str | None]:
    """The column as float64, with NaN for what is missing, and its decimal mark if it shows one.

    `usual` is the training file's mark, or "" if that file showed none.
    """
    advice = advice or (ADVICE if required else FIELD_ADVICE)
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(np.float64, na_value=np.nan)
        cells.refuse_cells(column, np.isinf(values) | (np.isnan(values) & required), advice)
        return values, given or ("." if (values > np.floor(values)).any() else None)
    codes, text = distinct_cells(column)
    filled, readings = matching(text, "."), {mark: with_mark(text, mark) for mark in ".,"}
    if usual is None and matching(text, r"\.|^$").all():
        usual = "."  # 1.500 among cells like it
    question = "Does that mark stand before decimals or thousands? Give --decimal . or --decimal ,"
    values, mark = cells.settled(column, codes, readings, given, usual, question)
    if mark and not given:
        doubtful = np.zeros(len(text), dtype=bool)
        if not matching(text, rf"[{mark}]\d\d\d$|^$").all():  # nothing pads 4,500 but not 12,5
            doubtful |= matching(text, rf"^[-+]?[1-9]\d?\d?[{mark}]\d\d0$")
        other = readings["," if mark == "." else "."]
        thousands = np.abs(values) > np.abs(other)
        if mark != usual and thousands.sum() >= (np.isnan(other) & filled).sum():
            doubtful |= thousands  # one stray 1,5 mustn't make every 1.250 a thousand times larger
        cells.refuse_cells(column, doubtful[codes], question)
    cells.refuse_cells(column, (~np.isfinite(values) & (filled | required))[codes], advice)
    return values[codes], mark


def numbers(column: pd.Series, required: bool = False) -> Array:
    return parse(column, required=required)[0]
