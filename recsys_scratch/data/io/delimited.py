"""A CSV or TSV as DuckDB sees it. DuckDB finds the separator, the header and any title."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ...errors import InputError, warn

TITLE_ROWS = 10  # that are looked through for the header
UNNAMED = re.compile(r"column\d+")  # DuckDB's name for an empty header cell
AS_TYPED = "quote='\"', comment='', hive_partitioning=false"


@dataclass(frozen=True)
class Delimited:
    database: Any
    copy: Path  # in UTF-8, with one kind of line end
    path: Path  # of the original, for messages
    separator: str | None
    columns: Sequence[str]

    def _source(self, separator: str | None = None) -> str:
        separator = separator or self.separator
        delimiter = f", delim={_quoted(separator)}" if separator else ""
        return _quoted(str(self.copy)) + delimiter

    def layout(self) -> tuple[str, list[str]]:
        """A query for the rows, as columns c0, c1 and so on, and their real names."""
        found = "Delimiter, Escape, SkipRows, HasHeader, Columns"
        sniffing = f"select {found} from sniff_csv({self._source()}, quote='\"', comment='')"
        separator, escape, skip, has_header, columns = self.database.sql(sniffing).fetchall()[0]
        names = [column["name"] for column in columns]
        with self.copy.open(encoding="utf-8-sig") as file:
            top = list(islice(file, skip + TITLE_ROWS))
        if len(names) == 1 and set("".join(top)) & set(",;\t") and not self.separator:
            self.refuse_ragged()  # no separator fits every row
        if len(names) == 1 and "::" in names[0]:
            raise InputError(f"To split the cells of {self.path}, give --separator ::")
        if len(names) == 1 and re.fullmatch(r"\S+( \d+:\S+)+", names[0]):
            raise InputError(f"If {self.path} is in libFM's format, end its name with .libfm.")
        has_header &= not any(re.fullmatch(r"0\d+", name) for name in names)  # that is an id
        if not has_header and separator in "".join(top[:skip]):
            self.refuse_ragged()  # it skipped rows to make the rest fit

        if has_header and sum(not UNNAMED.fullmatch(name) for name in names) <= 1 < len(names) - 1:
            # A spreadsheet pads its title, and the empty rows below it, to the table's width.
            padded = (n for n, line in enumerate(top) if n > skip and _cells(line, separator) > 1)
            skip = next(padded, skip)
            again = f"{self._source(separator)}, skip={skip}, header=true, {AS_TYPED}"
            names = self.database.sql(f"from read_csv({again}, all_varchar=true) limit 0").columns
        if title := [
            line.strip(f'{separator}" \n') for line in top[:skip] if _cells(line, separator)
        ]:
            warn(f"Skipped {len(title)} line(s) above the table in {self.path}: {title[0][:60]!r}.")

        if self.columns:
            if len(self.columns) != len(names):
                raise InputError(
                    f"{self.path} has {len(names)} columns, but {len(self.columns)} are named."
                )
            given = [name.strip() for name in self.columns]
            has_header = has_header and any(
                a.casefold() == b.casefold() for a, b in zip(given, names, strict=True)
            )
            names = given
        elif not has_header:
            names = [str(place + 1) for place in range(len(names))]
        if len(set(names)) < len(names):
            raise InputError(f"Two columns of {self.path} have been given the same name.")
        types = ", ".join(f"'c{place}': 'varchar'" for place in range(len(names)))
        escape = escape if len(escape) == 1 else '"'
        options = f"skip={skip}, header={has_header}, escape={_quoted(escape)}, columns={{{types}}}"
        options += f", auto_detect=false, store_rejects=true, rejects_limit=100, {AS_TYPED}"
        return f"from read_csv({self._source(separator)}, {options})", names

    def refuse_rejects(self) -> None:
        first = "select line, error_type, csv_line from reject_errors order by line limit 1"
        for line, kind, text in self.database.sql(first).fetchall():
            fault = {"MISSING COLUMNS": "too few cells", "TOO MANY COLUMNS": "too many cells"}
            raise InputError(
                f"Line {line} of {self.path} has {fault.get(kind, 'an unclosed or stray quote')}: "
                f"{text.strip()[:80]!r}. Mend or remove it. If it's the last, is the file cut off?"
            )

    def refuse_ragged(self) -> NoReturn:
        """Read again, tolerantly, only to name a bad line. Pass over a title if that helps."""
        import duckdb

        def n_rejects(skip: int) -> int:
            options = f"skip={skip}, all_varchar=true, store_rejects=true, {AS_TYPED}"
            self.database.execute("drop table if exists reject_errors")
            self.database.execute("drop table if exists reject_scans")
            self.database.execute(
                f"create or replace table t as from read_csv({self._source()}, {options})"
            )
            return self.database.sql("select count(distinct line) from reject_errors").fetchall()[
                0
            ][0]

        with suppress(duckdb.Error):
            if (first := n_rejects(0)) > 2:
                n_rejects(next((skip for skip in (1, 2, 3) if 0 < 2 * n_rejects(skip) < first), 0))
            self.refuse_rejects()
        raise InputError(
            f"{self.path} can't be read as a table. Each row needs as many cells as the header, "
            "and each quote must be closed. If the separator is unusual, give --separator."
        )

    def categoricals(self, rows: str, names: Sequence[str]) -> pd.DataFrame:
        self.database.execute(f"create table rows as {rows}")
        self.refuse_rejects()
        read = {name: _categorical(self.database, f"c{n}") for n, name in enumerate(names)}
        return pd.DataFrame(read, copy=False)

    def chunks(self, rows: str, names: Sequence[str], size: int) -> Iterator[pd.DataFrame]:
        result = self.database.execute(rows)
        while len(part := result.fetch_df_chunk(size // 2048)):  # DuckDB counts in such vectors
            yield part.set_axis(names, axis=1)
        self.refuse_rejects()


def _categorical(database: Any, column: str) -> pd.Categorical:
    """Cells are told apart by their 64-bit hashes, so that each text is fetched only once."""
    hashes = database.execute(f"select hash({column}) as h from rows").fetchnumpy()["h"]
    codes, _ = pd.factorize(hashes)  # numbered in the order of their first rows
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    database.register("firsts", pd.DataFrame({"place": firsts}))
    query = f"select {column} from rows semi join firsts on rowid = place order by rowid"
    recoded, texts = pd.factorize(database.execute(query).df()[column])  # an empty cell is -1
    return pd.Categorical.from_codes(recoded[codes], texts, validate=False)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _cells(line: str, separator: str) -> int:
    """About how many of a line's cells are filled."""
    return sum(bool(cell.strip()) for cell in re.sub(r'"[^"]+"', "x", line).split(separator))
