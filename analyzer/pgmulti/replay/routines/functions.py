"""The built-in functions and operators with which routines put SQL together."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from pgmulti.replay.draft import Rejected
from pgmulti.replay.routines.values import Holes, Value, array, equal, is_open, number
from pgmulti.semantics.constants import like
from pgmulti.source.placeholders import quote_literal
from pgmulti.syntax.keywords import quote_identifier

_LONGEST_TEXT = 1_000_000
_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
}
_ON_KNOWN_TEXT: dict[str, Callable[..., Value]] = {
    "lower": str.lower,
    "upper": str.upper,
    "btrim": lambda text, characters=" ": text.strip(characters),
    "length": lambda text: Decimal(len(text)),
    "replace": lambda text, old, new: text.replace(old, new) if old else text,
    "left": lambda text, count: text[: int(count)],
    "lpad": lambda text, width, fill=" ": (
        (fill * min(int(width), 99))[: max(int(width) - len(text), 0)] + text[: int(width)]
    ),
    "split_part": lambda text, delimiter, n: [*text.split(delimiter), *[""] * min(int(n), 99)][int(n) - 1],
    "string_to_array": lambda text, delimiter: list(text.split(delimiter)) if text else [],
    "~~": like,
    "!~~": lambda text, pattern: not like(text, pattern),
    "~~*": lambda text, pattern: like(text.lower(), pattern.lower()),
}
_LENIENT = ("format", "concat", "concat_ws", "quote_nullable", "array_append")
_OTHERS = "quote_ident quote_literal array_length array_upper array_lower cardinality array_to_string"
KNOWN = frozenset((*_LENIENT, *_ON_KNOWN_TEXT, *_OTHERS.split()))


def apply(name: str, values: list[Value], holes: Holes) -> Value:
    """The result of a function or operator; a hole for whatever is not listed here."""
    result = (
        _lenient(name, values, holes) if name in _LENIENT else None if None in values else _strict(name, values, holes)
    )
    return holes.new() if isinstance(result, str | list) and len(result) > _LONGEST_TEXT else result


def _lenient(name: str, values: list[Value], holes: Holes) -> Value:
    """The functions that take NULLs."""
    present = [holes.text(value) for value in values if value is not None]
    match name, values:
        case "concat", _:
            return "".join(present)
        case "array_append", [list() | None as listed, last]:
            return [*(listed or ()), last]
        case "quote_nullable", [value]:
            return "NULL" if value is None else quote_literal(present[0])
        case _, [None, *_]:
            return None
        case "concat_ws", [_, *_]:
            return present[0].join(present[1:])
        case "format", [str(template), *arguments]:
            return _format(template, arguments, holes)
    return holes.new()


def _format(template: str, arguments: list[Value], holes: Holes) -> str:
    position = 0

    def replace(specifier: re.Match[str]) -> str:
        nonlocal position
        if specifier[0] == "%%":
            return "%"
        position = int(specifier[1]) if specifier[1] else position + 1
        value = arguments[position - 1] if 0 < position <= len(arguments) else holes.new()
        text = "" if value is None else holes.text(value)
        if specifier[2] == "L":
            return "NULL" if value is None else quote_literal(text)
        return quote_identifier(text) if specifier[2] == "I" else text

    return re.sub(r"%%|%(?:(\d{1,9})\$)?-?\d*([sIL])", replace, template)


def _strict(name: str, values: list[Value], holes: Holes) -> Value:
    match name, values:
        case "=" | "<>", [left, right]:
            same = equal(left, right)
            return holes.new() if same is None else same == (name == "=")
        case "||", [list() as left, right]:
            return [*left, *(right if isinstance(right, list) else [right])]
        case "||", [left, right]:
            return holes.text(left) + holes.text(right)
        case "quote_ident" | "quote_literal", [value]:
            return (quote_identifier if name == "quote_ident" else quote_literal)(holes.text(value))
        case "array_length" | "array_upper" | "cardinality", [list() as listed, *_]:
            return Decimal(len(listed)) if listed or name == "cardinality" else None
        case "array_lower", [list() as listed, _]:
            return Decimal(1) if listed else None
        case "array_to_string", [listed, str(separator)] if (elements := array(listed)) is not None:
            return separator.join(holes.text(element) for element in elements if element is not None)
        case _, [_, _] if name in _ON_NUMBERS and any(isinstance(value, Decimal) for value in values):
            numbers = [found for found in map(number, values) if found is not None]
            return _arithmetic(name, numbers, holes) if len(numbers) == 2 else holes.new()
    if name in _ON_KNOWN_TEXT and all(isinstance(value, str | Decimal) and not is_open(value) for value in values):
        try:
            return _ON_KNOWN_TEXT[name](*map(holes.text, values))
        except (TypeError, ValueError, IndexError):
            pass  # Another overload.
    return holes.new()


def _arithmetic(name: str, numbers: list[Decimal], holes: Holes) -> Value:
    if name in ("/", "%") and not numbers[1]:
        raise Rejected("division by zero", "division_by_zero")
    too_large = any(abs(value.adjusted()) > 18 for value in numbers)
    inexact = name == "/" and any(value.as_tuple().exponent for value in numbers)
    return holes.new() if too_large or inexact else _ON_NUMBERS[name](*numbers)
