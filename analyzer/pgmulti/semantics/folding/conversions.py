"""Folds a type conversion, and tells whether it leaves a column's stored bytes as they are."""

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Apply, Bound, Convert, Id, Modifiers, Value, walk
from pgmulti.catalog.store import Catalog
from pgmulti.semantics import constants
from pgmulti.semantics.folding.summary import Call, Folded, Passthrough, combined
from pgmulti.semantics.names import FULL_PRECISION, TIME_TYPES, dropped_casts, type_label
from pgmulti.semantics.types import base_type, domains, is_known
from pgmulti.semantics.undefined import unfilled
from pgmulti.source.placeholders import placeholders_in
from pgmulti.source.statement import Origin, locate
from pgmulti_rules.facts import Unknown

# What the planner assumes when it estimates a cost.
ASSUMED_ARRAY_LENGTH = 10
# The types whose input and output functions are not named after them.
_IO_STEMS = {"money": "cash", "polygon": "poly", "refcursor": "text"}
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


def fold_conversion(catalog: Catalog, node: Convert, argument: Folded, each: Folded, is_run: bool) -> Folded:
    """Fold a cast. `each` converts one array element. With `is_run`, it is executed, not just planned."""
    through = argument.passthrough
    source = node.argument.type
    if node.how == "relabel":
        value = argument.value
        if node.type == "bpchar" and argument.is_constant and value not in (None, Value.CONSTANT):
            value = Value.NOT_NULL
        return argument._replace(value=value, passthrough=through and through._replace(modifiers=node.modifiers))
    if node.how == "domain":
        return argument if is_run else _to_domain(catalog, node, argument)
    if node.how == "length" and through and _keeps_length(node.type, through.modifiers, node.modifiers):
        return argument._replace(passthrough=through._replace(modifiers=node.modifiers))
    if node.how == "length" and through and (doubt := through.doubt or _placeholder_in_typmod(through.modifiers, node)):
        return argument._replace(passthrough=through._replace(modifiers=node.modifiers, doubt=doubt))
    functions = io_functions(catalog, node) if node.how == "text" else []
    calls = (*each.calls, *(Call(f.id, catalog.qualified(f), node.at) for f in functions if f.volatility == "volatile"))
    sides = (source, node.type)
    if node.how == "unknown" and all(map(is_known, sides)) and any(map(o.is_user_object, sides)):
        # Both types have been seen and the cast has not, so its function could be anything.
        calls = (Call("", "", node.at, doubt=no_cast(catalog, node)),)
    elif node.how == "unknown" and _may_be_volatile_cast(catalog, *sides):
        calls = (Call("", "", node.at, doubt=no_cast(catalog, node)),)
    is_fixed = is_run or (not calls and all(f.volatility == "immutable" for f in functions))
    if node.each and not is_run and not _is_fixed(catalog, node.each):
        return combined([argument, Folded(calls=calls)], cost=each.cost * ASSUMED_ARRAY_LENGTH)
    # A conversion that is not known may be only stable, and is then left to the executor.
    if argument.value is None or (argument.is_constant and is_fixed and (is_run or node.how != "unknown")):
        return combined([argument], _converted(catalog, node, argument.value))
    cost = 2 if node.how == "text" else each.cost * ASSUMED_ARRAY_LENGTH if node.each else 1
    result = combined([argument, Folded(calls=calls)], cost=cost)
    if argument.may_be_null or (argument.may_be_constant and is_fixed):
        result = result._replace(perhaps=Value.CONSTANT if argument.may_be_null else Value.NOT_NULL)
    if node.how == "unknown" and through:
        result = result._replace(passthrough=Passthrough(through.column, node.modifiers, doubt=no_cast(catalog, node)))
    return result


def _converted(catalog: Catalog, node: Convert, value: object) -> object:
    if value is None or value is Value.CONSTANT:
        return value
    if node.how == "text":
        return constants.converted(catalog, value, node.argument.type, node.type)
    return constants.with_length(value, node.type, node.modifiers) if node.how == "length" else Value.NOT_NULL


def _to_domain(catalog: Catalog, node: Convert, argument: Folded) -> Folded:
    constrained = has_constraints(catalog, node.type)
    through = argument.passthrough
    if constrained is True and not (through and through.doubt):
        return combined([argument], cost=1)
    doubt = (through and through.doubt) or (constrained if isinstance(constrained, Unknown) else None)
    if catalog.server < releases.FOLDS_DOMAINS:
        argument = combined([argument], cost=1)
    fields = argument.fields if argument.is_constant else None
    return argument._replace(passthrough=through and through._replace(modifiers=(), doubt=doubt), fields=fields)


