"""The options that settle what a file can't say about itself."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from ...errors import InputError, unknown

NAMED_CHARACTERS = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Reading:
    """An option that is None is left to the file, which is refused if it is ambiguous."""

    encoding: str | None = None  # UTF-8
    separator: str | None = None
    quote: str | None = None  # one character, or "none"
    header: bool | None = None
    columns: tuple[str, ...] | None = None
    decimal: str | None = None
    date_format: str | None = None  # "dmy", "mdy", "ymd", or strptime's codes
    list_separator: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Reading":
        for name in options.keys() - cls.__dataclass_fields__.keys():
            raise unknown("option for reading a table called", name, cls.__dataclass_fields__)
        given: dict[str, Any] = {k: v for k, v in options.items() if v is not None and str(v)}
        for name in given.keys() & {"separator", "list_separator"}:
            given[name] = NAMED_CHARACTERS.get(given[name], given[name])
        names = given.pop("columns", ())
        names = names.split(",") if isinstance(names, str) else names
        if given.get("decimal") not in (None, ".", ","):
            raise InputError(f"--decimal is . or , and can't be {given['decimal']!r}.")
        if (quote := given.get("quote", "none")) != "none" and len(quote.encode()) > 1:
            raise InputError(f"--quote is one character or none, and can't be {quote!r}.")
        return cls(**given, columns=tuple(str(name).strip() for name in names) or None)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}
