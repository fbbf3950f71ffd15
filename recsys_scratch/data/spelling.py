"""Finding a value however it is spelled: in another case, width or spacing."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..nn.types import Ids

_MIXED_CASE = re.compile(r"[a-z\d][A-Z]")


def plain(texts: Sequence[str], cased: bool) -> Sequence[str]:
    """One spelling for each text. Unless `cased`, that is in lower case."""
    joined = "\0".join(texts)
    spelled = unicodedata.normalize("NFKC", joined)
    spelled = spelled if cased else spelled.casefold()
    spelled = re.sub("  +", " ", spelled) if "  " in spelled else spelled
    # A NUL inside a text would shift the others.
    return texts if spelled == joined or joined.count("\0") >= len(texts) else spelled.split("\0")


def look_like_ids(texts: Sequence[str]) -> bool:
    """Words aren't written like dQw4w9 or aB, so in a column of those the case matters."""
    some = texts[:1000]
    mixed = sum(bool(_MIXED_CASE.search(text)) and not text.isupper() for text in some)
    return mixed > max(20, 0.2 * len(some))


class TextIndex:
    """The place of each of some values."""

    def __init__(self, values: Sequence[str], cased: bool) -> None:
        self.cased, self.plain = cased, pd.Index(plain(values, cased), dtype=object)
        self.exact = None
        if not self.plain.is_unique:  # a value then finds itself before its twins
            self.exact, self.firsts = pd.Index(values, dtype=object), ~self.plain.duplicated()
            self.plain = self.plain[self.firsts]

    def find(self, texts: Sequence[str]) -> Ids:
        """Where each text stands, or -1."""
        places = self.plain.get_indexer(pd.Index(plain(texts, self.cased), dtype=object))
        if self.exact is None:
            return places
        exact = self.exact.get_indexer(pd.Index(texts, dtype=object))
        return np.where(exact >= 0, exact, np.append(np.flatnonzero(self.firsts), -1)[places])