def _is_fixed(catalog: Catalog, each: Bound) -> bool:
    """Whether the planner converts the elements of a constant array."""
    functions: list[o.Function] = []
    for node in walk(each):
        if isinstance(node, Apply):
            functions += filter(None, map(catalog.function, node.functions))
        elif isinstance(node, Convert) and node.how == "text":
            functions += io_functions(catalog, node)
    to_domain = isinstance(each, Convert) and each.how == "domain"
    is_checked = to_domain and (catalog.server < releases.FOLDS_DOMAINS or has_constraints(catalog, each.type) is True)
    return not is_checked and all(function.volatility == "immutable" for function in functions)


def _may_be_volatile_cast(catalog: Catalog, source: Id, target: Id) -> bool:
    """Whether a volatile cast in the input could apply, where a type is unknown or named by a placeholder."""
    sides = (source.removesuffix("[]"), target.removesuffix("[]"))
    is_any_type = [not side or bool(placeholders_in(side)) for side in sides]
    if not any(is_any_type):
        return False
    return any(
        all(free or side == wanted for free, side, wanted in zip(is_any_type, sides, cast.types, strict=True))
        for cast in (*catalog.all(o.Cast), *dropped_casts(catalog))
        if (function := catalog.function(cast.function)) and function.volatility == "volatile"
    )


def _placeholder_in_typmod(old: Modifiers, node: Convert) -> Unknown | None:
    placeholders = placeholders_in("".join(map(str, old + node.modifiers)))
    what = f"the length or precision of {node.type}"
    return unfilled(placeholders[0], locate(node.at), what) if placeholders else None


def no_cast(catalog: Catalog, node: Convert) -> Unknown:
    for type_id in (node.type, node.argument.type):
        if not is_known(type_id):
            return unseen_type(type_id, node.at)
    labels = type_label(catalog, node.argument.type), type_label(catalog, node.type)
    message = "the input defines no cast from {} to {} that applies here".format(*labels)
    return Unknown(
        "unknown-type", message, "add a USING clause, or pass the CREATE CAST with --schema", locate(node.at)
    )


def io_functions(catalog: Catalog, node: Convert) -> list[o.Function]:
    """The source's output function and the target's input function, which a conversion through text calls."""
    found = _io_function(catalog, node.argument.type, "out"), _io_function(catalog, node.type, "in")
    return list(filter(None, found))


def _io_function(catalog: Catalog, type_id: Id, direction: str) -> o.Function | None:
    found = catalog.type(base_type(catalog, type_id)[0])
    if found is None:
        return None
    if found.io_functions:
        own = found.io_functions[1:] if direction == "out" else found.io_functions[:1]
        return catalog.function(own[0]) if own else None
    stems = {"base": _IO_STEMS.get(found.name, found.name), "pseudo": found.name, "composite": "record"}
    stem = stems.get(found.kind, found.kind)
    named = (f for name in (f"{stem}_{direction}", stem + direction) for f in catalog.builtins.functions(name))
    return next(named, None)


def _keeps_length(type_id: Id, old_modifiers: Modifiers, new_modifiers: Modifiers) -> bool:
    """Whether every old value is valid, unchanged, under the new typmod, as the type's support function decides."""
    old, new = ([value for value in given if isinstance(value, int)] for given in (old_modifiers, new_modifiers))
    if not new or len(old + new) < len(old_modifiers + new_modifiers):
        return False
    if type_id in ("varchar", "varbit"):
        return bool(old) and new[0] >= old[0]
    if type_id == "numeric":
        return bool(old) and new[0] >= old[0] and new[1:] == old[1:]
    if type_id in TIME_TYPES:
        return new[0] >= (old[0] if old else FULL_PRECISION)
    if type_id == "interval":
        (old_field, old_precision), (new_field, new_precision) = _interval(old), _interval(new)
        return new_field <= old_field and (old_field > 0 or new_precision >= old_precision)
    return False


def _interval(modifiers: list[int]) -> tuple[int, int]:
    fields = modifiers[0] if modifiers else _ALL_FIELDS
    finest = next((rank for rank, bit in enumerate(_INTERVAL_FIELDS) if fields >> bit & 1), 0)
    return finest, modifiers[1] if modifiers[1:] else FULL_PRECISION
