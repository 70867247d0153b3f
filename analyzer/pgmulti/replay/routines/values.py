"""Values in a routine that is being followed.

One that is not known is a string holding a hole such as `${dynamic.7}`, so that it can be concatenated into SQL and
still leave the rest of that SQL readable.
"""

from __future__ import annotations

import re
from decimal import Decimal

from pgmulti.catalog.store import Catalog
from pgmulti.semantics.unseen import DYNAMIC
from pgmulti.source.conditions import parse_boolean
from pgmulti.source.placeholders import fill, holes_in, name_pattern
from pgmulti.source.statement import Statement
from pgmulti_rules.tuples import NamedTuple

_MOST_READINGS = 256
Value = object  # None, bool, Decimal, str, a list for an array, an Oid or a Record


class Oid(NamedTuple):
    """`text` is how it prints as a regclass or the like."""

    id: str
    text: str = ""


class Record(NamedTuple):
    """A row. A field that is not listed is not known; `certain` says that the row is there."""

    fields: dict[str, Value]
    certain: bool = True


class Holes:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._choices: dict[str, tuple[str, str]] = {}

    def new(self) -> str:
        return f"${{{DYNAMIC}{self._catalog.new_id().lstrip('#0')}}}"

    def either(self, first: Value, second: Value) -> Value:
        """Where the two differ, a hole that remembers the texts that it may be."""
        if first == second:
            return first
        hole = self.new()
        if isinstance(first, str) and isinstance(second, str):
            self._choices[hole] = (first, second)
        return hole

    def readings(self, text: str) -> list[str]:
        """Each text that this one may be; itself if they are too many."""
        done: list[str] = []
        pending = [text]
        for _ in range(_MOST_READINGS):
            if not pending:
                return list(dict.fromkeys(done))
            current = pending.pop()
            hole = next((f"${{{name}}}" for name in holes_in(current) if f"${{{name}}}" in self._choices), None)
            if hole:
                pending += (current.replace(hole, choice) for choice in self._choices[hole])
            else:
                done.append(current)
        return [text]

    def text(self, value: Value) -> str:
        match value:
            case str():
                return value
            case bool():
                return str(value).lower()
            case Decimal():
                return f"{value:f}"
            case Oid(_, text) if text:
                return text
        return self.new()


def is_open(value: Value) -> bool:
    return isinstance(value, str) and bool(holes_in(value))


def is_wholly_open(value: Value) -> bool:
    return isinstance(value, str) and re.fullmatch(r"\$\{[^{}]*\}", value) is not None


def with_holes(text: str) -> str:
    """A string constant, with each placeholder that has no value spelt as a hole."""
    if "{{" not in text:
        return text
    quoted = Statement("", 1, "", '"' + text.replace('"', "'") + '"')
    filled = quoted.edited(fill(quoted.text, {}, templates_only=True))
    return filled.sql[1:-1] if filled.holes else text


def truth(value: Value) -> bool | None:
    """Whether a condition holds; None where that is not known. NULL does not hold."""
    if isinstance(value, str):
        return None if is_open(value) else parse_boolean(value)
    return bool(value) if isinstance(value, bool) or value is None else None


def number(value: Value) -> Decimal | None:
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d{1,18}(\.\d+)?\s*", value):
        return Decimal(value)
    return value if isinstance(value, Decimal) else None


def array(value: Value) -> list[Value] | None:
    if isinstance(value, str) and (listed := re.fullmatch(r"\{([^{}\\]*)\}", value.strip())):
        return [quoted or bare.strip() for quoted, bare in re.findall(r'\s*(?:"([^"]*)"|([^,"]+))', listed[1])]
    return value if isinstance(value, list) else None


def equal(left: Value, right: Value) -> bool | None:
    """For values that are not NULL. None where it is not known."""
    if isinstance(left, Oid) and isinstance(right, Oid):
        return left.id == right.id
    if isinstance(left, str) and isinstance(right, str):
        if left == right or not (is_open(left) or is_open(right)):
            return left == right
        fits = any(is_open(b) or name_pattern(a).fullmatch(b) for a, b in ((left, right), (right, left)) if is_open(a))
        return None if fits else False
    if isinstance(left, bool) or isinstance(right, bool):
        left, right = truth(left), truth(right)
    else:
        left, right = number(left), number(right)
    return None if left is None or right is None else left == right
