"""The values that the interpreter computes with.

An unknown value is a string with a placeholder, such as `${dynamic.7}`. It can be concatenated into dynamic SQL, and
the rest of that SQL still parses.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from pgmulti.catalog.store import Catalog
from pgmulti.semantics.settings import current_database
from pgmulti.source.placeholders import DYNAMIC, fill, name_pattern, placeholders_in
from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.source.statement import Statement

_MOST_INTERPRETATIONS = 256
_ARRAY_ELEMENT = r'\s*(?:"([^"]*)"|([^,"]+))'
Value = object  # None, bool, Decimal, str, a list for an array, an AtLeast, an Oid or a Record


class Numeric(Decimal):
    """A value of type numeric, whose division keeps the fraction. Any other Decimal is an integer."""


class Unordered(list[Value]):
    """An array whose elements are known, but not their order."""


class AtLeast(NamedTuple):
    """An integer with only a known lower bound, such as a count of rows of which some may not exist."""

    least: int


class Oid(NamedTuple):
    """A reference to a catalog object. `text` is how it prints as a regclass or the like."""

    id: str
    text: str = ""


class Record(NamedTuple):
    """A row. One that is not `certain` stands for any number of similar rows, or none.

    It `is_complete` if `fields` has all its columns, in order, and `is_ordered` if its place in the result is known.
    """

    fields: dict[str, Value]
    certain: bool = True
    is_complete: bool = False
    is_ordered: bool = True


class Placeholders:
    """Creates the placeholders for unknown values, and remembers what is known about each."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._choices: dict[str, Sequence[str]] = {}
        self._never_null: set[str] = set()
        self._database_names: dict[str, str] = {}

    def new(self, may_be_null: bool = True, choices: Sequence[str] = ()) -> str:
        """A new unknown value. `choices` lists the texts that it can be, if they are known."""
        name = DYNAMIC + self._catalog.new_id().lstrip("#0")
        if not may_be_null:
            self._never_null.add(name)
        if choices:
            self._choices[name] = choices
        return f"${{{name}}}"

    def database_name(self) -> str:
        """The current database's name. It is not known, but it is the same each time."""
        database = current_database(self._catalog)
        if database not in self._database_names:
            self._database_names[database] = self.new(may_be_null=False)
        return self._database_names[database]

    def may_be_null(self, value: Value) -> bool:
        """Whether an unknown value may be NULL. Text that only contains a template's placeholder is not."""
        if not isinstance(value, str):
            return False
        unsure = [name for name in placeholders_in(value) if name not in self._never_null]
        return any(name.startswith(DYNAMIC) for name in unsure) or (bool(unsure) and is_placeholder(value))

    def or_null(self, value: Value) -> Value:
        """The value for a function that accepts NULL: a placeholder's choices omit NULL, so they are dropped."""
        names = placeholders_in(value) if isinstance(value, str) else ()
        return self.new() if any(name in self._choices and name not in self._never_null for name in names) else value

    def any_row(self, rows: Sequence[Record]) -> Value:
        """Whether there is a row, as EXISTS and FOUND tell."""
        return any(row.certain for row in rows) or (self.new(may_be_null=False) if rows else False)

    def any_of(self, values: Sequence[Value]) -> Value:
        """A value that is one of these: a placeholder with them as its choices, unless they are all the same."""
        if all(is_same(value, values[0]) for value in values[1:]):
            return values[0]
        texts = [value for value in values if isinstance(value, str)]
        may_be_null = any(value is None or self.may_be_null(value) for value in values)
        return self.new(may_be_null, texts if len(texts) == len(values) else ())

    def interpretations(self, text: str) -> list[str]:
        """The text with each combination of its placeholders' choices, or as it is if there are too many."""
        done: list[str] = []
        pending = [text]
        for _ in range(_MOST_INTERPRETATIONS):
            if not pending:
                return list(dict.fromkeys(done))
            current = pending.pop()
            if name := next((name for name in placeholders_in(current) if name in self._choices), None):
                pending += (current.replace(f"${{{name}}}", choice) for choice in self._choices[name])
            else:
                done.append(current)
        return [text]

    def text(self, value: Value) -> str:
        """The value cast to text."""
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
        """The value as its type's output function prints it, which is what format() and concat() use."""
        return "ft"[value] if isinstance(value, bool) else self.text(value)


def is_same(one: Value, other: Value) -> bool:
    """Stricter than ==, for which 1, 1.0 and true are equal."""
    return one is other or (type(one) is type(other) and repr(one) == repr(other))


def has_placeholder(value: Value) -> bool:
    return isinstance(value, str) and bool(placeholders_in(value))


def is_placeholder(value: Value) -> bool:
    return isinstance(value, str) and re.fullmatch(r"\$\{[^{}]*\}", value) is not None


def with_placeholders(text: str) -> str:
    """A string constant with each unfilled `{{ name }}` turned into `${name}`."""
    if "{{" not in text:
        return text
    quoted = Statement("", 1, "", '"' + text.replace('"', "'") + '"')
    filled = quoted.edited(fill(quoted.text, {}, templates_only=True))
    return filled.sql[1:-1] if filled.placeholders else text


def truth(value: Value) -> bool | None:
    """Whether a condition holds; None where that is not known. NULL does not hold."""
    if isinstance(value, str):
        return None if has_placeholder(value) else parse_boolean(value)
    return bool(value) if isinstance(value, bool) or value is None else None


def number(value: Value) -> Decimal | None:
    if isinstance(value, str) and re.fullmatch(r"\s*-?[0-9]{1,18}(\.[0-9]+)?\s*", value):
        return Numeric(value) if "." in value else Decimal(value)
    return value if isinstance(value, Decimal) else None


def array(value: Value) -> list[Value] | None:
    if isinstance(value, str) and (listed := re.fullmatch(r"\{([^{}\\]*)\}", value.strip())):
        elements = re.findall(_ARRAY_ELEMENT, re.sub(r'"\s+(?=,|$)', '"', listed[1].strip()))
        return [None if bare.strip().lower() == "null" else quoted or bare.strip() for quoted, bare in elements]
    return value if isinstance(value, list) else None


def equal(left: Value, right: Value) -> bool | None:
    """Whether two values that are not NULL are equal. None if that is unknown."""
    if isinstance(left, Oid) and isinstance(right, Oid):
        return left.id == right.id
    if isinstance(left, str) and isinstance(right, str):
        if left == right or not (has_placeholder(left) or has_placeholder(right)):
            return left == right
        # How quote_ident() and quote_literal() quote depends on the value of the placeholder.
        left, right = (re.sub(r"""["\\]|E?'""", "", text) for text in (left, right))
        fits = any(
            has_placeholder(b) or name_pattern(a).fullmatch(b)
            for a, b in ((left, right), (right, left))
            if has_placeholder(a)
        )
        return None if fits else False
    for bounded, other in ((left, right), (right, left)):
        if isinstance(bounded, AtLeast):
            return False if isinstance(other, Decimal) and other < bounded.least else None
    if isinstance(left, bool) or isinstance(right, bool):
        left, right = truth(left), truth(right)
    else:
        left, right = number(left), number(right)
    return None if left is None or right is None else left == right
