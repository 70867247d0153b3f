"""Working out the simple constants that can decide a branch. Whatever is not listed here stays an opaque constant."""

import operator
import re
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Const, Id, Value
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.names import find_relation
from pgmulti.source.conditions import parse_boolean
from pgmulti.source.lexer import split_names
from pgmulti.source.placeholders import holes_in

_INTEGERS = ("int2", "int4", "int8")
_EXACT = (*_INTEGERS, "numeric")
_NUMBERS = (*_EXACT, "float4", "float8")
_STRINGS = ("text", "varchar", "name", o.UNKNOWN_LITERAL)
_EQUALITY: dict[str, Callable[..., Any]] = {"=": operator.eq, "<>": operator.ne}
_ORDER: dict[str, Callable[..., Any]] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ARITHMETIC: dict[str, Callable[..., Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul, "abs": abs}
_ROUNDING = {"round": ROUND_HALF_UP, "floor": ROUND_FLOOR, "ceil": ROUND_CEILING, "trunc": ROUND_DOWN}
_ON_ASCII: dict[str, Callable[..., Any]] = {
    "lower": str.lower,
    "upper": str.upper,
    "btrim": lambda text, characters=" ": text.strip(characters),
    "length": lambda text: Decimal(len(text)),
    "char_length": lambda text: Decimal(len(text)),
    "||": operator.add,
    "~~": lambda text, pattern: like(text, pattern),
    "!~~": lambda text, pattern: not like(text, pattern),
}


def number(text: str) -> Const:
    """A numeric literal has the narrowest of integer, bigint and numeric that holds it."""
    try:
        whole = int(text, 0) if re.match(r"-?0[xXoObB]", text) else int(text)
    except ValueError:
        return Const("numeric", _decimal(text))
    type_id = "int4" if -(2**31) <= whole < 2**31 else "int8" if -(2**63) <= whole < 2**63 else "numeric"
    return Const(type_id, Decimal(whole))


def _decimal(text: str) -> object:
    try:
        value = Decimal(text)
    except ArithmeticError:
        return Value.NOT_NULL
    return value if value.is_finite() else Value.NOT_NULL


def read_literal(catalog: Catalog, text: object, type_id: Id) -> Const:
    """A quoted literal, once its type is known."""
    if not isinstance(text, str):
        return Const(type_id, text)
    if type_id == "regclass" and (name := split_names(text)):
        relation = find_relation(catalog, name)
        return Const(type_id, Value.NOT_NULL, relation.id if relation else "")
    return Const(type_id, Value.NOT_NULL if holes_in(text) else _from_text(catalog, text, type_id))


def _from_text(catalog: Catalog, text: str, type_id: Id) -> object:
    if type_id in _NUMBERS:
        return _decimal(text)
    if type_id == "bool" and (truth := parse_boolean(text)) is not None:
        return truth
    if type_id.endswith("[]") and re.fullmatch(r"\{[\w,.-]*\}", text):
        elements = filter(None, text[1:-1].split(","))
        return tuple(None if e.upper() == "NULL" else _from_text(catalog, e, type_id[:-2]) for e in elements)
    return text if type_id in _STRINGS else Value.NOT_NULL


def converted(catalog: Catalog, value: object, source: Id, target: Id) -> object:
    """A constant that is not NULL, after a built-in cast."""
    if isinstance(value, str):
        return _from_text(catalog, value, target)
    if isinstance(value, bool):
        return Decimal(value) if target == "int4" else str(value).lower() if target in _STRINGS else Value.NOT_NULL
    if isinstance(value, Decimal):
        if target == "bool":
            return bool(value)
        if source in _INTEGERS and target in _STRINGS:
            return str(value)
        if target in _NUMBERS and (value == value.to_integral_value() or target in ("numeric", "float8")):
            return value
    return value if value is Value.CONSTANT else Value.NOT_NULL


def computed(name: str, function: o.Function, values: Sequence[object]) -> object:
    """A built-in immutable function or operator, called `name` in the source, on constants that are not NULL."""
    kinds = {type(value) for value in values}
    # The order of strings depends on the collation.
    compare = _EQUALITY.get(name) or (None if str in kinds else _ORDER.get(name))
    if compare and len(values) == 2 and kinds in ({Decimal}, {bool}, {str}) and "float4" not in function.types:
        return compare(*values)
    if kinds == {Decimal} and function.result in _EXACT and (result := _arithmetic(name, function, values)) is not None:
        return result
    if kinds == {str} and name in _ON_ASCII and all(str(value).isascii() for value in values):
        return _ON_ASCII[name](*values)
    never_null = name in (*_EQUALITY, *_ORDER, *_ARITHMETIC, *_ON_ASCII, "/", "%", "md5") and "range" not in function.id
    return Value.NOT_NULL if never_null and Value.CONSTANT not in values else Value.CONSTANT


def _arithmetic(name: str, function: o.Function, values: Sequence[Any]) -> Decimal | None:
    if any(abs(value.adjusted()) > 12 for value in values):
        return None
    if name in ("+", "-") and len(values) == 1:
        return Decimal(values[0] if name == "+" else -values[0])
    if name in _ROUNDING and len(values) == 1:
        return Decimal(values[0].to_integral_value(_ROUNDING[name]))
    if name in ("/", "%") and function.result in _INTEGERS and values[1]:
        return Decimal(values[0] // values[1] if name == "/" else values[0] % values[1])
    return _ARITHMETIC[name](*values) if name in _ARITHMETIC else None


def like(text: str, pattern: str) -> bool:
    import fnmatch

    def translate(part: re.Match[str]) -> str:
        literal = part[0][-1]
        return {"%": "*", "_": "?"}.get(part[0]) or (f"[{literal}]" if literal in "*?[" else literal)

    return fnmatch.fnmatchcase(text, re.sub(r"\\.|[%_*?[]", translate, pattern))


def extreme(greatest: bool, values: Sequence[object]) -> object:
    """GREATEST or LEAST, which pass over NULLs."""
    present = [value for value in values if value is not None]
    numbers = [value for value in present if isinstance(value, Decimal)]
    if len(numbers) == len(present):
        return (max if greatest else min)(numbers, default=None)
    return Value.CONSTANT if set(present) == {Value.CONSTANT} else Value.NOT_NULL


def element(array: object, *subscripts: object) -> object:
    if isinstance(array, tuple) and len(subscripts) == 1 and isinstance(index := subscripts[0], Decimal):
        found = array[int(index) - 1] if 1 <= index <= len(array) else None
        return Value.CONSTANT if isinstance(found, tuple) else found
    return Value.CONSTANT
