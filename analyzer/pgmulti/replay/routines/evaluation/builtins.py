"""Evaluates the built-in functions and operators with which routines build SQL, on values that may be unknown."""

import re
from decimal import Decimal

from pgmulti.replay.draft import Rejected
from pgmulti.replay.routines.evaluation import arrays
from pgmulti.replay.routines.values import AtLeast, Numeric, Placeholders, Value, array, equal, has_placeholder, number
from pgmulti.semantics.builtin_values import ARITHMETIC, LONGEST_TEXT, ORDERING, TEXT_FUNCTIONS
from pgmulti.source.placeholders import quote_literal
from pgmulti.syntax.keywords import quote_identifier

_EVALUATED_ON_TEXT = ("lower", "upper", "btrim", "length", "replace", "left", "lpad", "split_part", "~~", "!~~", "~~*")
_NON_STRICT = ("format", "concat", "concat_ws", "quote_nullable", "array_append", "array_to_string", "string_to_array")
_MEASURES = ("array_length", "array_upper", "array_lower")
MAY_FAIL = ("format", "split_part")
KNOWN = frozenset((*_NON_STRICT, *_EVALUATED_ON_TEXT, *_MEASURES, "quote_ident", "quote_literal", "cardinality"))


def apply(name: str, values: list[Value], placeholders: Placeholders) -> Value:
    """The result of a function or operator; a placeholder for whatever is not listed here."""
    if name in _NON_STRICT:
        return bounded(_non_strict(name, values, placeholders), placeholders)
    return None if None in values else bounded(_strict(name, values, placeholders), placeholders)


def bounded(result: Value, placeholders: Placeholders) -> Value:
    return placeholders.new() if isinstance(result, str | list) and len(result) > LONGEST_TEXT else result


def _quoted(text: str) -> str:
    return "E" + quote_literal(text.replace("\\", "\\\\")) if "\\" in text else quote_literal(text)


def _non_strict(name: str, values: list[Value], placeholders: Placeholders) -> Value:
    """Evaluate a function that is not STRICT."""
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


def _format(template: str, arguments: list[Value], placeholders: Placeholders) -> str:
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


def _strict(name: str, values: list[Value], placeholders: Placeholders) -> Value:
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
        case _, [AtLeast(), Decimal()] | [Decimal(), AtLeast()] if name in ORDERING:
            ends = ([each.least if isinstance(each, AtLeast) else each for each in values], _unbounded(values))
            return placeholders.any_of([ORDERING[name](*each) for each in ends])
        case _, [Decimal(), _] | [_, Decimal()] if name in ORDERING or name in ARITHMETIC:
            left, right = map(number, values)
            return placeholders.new() if left is None or right is None else _on_numbers(name, left, right, placeholders)
    if name in _EVALUATED_ON_TEXT and all(
        isinstance(value, str | Decimal) and not has_placeholder(value) for value in values
    ):
        try:
            return TEXT_FUNCTIONS[name](*map(placeholders.text, values))
        except (TypeError, ValueError):
            pass  # Another overload, or a result that depends on the server.
    return placeholders.new()


def _unbounded(values: list[Value]) -> list[Value]:
    return [Decimal("Infinity") if isinstance(each, AtLeast) else each for each in values]


def _on_numbers(name: str, left: Decimal, right: Decimal, placeholders: Placeholders) -> Value:
    if name in ORDERING:
        return ORDERING[name](left, right)
    if name in ("/", "%") and not right:
        raise Rejected("division by zero", "division_by_zero")
    is_numeric = isinstance(left, Numeric) or isinstance(right, Numeric)
    digits = max(len(each.as_tuple().digits) + abs(each.adjusted()) for each in (left, right))
    if digits > 24 or (is_numeric and name == "/"):
        return placeholders.new()
    result = ARITHMETIC[name](left, right)
    return Numeric(result) if is_numeric else result
