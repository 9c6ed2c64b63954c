"""Reads files that people edit, and says where in them a value is wrong."""

import codecs
import json
from collections.abc import Collection, Mapping
from math import isfinite
from pathlib import Path
from typing import Any

from ..rigs.findings import InputError

_REQUIRED: Any = object()


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 that some Windows tools save."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}.", "Check the path.", path) from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    else:
        encoding = {0: "utf-16-be", 1: "utf-16-le"}.get(data[:2].find(b"\0"), "utf-8-sig")
    try:
        return data.decode(encoding).replace("\r\n", "\n")
    except UnicodeError:
        raise InputError("It is not text in UTF-8 or UTF-16.", "Save it as UTF-8.", path) from None


def parse_json(text: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is no number")

    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not valid JSON ({error}).", "Mend that place.") from None


class Entry:
    """One JSON object, read key by key."""

    def __init__(self, values: Any, place: str = "") -> None:
        self.place = place
        if not isinstance(values, Mapping):
            raise InputError(f"{place or 'The document'} is not an object.", "Write it as {...}.")
        self.values = values
        self._read: set[str] = set()

    def refuse(self, key: str, wanted: str) -> InputError:
        found = f"is {json.dumps(self.values[key]):.60}" if key in self.values else "is missing"
        return InputError(f"{self._place_of(key)} {found}.", f"Give {wanted}.")

    def unread(self) -> dict[str, Any]:
        return {key: value for key, value in self.values.items() if key not in self._read}

    def raw(self, key: str, default: Any = None) -> Any:
        self._read.add(key)
        return self.values.get(key, default)

    def text(self, key: str, default: str = _REQUIRED, among: Collection[str] = ()) -> str:
        value = self.raw(key, default)
        if not isinstance(value, str) or (among and value not in among):
            raise self.refuse(key, f"one of {', '.join(among)}" if among else "text")
        return value

    def flag(self, key: str, default: bool) -> bool:
        value = self.raw(key, default)
        if not isinstance(value, bool):
            raise self.refuse(key, "true or false")
        return value

    def number(
        self, key: str, default: float = _REQUIRED, low: float = 0, high: float = 1e15
    ) -> float:
        value = self.raw(key, default)
        if not _is_number(value) or not low <= value <= high:
            limits = f"from {low:g} to {high:g}" if high < 1e15 else f"of {low:g} or more"
            raise self.refuse(key, f"a number {limits}")
        return float(value)

    def numbers(self, key: str, count: int, default: Any = _REQUIRED) -> Any:
        value = self.raw(key, default)
        if not (
            isinstance(value, list | tuple) and len(value) == count and all(map(_is_number, value))
        ):
            raise self.refuse(key, f"a list of {count} numbers")
        return tuple(map(float, value))

    def items(self, key: str, default: Any = _REQUIRED) -> list[Any]:
        value = self.raw(key, default)
        if not isinstance(value, list | tuple):
            raise self.refuse(key, "a list")
        return list(value)

    def entry(self, key: str, default: Any = _REQUIRED) -> "Entry":
        if not isinstance(self.raw(key, default), Mapping):
            raise self.refuse(key, "an object")
        return Entry(self.raw(key, default), self._place_of(key))

    def entries(self, key: str, default: Any = _REQUIRED) -> list["Entry"]:
        items = enumerate(self.items(key, default))
        return [Entry(item, f"{self._place_of(key)}[{index}]") for index, item in items]

    def _place_of(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= 1e15 and isfinite(value)


def json_text(value: Any, depth: int = 0) -> str:
    """Indented, but with each list of plain values on one line."""
    pad = "  " * (depth + 1)
    if isinstance(value, Mapping) and value:
        lines = [f"{json_text(str(k))}: {json_text(v, depth + 1)}" for k, v in value.items()]
        brackets = "{}"
    elif isinstance(value, list | tuple) and any(
        isinstance(v, Mapping | list | tuple) for v in value
    ):
        lines, brackets = [json_text(item, depth + 1) for item in value], "[]"
    else:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    return f"{brackets[0]}\n{pad}" + f",\n{pad}".join(lines) + f"\n{pad[2:]}{brackets[1]}"
