"""Reading dates as people write them, without guessing the order of day, month and year."""

import re
import warnings

import numpy as np
import pandas as pd

from ..errors import InputError
from ..nn.types import Array
from . import cells, numbers

ORDERS = {"ymd": "%y/%m/%d", "dmy": "%d/%m/%y", "mdy": "%m/%d/%y"}
THREE_NUMBERS = r"^(\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4})(?!\d)[.,T]?(.*)$"
# A year with a month, as digits or by name; or a date with the year last
DATE_LIKE = re.compile(
    r"\d{4}([./-]) ?\d\d?\1 ?\d|\d{4}-(0\d|1[0-2])$|\d{8}T\d|"
    r"\d\d?([./-]) ?\d\d?\3 ?\d\d(?!\d*\.\d)|"
    r"(?=.*\d\d).*(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*.*\d",
    re.IGNORECASE,
)
ADVICE = (
    "A time is a number, or a date such as 2024-03-31 18:05 +01:00. For another spelling give "
    "--date-format, such as '%d.%m.%Y'. If the column isn't the rows' time, --ignore it."
)
QUESTION = "Which is the day, the month and the year? Give --date-format dmy, mdy or ymd."


def times(column: pd.Series) -> Array:
    """Numbers as they are, and dates as seconds since 1970."""
    read, _ = parse(column)
    return read.to_numpy(np.float64) if pd.api.types.is_numeric_dtype(read) else _seconds(read)


def parse(
    column: pd.Series,
    given: str | None = None,
    usual: str | None = None,
    decimal: str | None = None,
) -> tuple[pd.Series, str | None]:
    """The column as numbers or as dates in UTC, and the format or order that it was read by."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if pd.api.types.is_datetime64_any_dtype(column):
        cells.refuse_cells(column, column.isna().to_numpy(), ADVICE)
        return pd.to_datetime(column, utc=True, cache=False), None
    pattern = next((form for form in (given or usual,) if form and form.lower() not in ORDERS), "")
    glanced = cells.texts(column.head(cells.GLANCE))[1]
    if given and not pattern and all(re.fullmatch(r"\d{7,8}", cell) for cell in glanced):
        pattern = ORDERS[given.lower()].replace("/", "").replace("y", "Y")  # as in 31032024
        column = column.map(lambda cell: cells.as_text(cell).zfill(8))
    if not pattern and 2 * sum(map(bool, map(DATE_LIKE.match, glanced))) < len(glanced):
        cells.refuse_cells(column, column.isna().to_numpy(), ADVICE)
        values, _ = numbers.parse(column, decimal, required=True, advice=ADVICE)
        return pd.Series(values, column.index, name=column.name), None
    codes, distinct = cells.texts(column)
    text = pd.Series(distinct, dtype=object)
    seconds, order = _seconds(by_pattern(text, pattern)), pattern or None
    if (rest := np.isnan(seconds)).any():
        seconds[rest] = _year_first(text[rest])
    parts = text[np.isnan(seconds)].str.extract(THREE_NUMBERS).dropna()
    if len(parts) and not pattern:
        readings = {name: seconds.copy() for name in ORDERS}
        day_of, days = pd.factorize(parts[0].str.replace(r"[./-] ?", "/", regex=True))
        clock_of, clocks = pd.factorize(parts[1].str.strip())
        time_of_day = _year_first("1970-01-01 " + pd.Series(clocks, dtype=object))[clock_of]
        for name, short in ORDERS.items():
            two, four = (by_pattern(pd.Series(days), f) for f in (short, short.replace("y", "Y")))
            day = np.where(two.isna(), _seconds(four.where(four.dt.year > 999)), _seconds(two))
            readings[name][parts.index] = day[day_of] + time_of_day
        seconds, order = cells.settled(column, codes, readings, given, usual, QUESTION)
    cells.refuse_cells(column, np.isnan(seconds)[codes], ADVICE)
    moments = (seconds * 1e6).round().astype(np.int64).astype("datetime64[us]")[codes]
    return pd.Series(moments, column.index, name=column.name).dt.tz_localize("UTC"), order


def by_pattern(text: pd.Series, pattern: str) -> pd.Series:
    """Dates by strptime's codes, or NaT. Without a pattern, by ISO 8601."""
    try:
        return pd.to_datetime(text, format=pattern or "ISO8601", errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {pattern} won't do: {error}.") from None


def _year_first(text: pd.Series) -> Array:
    """Seconds for dates that show their order, by a long year in front or a month's name."""
    seconds = _seconds(by_pattern(text, ""))
    plain = text.str.match(r"\d{4}\D") | ~text.str.match(r"\d+[./-] ?\d+[./-]")
    rest = np.isnan(seconds) & plain & text.map(lambda cell: bool(DATE_LIKE.match(cell)))
    # dateutil takes GMT+8 for 8 hours behind, and drops the name of any other zone.
    spelled = text[rest].str.replace(r"(?i)(GMT|UTC) ?(?=[+-]\d)", "", regex=True)
    spelled = spelled.mask(
        spelled.str.contains(r":\d\d.*\b(?!AM|PM|UTC|GMT)[A-Z]{2,5}\b(?! ?\d\d?\b)")
    )
    with warnings.catch_warnings(action="ignore"):
        seconds[rest] = _seconds(pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True))
    return seconds


def _seconds(moments: pd.Series) -> Array:
    return (moments - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds().to_numpy(copy=True)
