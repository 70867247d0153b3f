"""Array functions, subscripts and the || operator."""

from decimal import Decimal

from pgmulti.replay.routines.values import Placeholders, Unordered, Value, array, has_placeholder, is_placeholder
from pgmulti.replay.routines.variables import Context
from pgmulti.syntax import expressions as e

_GIVE_ARRAYS = ("array_append", "array_agg", "string_to_array")
_GIVE_TEXT = ("format", "concat", "concat_ws", "quote_ident", "quote_literal", "lower", "upper", "replace")
_SCALARS = ("text", "varchar", "charactervarying", "name", "int", "int4", "integer", "bigint", "int8", "numeric")


def is_flat(elements: list[Value]) -> bool:
    return not any(isinstance(element, list) for element in elements)


def like(source: Value, elements: list[Value]) -> list[Value]:
    """An array whose order is known only if that of `source` is."""
    return Unordered(elements) if isinstance(source, Unordered) else elements


def element(elements: list[Value], indexes: list[Value], placeholders: Placeholders) -> Value:
    """An array's element. NULL if it is out of range, or if the number of subscripts is wrong."""
    found: Value = elements
    for index in indexes:
        if not isinstance(index, Decimal) or index % 1 or has_placeholder(found):
            return placeholders.new()
        if not (isinstance(found, list) and 1 <= index <= len(found)):
            return None
        found = placeholders.any_of(found) if isinstance(found, Unordered) else found[int(index) - 1]
    return None if isinstance(found, list) else found


def measure(name: str, elements: list[Value], dimension: Value, placeholders: Placeholders) -> Value:
    """The result of array_length, array_upper or array_lower."""
    if dimension == 2 and elements and isinstance(elements[0], list):
        return measure(name, elements[0], Decimal(1), placeholders)
    if dimension != 1:
        return placeholders.new()
    return Decimal(1 if name == "array_lower" else len(elements)) if elements else None


def joined(elements: list[Value], separator: str, for_null: Value, placeholders: Placeholders) -> Value:
    """The result of array_to_string."""
    if not is_flat(elements):
        return placeholders.new()
    given = (for_null if each is None else each for each in elements)
    text = separator.join([placeholders.printed(each) for each in given if each is not None])
    is_unsure = (isinstance(elements, Unordered) and len(elements) > 1) or placeholders.may_be_null(separator)
    return placeholders.new(placeholders.may_be_null(separator), [text]) if is_unsure else text


def concatenated(node: e.Operation, operands: list[Value], context: Context, placeholders: Placeholders) -> Value:
    """The result of ||, which ignores a NULL array, but is NULL for NULL text."""
    sides = list(zip(node.operands, operands, strict=True))
    kinds = [_is_array(side, context) if v is None or is_placeholder(v) else isinstance(v, list) for side, v in sides]
    if True not in kinds:
        if None in operands:
            return placeholders.new() if None in kinds else None
        return "".join(map(placeholders.text, operands))
    parts: list[list[Value]] = []
    for (side, value), is_array in zip(sides, kinds, strict=True):
        # A literal beside an array is read as an array too.
        if is_array or (isinstance(side, e.Constant) and side.kind in ("string", "null")):
            part = array(value)
            if value is None:
                continue
        else:
            part = None if is_array is None else [value]
        if part is None or not is_flat(part):
            return placeholders.new()
        parts.append(part)
    elements = [each for part in parts for each in part]
    return (Unordered(elements) if any(isinstance(p, Unordered) for p in parts) else elements) if parts else None


def _is_array(node: e.Expression, context: Context) -> bool | None:
    """Whether an expression is an array, judged by its type. None if that is unknown."""
    match node:
        case e.Constant():
            return False
        case e.Cast(type=written):
            return written.array or (False if written.name[-1] in _SCALARS else None)
        case e.ColumnRef(name) if variable := context.variable(name):
            return variable.type_name.endswith("[]") or (
                False if variable.type_name.partition("(")[0] in _SCALARS else None
            )
        case e.Call(name) if name[-1] in _GIVE_ARRAYS + _GIVE_TEXT:
            return name[-1] in _GIVE_ARRAYS
        case e.Operation(("||",), parts) | e.Form("coalesce", parts):
            kinds = [_is_array(part, context) for part in parts]
            return True if True in kinds else None if None in kinds else False
    return None


def split(text: Value, delimiter: Value, placeholders: Placeholders) -> Value:
    """The result of string_to_array."""
    if (
        not isinstance(text, str)
        or not isinstance(delimiter, str | None)
        or has_placeholder(text)
        or has_placeholder(delimiter)
    ):
        return None if text is None else placeholders.new()
    return [] if not text else list(text) if delimiter is None else list(text.split(delimiter)) if delimiter else [text]
