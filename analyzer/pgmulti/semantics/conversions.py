"""Folding a conversion, and telling whether it leaves a column's stored bytes as they are."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Convert, Id, Modifiers, Value
from pgmulti.catalog.store import Catalog
from pgmulti.semantics import constants
from pgmulti.semantics.folded import Call, Folded, Passthrough, combined
from pgmulti.semantics.names import type_label
from pgmulti.semantics.types import domains, is_known
from pgmulti.source.statement import Origin, locate
from pgmulti_rules.facts import Unknown

_FULL_PRECISION = 6
# The bits of an interval's fields, finest first: second, minute, hour, day, month, year.
_INTERVAL_FIELDS = (12, 11, 10, 3, 1, 2)
_ALL_FIELDS = 0x7FFF


def unseen_type(type_id: Id, at: Origin | None) -> Unknown:
    if not type_id:
        return Unknown("unknown-type", "the type of a value is not known", at=locate(at))
    return Unknown("unknown-type", f"type {type_id.removeprefix('?')} has not been seen", at=locate(at))


def has_constraints(catalog: Catalog, type_id: Id) -> bool | Unknown:
    """Whether the type is a domain with a CHECK or NOT NULL, its own or one from a domain under it."""
    chain = list(domains(catalog, type_id))
    if any(domain.constraints and not domain.doubt for domain in chain):
        return True
    base = chain[-1].base if chain else type_id
    if not is_known(base) and not base.endswith("[]"):
        return unseen_type(base, None)
    return next((domain.doubt for domain in chain if domain.doubt), False)


def fold_conversion(catalog: Catalog, node: Convert, argument: Folded, each: Folded) -> Folded:
    through = argument.passthrough
    source = node.argument.type
    if node.how == "relabel":
        value = argument.value
        if argument.is_constant and value is not None and node.type == "bpchar":
            value = Value.NOT_NULL
        return argument._replace(value=value, passthrough=through and through._replace(modifiers=node.modifiers))
    if node.how == "domain":
        constrained = has_constraints(catalog, node.type)
        if constrained is True:
            return combined([argument])
        doubt = (through and through.doubt) or constrained or None
        return argument._replace(passthrough=through and through._replace(modifiers=(), doubt=doubt))
    if node.how == "length" and through and _keeps_length(node.type, through.modifiers, node.modifiers):
        return argument._replace(passthrough=through._replace(modifiers=node.modifiers))
    calls = _io_calls(catalog, source, node) if node.how == "text" else each.calls
    sides = (source, node.type)
    if node.how == "unknown" and all(map(is_known, sides)) and any(map(o.is_user_object, sides)):
        # Both types have been seen and the cast has not, so its function could be anything.
        calls = (Call("", "", node.at, doubt=_no_cast(catalog, node)),)
    value = argument.value
    if calls and value is not None:
        value = Value.VARIES
    elif argument.is_constant and value is not None:
        value = constants.converted(catalog, value, source, node.type) if node.how == "text" else Value.NOT_NULL
    result = combined([argument, Folded(calls=() if value is None else calls)], value, 2 if node.how == "text" else 1)
    if node.how == "unknown" and through:
        result = result._replace(passthrough=Passthrough(through.column, node.modifiers, doubt=_no_cast(catalog, node)))
    return result


def _no_cast(catalog: Catalog, node: Convert) -> Unknown:
    for type_id in (node.type, node.argument.type):
        if not is_known(type_id):
            return unseen_type(type_id, node.at)
    labels = type_label(catalog, node.argument.type), type_label(catalog, node.type)
    message = "no cast from {} to {} is known that applies here".format(*labels)
    return Unknown(
        "unknown-type", message, "add a USING clause, or pass the CREATE CAST with --schema", locate(node.at)
    )


def _io_calls(catalog: Catalog, source: Id, node: Convert) -> tuple[Call, ...]:
    """A conversion through text calls the source's output function and the target's input function."""
    found, target = catalog.type(source), catalog.type(node.type)
    ids = (*(found.io_functions[1:] if found else ()), *(target.io_functions[:1] if target else ()))
    functions = (catalog.get(o.Function, function_id) for function_id in ids)
    return tuple(Call(f.id, catalog.qualified(f), node.at) for f in functions if f and f.volatility == "volatile")


def _keeps_length(type_id: Id, old_modifiers: Modifiers, new_modifiers: Modifiers) -> bool:
    """The types' planner support functions: is every old value valid under the new modifier, unchanged?"""
    old, new = ([value for value in given if isinstance(value, int)] for given in (old_modifiers, new_modifiers))
    if not new:
        return False
    if type_id in ("varchar", "varbit"):
        return bool(old) and new[0] >= old[0]
    if type_id == "numeric":
        return bool(old) and new[0] >= old[0] and new[1:] == old[1:]
    if type_id in ("time", "timetz", "timestamp", "timestamptz"):
        return new[0] >= min(old[0] if old else _FULL_PRECISION, _FULL_PRECISION)
    if type_id == "interval":
        (old_field, old_precision), (new_field, new_precision) = _interval(old), _interval(new)
        return new_field <= old_field and (old_field > 0 or new_precision >= old_precision)
    return False


def _interval(modifiers: list[int]) -> tuple[int, int]:
    fields = modifiers[0] if modifiers else _ALL_FIELDS
    finest = next((rank for rank, bit in enumerate(_INTERVAL_FIELDS) if fields >> bit & 1), 0)
    return finest, min([*modifiers[1:], _FULL_PRECISION])
