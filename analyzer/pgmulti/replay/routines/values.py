"""Values in a routine that is being followed.

One that is not known is a string holding a placeholder such as `${dynamic.7}`, so that it can be concatenated into SQL and
still leave the rest of that SQL readable.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from pgmulti.catalog.store import Catalog
from pgmulti.source.placeholders import DYNAMIC, fill, name_pattern, placeholders_in
from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.source.statement import Statement

_MOST_READINGS = 256
_ELEMENT = r'\s*(?:"([^"]*)"|([^,"]+))'
Value = object  # None, bool, Decimal, str, a list for an array, an AtLeast, an Oid or a Record


class Numeric(Decimal):
    """Of type numeric, whose division keeps the fraction. Any other Decimal is an integer."""


class Unordered(list[Value]):
    """An array whose elements are known, but not their order."""


class AtLeast(NamedTuple):
    """An integer of which only the least is known, as for a count of rows that may be there."""

    least: int


class Oid(NamedTuple):
    """`text` is how it prints as a regclass or the like."""

    id: str
    text: str = ""


class Record(NamedTuple):
    """A row. One that is not `certain` stands for any number of rows like it.

    It `is_complete` if the fields are all its columns, in order, and `is_placed` if its position among others is known.
    """

    fields: dict[str, Value]
    certain: bool = True
    is_complete: bool = False
    is_placed: bool = True


class Holes:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._choices: dict[str, Sequence[str]] = {}
        self._never_null: set[str] = set()

    def new(self, may_be_null: bool = True, choices: Sequence[str] = ()) -> str:
        """`choices` are the texts that it may be, if it is run as SQL."""
        name = DYNAMIC + self._catalog.new_id().lstrip("#0")
        if not may_be_null:
            self._never_null.add(name)
        if choices:
            self._choices[name] = choices
        return f"${{{name}}}"

    def may_be_null(self, value: Value) -> bool:
        """For a value that is not plainly NULL. So may text with a placeholder in it, unless that is only a placeholder."""
        if not isinstance(value, str):
            return False
        unsure = [name for name in placeholders_in(value) if name not in self._never_null]
        return any(name.startswith(DYNAMIC) for name in unsure) or (bool(unsure) and is_wholly_open(value))

    def or_null(self, value: Value) -> Value:
        """For a use that takes NULL. A placeholder's choices leave that out, since it cannot be run."""
        unsure = (
            (name for name in placeholders_in(value) if name not in self._never_null) if isinstance(value, str) else ()
        )
        return self.new() if any(name in self._choices for name in unsure) else value

    def any_of(self, values: Sequence[Value]) -> Value:
        """Where they differ, a placeholder that remembers the texts that it may be."""
        if all(is_same(value, values[0]) for value in values[1:]):
            return values[0]
        texts = [value for value in values if isinstance(value, str)]
        may_be_null = any(value is None or self.may_be_null(value) for value in values)
        return self.new(may_be_null, texts if len(texts) == len(values) else ())

    def interpretations(self, text: str) -> list[str]:
        """Each text that this one may be; itself if they are too many."""
        done: list[str] = []
        pending = [text]
        for _ in range(_MOST_READINGS):
            if not pending:
                return list(dict.fromkeys(done))
            current = pending.pop()
            if name := next((name for name in placeholders_in(current) if name in self._choices), None):
                pending += (current.replace(f"${{{name}}}", choice) for choice in self._choices[name])
            else:
                done.append(current)
        return [text]

    def text(self, value: Value) -> str:
        """As a cast to text gives it."""
        match value:
            case str():
                return value
            case bool():
                return str(value).lower()
            case Decimal():
                return f"{value if value else abs(value):f}"
            case Oid(_, text) if text:
                return text
        return self.new(may_be_null=False)

    def printed(self, value: Value) -> str:
        """As the type's output function gives it, which format() and concat() use."""
        return "ft"[value] if isinstance(value, bool) else self.text(value)


def is_same(one: Value, other: Value) -> bool:
    """Stricter than ==, for which 1, 1.0 and true are equal."""
    return one is other or (type(one) is type(other) and repr(one) == repr(other))


def is_open(value: Value) -> bool:
    return isinstance(value, str) and bool(placeholders_in(value))


def is_wholly_open(value: Value) -> bool:
    return isinstance(value, str) and re.fullmatch(r"\$\{[^{}]*\}", value) is not None


def with_placeholders(text: str) -> str:
    """A string constant, with each placeholder that has no value spelt as a placeholder."""
    if "{{" not in text:
        return text
    quoted = Statement("", 1, "", '"' + text.replace('"', "'") + '"')
    filled = quoted.edited(fill(quoted.text, {}, templates_only=True))
    return filled.sql[1:-1] if filled.placeholders else text


def truth(value: Value) -> bool | None:
    """Whether a condition holds; None where that is not known. NULL does not hold."""
    if isinstance(value, str):
        return None if is_open(value) else parse_boolean(value)
    return bool(value) if isinstance(value, bool) or value is None else None


def number(value: Value) -> Decimal | None:
    if isinstance(value, str) and re.fullmatch(r"\s*-?[0-9]{1,18}(\.[0-9]+)?\s*", value):
        return Numeric(value) if "." in value else Decimal(value)
    return value if isinstance(value, Decimal) else None


def array(value: Value) -> list[Value] | None:
    if isinstance(value, str) and (listed := re.fullmatch(r"\{([^{}\\]*)\}", value.strip())):
        elements = re.findall(_ELEMENT, re.sub(r'"\s+(?=,|$)', '"', listed[1].strip()))
        return [None if bare.strip().lower() == "null" else quoted or bare.strip() for quoted, bare in elements]
    return value if isinstance(value, list) else None


def equal(left: Value, right: Value) -> bool | None:
    """For values that are not NULL. None where it is not known."""
    if isinstance(left, Oid) and isinstance(right, Oid):
        return left.id == right.id
    if isinstance(left, str) and isinstance(right, str):
        if left == right or not (is_open(left) or is_open(right)):
            return left == right
        # How quote_ident() and quote_literal() quote depends on the value of the placeholder.
        left, right = (re.sub(r"""["\\]|E?'""", "", text) for text in (left, right))
        fits = any(is_open(b) or name_pattern(a).fullmatch(b) for a, b in ((left, right), (right, left)) if is_open(a))
        return None if fits else False
    for bounded, other in ((left, right), (right, left)):
        if isinstance(bounded, AtLeast):
            return False if isinstance(other, Decimal) and other < bounded.least else None
    if isinstance(left, bool) or isinstance(right, bool):
        left, right = truth(left), truth(right)
    else:
        left, right = number(left), number(right)
    return None if left is None or right is None else left == right
