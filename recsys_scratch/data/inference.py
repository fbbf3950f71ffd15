"""What a column is, where nobody has said. Its cells decide, and never its name."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ..errors import warn
from ..nn.fields import Field, Kind, Owner
from ..nn.types import Array, Ids
from . import cells, dates, numbers

# Such as $1,200.50, 45%, 3.5 kg and (2.5). They are refused, unless they are named as categories.
DRESSED_NUMBER = r"^(\W{0,3}\d+([,.' ]\d{3})*[.,]\d+[^\d|]{0,6}|[$€£¥] ?[\d,.]+|[\d,.]+ ?[%$€£¥])$"
FEW = 50  # distinct values, which work as categories whatever they mean
UNIX_YEARS = (8e8, 2.2e9)  # 1995 to 2039, in seconds
# "whole" is many whole numbers, which may be codes or quantities and are read as both.
ColumnKind: TypeAlias = Kind | Literal["whole", "time", "ignored"]


def infer_kind(column: pd.Series, date_format: str | None) -> ColumnKind:
    """A kind, from a spread of the distinct cells. "numeric" may yet prove to be whole numbers."""
    codes, distinct = pd.factorize(column.map(cells.as_text) if column.dtype == object else column)
    sample = pd.Series(distinct[:: len(distinct) // cells.GLANCE + 1])
    _, text = numbers.distinct_cells(sample)
    if not (spelled := [cell for cell in text.to_pylist() if cell]):
        return "categorical" if any(cells.texts(sample)[1]) else "ignored"
    is_date = np.array([bool(dates.DATE_LIKE.match(cell)) for cell in spelled])
    if "%" in (date_format or ""):
        is_date |= dates.by_pattern(pd.Series(spelled), str(date_format)).notna().to_numpy()
    if is_date.mean() > 0.9:
        return "time"
    is_number = ~np.isnan(np.fmin(*(numbers.with_mark(text, mark) for mark in ".,")))
    is_dressed = numbers.matching(text, DRESSED_NUMBER)
    if (is_number | is_dressed).sum() > len(spelled) / 2:
        is_code = numbers.matching(text, r"^(0\d+|\d{16,})$").any()  # no quantity is written so
        only_whole = not numbers.matching(text, r"\d[.,]\d*[1-9]|[.,]\d{3}|e-").any()
        if only_whole and not is_dressed.any() and len(distinct) <= FEW:
            return "time" if is_number.all() and _are_times(sample) else "categorical"
        if is_code and only_whole:
            in_full = numbers.matching(text, r"^\d{13}(000)+$|^$").all()  # micro- or nanoseconds
            return "time" if in_full and _are_times(sample) else "categorical"
        return "numeric"
    if any("|" in cell for cell in spelled) or all(map(cells.BRACKETED.fullmatch, spelled)):
        return "multi"
    if len(distinct) > max(FEW, 0.9 * len(codes)):
        warn(
            f"Column {column.name!r} is read as categories, but its values seldom repeat. If it is "
            "a title or a list, name it as the --title or as --multi; otherwise consider --ignore."
        )
    return "categorical"


def kind_of_numbers(values: Array) -> ColumnKind:
    """Fractions make a quantity. Whole numbers that count the rows say nothing."""
    distinct = pd.unique(values[~np.isnan(values)])
    if _are_times(pd.Series(distinct)):
        return "time"
    if (distinct % 1).any():
        return "numeric"
    if len(distinct) <= FEW:
        return "categorical"
    return "ignored" if (np.diff(values) == 1).all() else "whole"


def _are_times(column: pd.Series) -> bool:
    """Unix times in any unit, an hour or more apart; or days written as 20240331."""
    values = numbers.numbers(column)
    low, high = np.nanquantile(values, [0.02, 0.98], method="nearest")  # past an odd 0 or -1
    if low > 19e6 and high < 21e6:
        return bool(dates.by_pattern(column.map(cells.as_text), "%Y%m%d").notna().all())
    return any(
        UNIX_YEARS[0] < low / unit < high / unit - 3600 < UNIX_YEARS[1]
        for unit in (1, 1e3, 1e6, 1e9)
    )


def warn_of_unnamed_label(frame: pd.DataFrame, inferred: Iterable[Field]) -> None:
    for field in inferred:
        if (field.kind, field.owner) == ("categorical", "context"):
            _, distinct = cells.texts(frame[field.name])
            if len(distinct) == 2 and all(text.lower() in cells.LABELS for text in distinct):
                warn(f"Every row counts as a positive. If {field.name!r} is a label, name it so.")


def earlier_rows(ids: pd.Series) -> tuple[Ids, Ids]:
    """The rows that repeat an id, and for each the previous row with that id."""
    codes, _ = cells.texts(ids)
    order = np.argsort(codes, kind="stable")
    repeats = codes[order][1:] == codes[order][:-1]
    return order[1:][repeats], order[:-1][repeats]


def infer_owner(codes: Ids, repeats: Mapping[Owner, tuple[Ids, Ids]]) -> Owner:
    """A column that hardly ever changes within an item is the item's, and likewise for users.

    Taken for context, an item's genre would stay in the row when other items are put in, and so
    tell a ranking model which of them is the real one.
    """
    differ_by_chance = 1 - np.square(np.bincount(codes) / len(codes)).sum()
    for owner, (rows, earlier) in repeats.items():
        expected = differ_by_chance * len(rows)
        if expected >= 5 and (codes[rows] != codes[earlier]).sum() <= 0.1 * expected:
            return owner
    return "context"


def place_of(column: pd.Series, codes: Ids) -> tuple[int, ...]:
    """What fields are sorted by, so that neither a column's name nor its place changes a score."""
    top = column.head(cells.GLANCE)
    values = numbers.numbers(top) if pd.api.types.is_numeric_dtype(top) else np.zeros(0)
    checksums = (
        zlib.crc32(part.astype("<f4").tobytes()) for part in (codes, np.nan_to_num(values))
    )
    return -int(codes.max()), *checksums
