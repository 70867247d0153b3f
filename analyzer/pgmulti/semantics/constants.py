"""Computes the simple constant expressions that can decide a branch. Any other is a constant of unknown value."""

import re
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from typing import Any

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Const, Construct, Id, Modifiers, Value
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.builtin_values import ARITHMETIC, EQUALITY, ORDERING, TEXT_FUNCTIONS
from pgmulti.semantics.object_literals import OBJECT_TYPES, referent
from pgmulti.source.placeholders import placeholders_in
from pgmulti.source.psql.conditions import parse_boolean

_INTEGERS = ("int2", "int4", "int8")
_EXACT = (*_INTEGERS, "numeric")
_NUMBERS = (*_EXACT, "float4", "float8")
_STRINGS = ("text", "varchar", "name", o.UNKNOWN_LITERAL)
_ROUNDING = {"round": ROUND_HALF_UP, "floor": ROUND_FLOOR, "ceil": ROUND_CEILING, "trunc": ROUND_DOWN}
_FOLDED_ON_TEXT = ("lower", "upper", "btrim", "length", "char_length", "||", "strpos", "~~", "!~~")
# A string can double with each function that is run.
_LONGEST_FOLDED_TEXT = 10_000
_FUNCTIONS_NEVER_NULL = """
    ^ / % & | # << >> ~ !~ ~* !~* ~~* !~~* @> <@ && age ascii cardinality cbrt ceiling chr clock_timestamp concat
    convert_to current_database currval date_trunc decode div encode exp gen_random_uuid hashtext initcap
    json_build_array json_build_object jsonb_build_array jsonb_build_object lastval left ln log lpad ltrim make_date
    make_interval make_time make_timestamp md5 mod nextval now num_nonnulls num_nulls octet_length pg_backend_pid pi
    position pow power quote_ident quote_literal quote_nullable random random_normal regexp_replace repeat replace
    reverse right rpad rtrim sha256 sign split_part sqrt statement_timestamp string_to_array substr timeofday timezone
    to_hex to_json to_jsonb to_timestamp transaction_timestamp translate txid_current uuidv4 uuidv7 array_append
    array_to_string format"""
_NEVER_NULL = {*EQUALITY, *ORDERING, *ARITHMETIC, "abs", *_ROUNDING, *_FOLDED_ON_TEXT, *_FUNCTIONS_NEVER_NULL.split()}
_GEOMETRY = ("point", "line", "lseg", "box", "path", "polygon", "circle")


def number(text: str) -> Const:
    """A numeric literal, with the narrowest of integer, bigint and numeric that holds it."""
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
    return _written_out(value) if value.is_finite() else Value.NOT_NULL


def _written_out(value: Decimal) -> Decimal:
    """The value without an exponent, since a numeric's scale is never negative: 1e2 is 100."""
    return Decimal(format(value, "f")) if 0 < value.adjusted() < 30 else value


def read_literal(catalog: Catalog, text: object, type_id: Id) -> Const:
    """A quoted literal, converted to the given type."""
    if not isinstance(text, str):
        return Const(type_id, text)
    if type_id in OBJECT_TYPES:
        return Const(type_id, Value.NOT_NULL, referent(catalog, type_id, text))
    return Const(type_id, Value.NOT_NULL if placeholders_in(text) else _from_text(catalog, text, type_id))


def _from_text(catalog: Catalog, text: str, type_id: Id) -> object:
    if type_id in _NUMBERS:
        return _decimal(text)
    if type_id == "bool" and (truth := parse_boolean(text)) is not None:
        return truth
    if type_id.endswith("[]") and not text.strip("{}, \t\n\r\v\f"):
        return ()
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
        if source in _EXACT and target in _STRINGS and abs(value.adjusted()) < 30:
            return format(value + 0 if value.is_zero() else value, "f")
        if source in _NUMBERS and target in _NUMBERS:
            return _as_number(value, source, target)
    may_be_json_null = source == "jsonb" and target in (*_NUMBERS, "bool")
    return Value.CONSTANT if value is Value.CONSTANT or may_be_json_null else Value.NOT_NULL


def _as_number(value: Decimal, source: Id, target: Id) -> object:
    if {source, target}.isdisjoint(("float4", "float8")):
        return value.to_integral_value(ROUND_HALF_UP) if target in _INTEGERS else value
    # Only what every floating-point type holds and prints exactly.
    if abs(value) >= 1000 or value * 8 % 1:
        is_short = "float4" not in (source, target) and len(value.as_tuple().digits) <= 15
        if not is_short:
            return Value.NOT_NULL
    if target in _INTEGERS:
        return value.to_integral_value(ROUND_HALF_EVEN)
    return _written_out(value.normalize()) if target == "numeric" else value


def with_length(value: object, type_id: Id, modifiers: Modifiers) -> object:
    """A constant that is not NULL, after a type's modifier is applied."""
    match value, type_id, modifiers:
        case str(text), "varchar", (int(length),):
            return text[:length]
        case Decimal() as exact, "numeric", (int(), int(scale)) if abs(exact.adjusted()) + abs(scale) < 25:
            return exact.quantize(Decimal(1).scaleb(-scale), ROUND_HALF_UP)
    return Value.NOT_NULL


