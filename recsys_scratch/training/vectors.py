"""Starting embeddings that the user brings, such as word2vec's."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..data import cells
from ..data.coders import Vocabulary
from ..data.encoder import Encoder
from ..data.io.files import read_table
from ..data.numbers import numbers
from ..errors import InputError, warn
from ..models import Model

# A DataFrame indexed by value, a dict from value to vector, or a file.
VectorsLike: TypeAlias = pd.DataFrame | Mapping[Any, Any] | str | PathLike[str]
WORD2VEC_SUFFIXES = {".vec", ".w2v", ".txt"}


def as_vectors(field: str, given: VectorsLike) -> pd.DataFrame:
    """Finite numbers, with one row for each value, spelled as the encoder spells it."""
    if isinstance(given, str | PathLike):
        table = _read(Path(given), field)
    elif isinstance(given, Mapping):
        table = pd.DataFrame(
            [dict(enumerate(np.ravel(row))) for row in given.values()], list(given)
        )
    elif isinstance(given, pd.DataFrame):
        table = given.copy(deep=False)
    else:
        raise InputError(f"The vectors for {field!r} should be a DataFrame, a dict or a file.")
    table.attrs["source"] = f"the vectors for {field!r}"
    if table.empty:
        raise InputError(f"The vectors for {field!r} hold no numbers.")
    columns = [numbers(column, required=True) for _, column in table.items()]
    values = pd.Index([cells.as_text(value) for value in table.index], dtype=object)
    if values.has_duplicates:
        raise InputError(f"{field!r} has two vectors for {values[values.duplicated()][0]!r}.")
    return pd.DataFrame(np.column_stack(columns), index=values)


def _read(path: Path, field: str) -> pd.DataFrame:
    """word2vec's text format, or a table with the values in the field's column, or the first."""
    if not (path.is_file() and WORD2VEC_SUFFIXES.intersection(map(str.lower, path.suffixes))):
        table = read_table(path).dropna(axis=1, how="all")
        try:
            return table.set_index(cells.find_column(table, field))
        except InputError:
            return table.set_index(table.columns[0])
    layout: dict[str, Any] = {"sep": r"\s+", "header": None, "quoting": 3, "na_filter": False}
    try:
        counts = pd.read_csv(path, nrows=1, **layout).iloc[0]
        table = pd.read_csv(path, skiprows=1, dtype={0: str}, **layout).set_index(0)
    except ValueError as error:
        raise InputError(f"{path} can't be read as word2vec's text format: {error}") from None
    if tuple(counts) != table.shape:
        expected = f"count its vectors and their length, as '{len(table)} {table.shape[1]}'"
        raise InputError(f"The first line of {path} should {expected}. A table belongs in a .csv.")
    return table


def put_vectors(model: Model, encoder: Encoder, field: str, vectors: pd.DataFrame) -> None:
    """Start the field's rows at their vectors. Values without one keep their random start."""
    place = encoder.layout.place(field)
    coder = encoder.all_coders[place]
    if not isinstance(coder, Vocabulary):
        raise InputError(f"{field!r} is a number, so it has no values to give vectors to.")
    found = vectors.index.get_indexer(pd.Index(coder.values, dtype=object))
    (matched,) = np.nonzero(found >= 0)
    if not len(matched):
        examples = f"It holds {list(coder.values[:3])}; they are for {list(vectors.index[:3])}."
        raise InputError(f"No value of {field!r} is among its vectors. {examples}")
    if len(matched) < len(found):
        warn(f"{len(found) - len(matched):,} of {len(found):,} values of {field!r} have no vector.")
    rows = encoder.layout.offsets[place] + 1 + matched
    model.start_vectors(place, rows, vectors.to_numpy(np.float32)[found[matched]])
