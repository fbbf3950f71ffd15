"""A CSV or the like. Its top lines give the layout, and then Arrow reads it in one call."""

import csv
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...errors import InputError, warn
from ..numbers import NO_NUMBER
from .reading import Reading

SEPARATORS = ("\t", "::", ";", ",", "|")  # of those that fit equally well, the first is taken
TOP_LINES, PART_BYTES = 200, 2**24
TEXT = pa.dictionary(pa.int32(), pa.string())  # each distinct cell is stored once
STAND_IN = "\x1f"  # for a separator of several bytes, which Arrow doesn't take
NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?|\d+[-/]\d+[-/]\d+.*", re.IGNORECASE)


class TextLayout(NamedTuple):
    separator: str
    names: list[str]
    lines_above: int  # the rows: any title, and any header


def delimited_parts(file: TextIO, path: Path, given: Reading, usual: Reading) -> Iterator[pa.Table]:
    """The rows, with every cell as text. `usual` is how a model's training file was read."""
    given = replace(given, quote=given.quote or usual.quote)
    top = [line.lstrip("\ufeff") for line in islice(file, TOP_LINES)]
    separator, names, lines_above = _layout(top, path, given, usual)
    delimiter = separator if len(separator.encode()) == 1 else STAND_IN
    quote = "" if given.quote == "none" else given.quote or '"'
    rest = iter(lambda: file.read(2**18) + file.readline(), "")
    with tempfile.TemporaryDirectory() as folder:
        copy, quoting, spanning = Path(folder) / "rows", bool(quote and given.quote), False
        is_open, doubtful = False, ""
        with copy.open("w", encoding="utf-8", newline="") as target:
            for block in chain(["\n", "".join(top[lines_above:])], rest):
                target.write(block := _tidy(block.replace(separator, delimiter), delimiter))
                # If each line is a whole row as it stands, no quote can join cells or lines.
                for line in block.split("\n") if quote and quote in block else ():
                    quoting |= quote in line and line.count(delimiter) != len(names) - 1
                    was_open, is_open = is_open, line.count(quote) % 2 == 1
                    spanning |= is_open
                    doubtful = doubtful or (line if was_open and is_open else "")
        if doubtful and not quoting:
            raise InputError(
                f"In {path}, is the line {doubtful[:60]!r} a row, or the end of a quoted cell from "
                "the line above? Give --quote none or --quote '\"'."
            )
        source = _Rows(copy, path, lines_above, len(names), delimiter, quote if quoting else "")
        if quoting and spanning:
            source.refuse_a_bad_line()
        for part in source.parts():
            columns = part.columns if quoting else [_unquoted(c, quote) for c in part.columns]
            yield pa.table(columns, names, metadata={"separator": separator})


class _Rows(NamedTuple):
    copy: Path  # a blank line, and then the rows
    path: Path
    lines_above: int
    width: int
    delimiter: str
    quote: str

    def parts(self) -> Iterator[pa.RecordBatch]:
        if self.copy.stat().st_size < 999 and not self.copy.read_bytes().strip(b"\n"):
            return
        names = list(map(str, range(self.width)))
        text = dict.fromkeys(names, TEXT)
        options = (
            pyarrow.csv.ReadOptions(column_names=names, block_size=PART_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char=self.quote or False,
                newlines_in_values=bool(self.quote),
            ),
            pyarrow.csv.ConvertOptions(
                column_types=text, null_values=[""], strings_can_be_null=True
            ),
        )
        try:
            with pa.OSFile(str(self.copy)) as file:
                yield from pyarrow.csv.open_csv(file, *options)
        except pa.ArrowInvalid as error:
            self.refuse_a_bad_line()
            raise InputError(f"{self.path} can't be read as a table. {error}") from None

    def refuse_a_bad_line(self) -> None:
        """Arrow names no line, and lets a quote that is never closed swallow the rows below it."""
        csv.field_size_limit(max(PART_BYTES, csv.field_size_limit()))
        line, quote = self.lines_above, self.quote or None
        advice = "If quotes are plain text in this file, give --quote none."
        with self.copy.open(encoding="utf-8", newline="") as file:
            rows = csv.reader(file, delimiter=self.delimiter, quotechar=quote, strict=True)
            try:
                for cells in rows:
                    if cells and len(cells) != self.width:
                        raise _ragged(self.path, line, cells, self.width)
                    line = self.lines_above + rows.line_num
            except csv.Error:
                fault = f"Line {line} of {self.path} has an unclosed or stray quote. {advice}"
                raise InputError(fault) from None


def _ragged(path: Path, line: int, cells: list[str], width: int) -> InputError:
    return InputError(
        f"Line {line} of {path} has too {'few' if len(cells) < width else 'many'} cells, "
        f"{len(cells)} for {width} columns: {str(cells)[:80]}. Mend or remove it, or give the "
        "file's --separator or --quote. If it's the last line, is the file cut off?"
    )


