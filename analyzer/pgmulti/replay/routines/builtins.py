"""The built-in functions and operators with which routines put SQL together."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from pgmulti.replay.draft import Rejected
from pgmulti.replay.routines import arrays
from pgmulti.replay.routines.values import AtLeast, Holes, Numeric, Value, array, equal, is_open, number
from pgmulti.semantics.constants import like
from pgmulti.source.placeholders import quote_literal
from pgmulti.syntax.keywords import quote_identifier

_LONGEST_TEXT = 1_000_000
_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ARITHMETIC: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
}


def _ascii(text: str) -> str:
    """The case of other letters depends on the database's locale."""
    return text.encode("ascii").decode()


def _padded(text: str, width: str, fill: str = " ") -> str:
    length = min(max(int(width), 0), _LONGEST_TEXT + 1)
    return (fill * (length // (len(fill) or 1) + 1))[: max(length - len(text), 0)] + text[:length]


def _field(text: str, delimiter: str, position: str) -> str:
    """One that counts from the end is left open: it is an error before 14."""
    if int(position) < 1:
        raise ValueError
    return "".join(text.split(delimiter)[int(position) - 1 :][:1])


_ON_KNOWN_TEXT: dict[str, Callable[..., Value]] = {
    "lower": lambda text: _ascii(text).lower(),
    "upper": lambda text: _ascii(text).upper(),
    "btrim": lambda text, characters=" ": text.strip(characters),
    "length": lambda text: Decimal(len(text)),
    "replace": lambda text, old, new: text.replace(old, new) if old else text,
    "left": lambda text, count: text[: int(count)],
    "lpad": _padded,
    "split_part": _field,
    "~~": like,
    "!~~": lambda text, pattern: not like(text, pattern),
    "~~*": lambda text, pattern: like(_ascii(text).lower(), _ascii(pattern).lower()),
}
_LENIENT = ("format", "concat", "concat_ws", "quote_nullable", "array_append", "array_to_string", "string_to_array")
_MEASURES = ("array_length", "array_upper", "array_lower")
MAY_FAIL = ("format", "split_part")
KNOWN = frozenset((*_LENIENT, *_ON_KNOWN_TEXT, *_MEASURES, "quote_ident", "quote_literal", "cardinality"))


def apply(name: str, values: list[Value], placeholders: Holes) -> Value:
    """The result of a function or operator; a placeholder for whatever is not listed here."""
    result = (
        _lenient(name, values, placeholders)
        if name in _LENIENT
        else None
        if None in values
        else _strict(name, values, placeholders)
    )
    return bounded(result, placeholders)


def bounded(result: Value, placeholders: Holes) -> Value:
    return placeholders.new() if isinstance(result, str | list) and len(result) > _LONGEST_TEXT else result


def _quoted(text: str) -> str:
    return "E" + quote_literal(text.replace("\\", "\\\\")) if "\\" in text else quote_literal(text)


def _lenient(name: str, values: list[Value], placeholders: Holes) -> Value:
    """The functions that take NULLs."""
    match name, [*map(placeholders.or_null, values)]:
        case "concat", given:
            return "".join([placeholders.printed(value) for value in given if value is not None])
        case "array_append", [listed, last] if listed is None or isinstance(listed, list):
            return arrays.like(listed, [*(listed or ()), last])
        case "quote_nullable", [value]:
            return "NULL" if value is None else _quoted(placeholders.text(value))
        case _, [None, *_]:
            return None
        case "concat_ws", [str(separator), *others]:
            return arrays.joined(others, separator, None, placeholders)
        case "format", [str(template), *arguments]:
            return _format(template, arguments, placeholders)
        case "string_to_array", [text, delimiter]:
            return arrays.split(text, delimiter, placeholders)
        case "array_to_string", [listed, str(separator), *for_null] if (elements := array(listed)) is not None:
            return arrays.joined(elements, separator, next(iter(for_null), None), placeholders)
    return placeholders.new()


def _format(template: str, arguments: list[Value], placeholders: Holes) -> str:
    position = 0

    def replace(specifier: re.Match[str]) -> str:
        nonlocal position
        if specifier[0] == "%%":
            return "%"
        given, on_left, width, kind = specifier.groups()
        position = int(given) if given else position + 1
        value = arguments[position - 1] if 0 < position <= len(arguments) else placeholders.new()
        if value is None and kind == "I":
            return placeholders.new()  # An error, if the server gets this far.
        text = "" if value is None else placeholders.printed(value)
        if kind != "s":
            text = "NULL" if value is None else _quoted(text) if kind == "L" else quote_identifier(text)
        return (text.ljust if on_left else text.rjust)(int(width or 0))

    specifiers = re.compile(r"%%|%(?:(\d{1,9})\$)?(-)?(\d{0,4})([sIL])")
    return placeholders.new() if "%" in specifiers.sub("", template) else specifiers.sub(replace, template)


def _strict(name: str, values: list[Value], placeholders: Holes) -> Value:
    match name, values:
        case "=" | "<>", [left, right]:
            same = None if any(map(placeholders.may_be_null, values)) else equal(left, right)
            return placeholders.new() if same is None else same == (name == "=")
        case "quote_ident" | "quote_literal", [value]:
            return (quote_identifier if name == "quote_ident" else _quoted)(placeholders.text(value))
        case "cardinality", [list() as listed] if arrays.is_flat(listed):
            return Decimal(len(listed))
        case _, [list() as listed, dimension] if name in _MEASURES:
            return arrays.measure(name, listed, dimension, placeholders)
        case _, [AtLeast(), Decimal()] | [Decimal(), AtLeast()] if name in _ORDERS:
            ends = ([each.least if isinstance(each, AtLeast) else each for each in values], _unbounded(values))
            return placeholders.any_of([_ORDERS[name](*each) for each in ends])
        case _, [Decimal(), _] | [_, Decimal()] if name in _ORDERS or name in ARITHMETIC:
            left, right = map(number, values)
            return placeholders.new() if left is None or right is None else _on_numbers(name, left, right, placeholders)
    if name in _ON_KNOWN_TEXT and all(isinstance(value, str | Decimal) and not is_open(value) for value in values):
        try:
            return _ON_KNOWN_TEXT[name](*map(placeholders.text, values))
        except (TypeError, ValueError):
            pass  # Another overload, or a case that is left open.
    return placeholders.new()


def _unbounded(values: list[Value]) -> list[Value]:
    return [Decimal("Infinity") if isinstance(each, AtLeast) else each for each in values]


def _on_numbers(name: str, left: Decimal, right: Decimal, placeholders: Holes) -> Value:
    if name in _ORDERS:
        return _ORDERS[name](left, right)
    if name in ("/", "%") and not right:
        raise Rejected("division by zero", "division_by_zero")
    is_numeric = isinstance(left, Numeric) or isinstance(right, Numeric)
    if max(len(each.as_tuple().digits) + abs(each.adjusted()) for each in (left, right)) > 24 or (
        is_numeric and name == "/"
    ):
        return placeholders.new()
    result = ARITHMETIC[name](left, right)
    return Numeric(result) if is_numeric else result