def computed(name: str, function: o.Function, values: Sequence[object]) -> object:
    """The result of a built-in function or operator, written as `name`, on constants."""
    kinds = {type(value) for value in values}
    # The order of strings depends on the collation.
    compare = EQUALITY.get(name) or (None if str in kinds else ORDERING.get(name))
    is_plain = set(function.types).isdisjoint(("float4", "bpchar"))
    if compare and len(values) == 2 and kinds in ({Decimal}, {bool}, {str}) and is_plain:
        return compare(*values)
    if kinds == {Decimal} and is_plain and (result := _arithmetic(name, function, values)) is not None:
        return result
    if kinds == {str} and name in _FOLDED_ON_TEXT and is_plain and len(function.types) == len(values):
        is_simple = all(text.isascii() and len(text) < _LONGEST_FOLDED_TEXT for text in map(str, values))
        if is_simple and (name != "length" or len(values) == 1):
            return TEXT_FUNCTIONS[name](*values)
    match name, values:
        case "=" | "<>", [tuple(left), tuple(right)] if not any(isinstance(each, Value) for each in left + right):
            return EQUALITY[name](left, right)
        case "cardinality", [tuple(elements)]:
            return Decimal(len(elements))
        case "array_length", [tuple(elements), Decimal() as dimension]:
            return Decimal(len(elements)) if elements and dimension == 1 else None
    return Value.NOT_NULL if is_never_null(name, function, values) else Value.CONSTANT


def is_never_null(name: str, function: o.Function, values: Sequence[object]) -> bool:
    if o.is_user_object(function.id) or any(type_id in _GEOMETRY or "range" in type_id for type_id in function.types):
        return False
    if not function.strict and name in ("concat", "quote_nullable", "num_nulls", "num_nonnulls", "array_append"):
        return True
    if Value.CONSTANT in values or None in values:
        return False
    if name in ("extract", "date_part"):
        # Most fields of an infinite time are NULL.
        return values[0] == "epoch"
    return name in _NEVER_NULL or (name == "substring" and "text" not in function.types[1:])


def _arithmetic(name: str, function: o.Function, values: Sequence[Any]) -> Decimal | None:
    if function.result not in (*_EXACT, "float8") or any(
        _may_round_differently(value, function.result) for value in values
    ):
        return None
    if name in ("+", "-") and len(values) == 1:
        return Decimal(values[0] if name == "+" else -values[0])
    if name in _ROUNDING and len(values) == 1:
        is_float = function.result == "float8" and name == "round"
        return Decimal(values[0].to_integral_value(ROUND_HALF_EVEN if is_float else _ROUNDING[name]))
    if name == "&":
        return Decimal(int(values[0]) & int(values[1]))
    if name == "abs":
        return Decimal(abs(values[0]))
    if name in ("/", "%") and not (function.result in _INTEGERS and values[1]):
        return None
    return ARITHMETIC[name](*values) if name in ARITHMETIC else None


def _may_round_differently(value: Decimal, type_id: Id) -> bool:
    """Whether our arithmetic could round the value differently from the server's."""
    if abs(value.adjusted()) > 12 or len(value.as_tuple().digits) > 13:
        return True
    return type_id == "float8" and bool(abs(value) > 100_000 or value * 8 % 1)


def constructed(node: Construct, values: Sequence[object]) -> object:
    """The value of ARRAY, ROW, GREATEST, a subscript or the like, on constants."""
    match node.kind:
        case "array":
            # Only one dimension is followed.
            return Value.NOT_NULL if any(each.type.endswith("[]") for each in node.arguments) else tuple(values)
        case "minmax":
            return _extreme(node.detail == "IS_GREATEST", values)
        case "subscript" | "slice" | "field" if None in values:
            return None
        case "subscript":
            return _element(*values)
        case "row" | "slice" if node.kind == "row" or Value.CONSTANT not in values:
            return Value.NOT_NULL
        case "session" if node.detail != "current_schema":
            return Value.NOT_NULL
    return Value.CONSTANT


def _extreme(greatest: bool, values: Sequence[object]) -> object:
    """GREATEST or LEAST, which pass over NULLs."""
    present = [value for value in values if value is not None]
    if len(present) == 1:
        return present[0]
    ordered = [value for value in present if isinstance(value, Decimal | bool)]
    if len(ordered) == len(present):
        return (max if greatest else min)(ordered, default=None)
    return Value.CONSTANT if set(present) == {Value.CONSTANT} else Value.NOT_NULL


def _element(array: object, *subscripts: object) -> object:
    if isinstance(array, tuple) and len(subscripts) == 1 and isinstance(index := subscripts[0], Decimal):
        position = int(index.to_integral_value(ROUND_HALF_UP))
        return array[position - 1] if 1 <= position <= len(array) else None
    return Value.CONSTANT