def _tidy(block: str, delimiter: str) -> str:
    """Without lines of spaces, or spaces before an opening quote."""
    if " " not in block:
        return block
    if block.startswith(" ") or "\n " in block:
        block = re.sub(r'(?m)^ +(?="[^"]|$)', "", block)
    if '"' in block and f"{delimiter} " in block:
        block = re.sub(rf'({re.escape(delimiter)}) +(?="[^"])', r"\1", block)
    return block


def _unquoted(column: pa.DictionaryArray, quote: str) -> pa.DictionaryArray:
    """Take the quotes off each cell that is quoted from end to end."""
    if not quote or not pc.any(pc.starts_with(column.dictionary, quote)).as_py():
        return column
    bare = pa.array([_bare(text, quote) or None for text in column.dictionary.to_pylist()], "str")
    return bare.take(column.indices).dictionary_encode()


def _bare(cell: str, quote: str) -> str:
    inside = cell[1:-1]
    whole = cell == quote + inside + quote and quote not in inside.replace(2 * quote, "")
    return inside.replace(2 * quote, quote) if whole else cell


def _split(top: list[str], separator: str, quote: str | None) -> dict[int, list[str]]:
    """The cells of each row that isn't blank, by the number of its last line."""
    lines = (line.replace(separator, STAND_IN)[: csv.field_size_limit() // 2] for line in top)
    mark = None if quote == "none" else quote or '"'
    reader = csv.reader(lines, delimiter=STAND_IN, quotechar=mark, skipinitialspace=True)
    rows = {}
    for row in reader:
        if (cells := [cell.replace(STAND_IN, separator).strip() for cell in row]) not in ([], [""]):
            rows[reader.line_num] = cells
    return rows


def _layout(top: list[str], path: Path, given: Reading, usual: Reading) -> TextLayout:
    """The separator is the one that gives the most rows one width. Above the first is a title."""
    fits = []
    for separator in [given.separator] if given.separator else [usual.separator, *SEPARATORS]:
        if separator and (rows := _split(top, separator, given.quote)):
            widths = Counter(map(len, rows.values()))
            width = max(widths, key=lambda w: (widths[w] * min(w, 2), w))
            fits.append((widths[width] / len(rows) * (width > 1), width, separator, rows))
    if not fits:
        raise InputError(f"{path} is empty.")
    _, width, separator, rows = max(fits, key=lambda fit: fit[0])
    # A spreadsheet pads its title to the table's width.
    whole = {n: row for n, row in rows.items() if len(row) == width and any(row[width > 1 :])}
    start, first = next(iter(whole.items() or rows.items()))
    if width == 1 and re.fullmatch(r"\S+( \d+:\S+)+", first[0]):
        raise InputError(f"If {path} is in libFM's format, end its name with .libfm.")
    header = _is_header(first, list(whole.values())[1:], given)
    if header is None:
        raise InputError(
            f"Is line {start} of {path} a header or a row? Give --header or --no-header."
        )
    if header and (title := [row[0] for n, row in rows.items() if n < start and any(row)]):
        warn(f"Skipped {len(title)} line(s) above the table in {path}: {title[0][:60]!r}.")
    remembered = usual.columns if len(usual.columns or ()) == width else None
    names = given.columns or (first if header else remembered or range(1, width + 1))
    if len(names) != width:
        raise InputError(f"{path} has {width} columns, but {len(names)} are named.")
    names = [str(name) or f"column{place}" for place, name in enumerate(names)]
    for name in (name for name, n in Counter(names).items() if n > 1):
        raise InputError(f"Two columns of {path} are called {name!r}. Name them with --columns.")
    return TextLayout(separator, names, start if header else 0)


def _is_header(first: list[str], below: list[list[str]], given: Reading) -> bool | None:
    """A header has words above numbers, or letters alone above codes. None if in doubt."""

    def level(cell: str) -> int:
        return 2 if NUMBER.fullmatch(cell) else any(map(str.isdigit, cell))

    if given.header is not None:
        return given.header
    if first == list(map(str, range(max(3, len(first))))):  # pandas's names, or a row of ids
        return None
    if {name.casefold() for name in given.columns or ()} & {cell.casefold() for cell in first}:
        return True
    columns = [
        [c for c in cells if c.lower() not in NO_NUMBER] for cells in zip(*below, strict=True)
    ]
    pairs = [pair for pair in zip(first, columns, strict=False) if pair[0].lower() not in NO_NUMBER]
    stands_out = any(cells and level(cell) < min(map(level, cells)) for cell, cells in pairs)
    has_number = 2 in map(level, first)
    if given.columns:  # which are meant for a file without a header
        is_row = has_number or (not stands_out and any(cell in cells for cell, cells in pairs))
        return False if is_row else None
    words_above_numbers = any(level(c) < 2 and {*map(level, cells)} == {2} for c, cells in pairs)
    return words_above_numbers or not has_number
