"""Adds the casts that the server puts around an expression."""

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import (
    TESTED,
    Apply,
    Bound,
    Const,
    Construct,
    Convert,
    Either,
    Id,
    Modifiers,
    Variable,
    modifiers_of,
)
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.constants import read_literal
from pgmulti.semantics.names import find_cast
from pgmulti.semantics.types import base_type, category, is_known, is_polymorphic, is_row, pathway
from pgmulti.source.statement import Origin


def coerce(
    catalog: Catalog,
    node: Bound,
    target: Id,
    modifiers: Modifiers = (),
    context: o.Context = "implicit",
    at: Origin | None = None,
) -> Bound:
    """Convert an expression to the target type. If no cast is known, the conversion has the kind "unknown"."""
    if not target or target == "any" or is_polymorphic(target):
        return node
    if node.type == target and context == "implicit":
        # An implicit conversion leaves a value of the right type alone, modifier and all.
        return node
    if target == "record" and is_row(catalog, node.type):
        return node
    if isinstance(node, Construct) and node.kind == "collate":
        inner = coerce(catalog, node.arguments[0], target, modifiers, context, at)
        return node._replace(type=target, arguments=(inner,))
    converted = _converted(catalog, node, target, modifiers, context, at)
    return converted if converted is node or context == "explicit" else _as_implicit(converted, node)


def _as_implicit(converted: Bound, original: Bound) -> Bound:
    if converted is not original and isinstance(converted, Convert):
        return converted._replace(argument=_as_implicit(converted.argument, original), implicit=True)
    if converted is not original and isinstance(converted, Apply):
        return converted._replace(implicit=True)
    return converted


def without_implicit_casts(node: Bound) -> Bound:
    while isinstance(node, Convert | Apply) and node.implicit:
        inner = node.argument if isinstance(node, Convert) else node.arguments[0]
        assert inner
        node = inner
    return node


def _converted(
    catalog: Catalog, node: Bound, target: Id, modifiers: Modifiers, context: o.Context, at: Origin | None
) -> Bound:
    if node.type == target:
        return _with_modifiers(catalog, node, modifiers)
    base, base_modifiers = base_type(catalog, target, modifiers)
    converted = _to_base(catalog, node, base, context, at)
    if base != target and converted is not node and isinstance(converted, Convert) and converted.how == "relabel":
        # On the way to a domain the server does not relabel, so the value keeps its modifier.
        converted = converted._replace(modifiers=modifiers_of(node))
    converted = _with_modifiers(catalog, converted, base_modifiers)
    return converted if base == target else Convert(target, "domain", converted, at=at)


def _to_base(catalog: Catalog, node: Bound, target: Id, context: o.Context, at: Origin | None) -> Bound:
    if node.type == target:
        return node
    if node.type == o.UNKNOWN_LITERAL:
        if isinstance(node, Const):
            return read_literal(catalog, node.value, target)
        return Convert(target, "text", node, at=at)
    if "record" in (node.type, target) and isinstance(node, Construct) and category(catalog, target)[0] != "S":
        relation = catalog.get(o.Relation, target)
        if node.kind == "row" and relation and len(relation.columns) == len(node.arguments):
            pairs = zip(node.arguments, relation.columns, strict=True)
            fields = (coerce(catalog, field, c.type, c.modifiers, context, at) for field, c in pairs)
            node = node._replace(arguments=tuple(fields))
        return node._replace(type=target)
    # A cast may have been seen although one of its types has not.
    has_cast = node.type and find_cast(catalog, node.type.removesuffix("[]"), target.removesuffix("[]"))
    path = pathway(catalog, node.type, target, context) if has_cast or all(map(is_known, (node.type, target))) else None
    if isinstance(path, o.Cast):
        function = catalog.function(path.function)
        applied = Apply(target, function.name if function else "", (path.function,), (node,), at, "cast")
        return Either(target, (applied, Convert(target, "text", node, at=at)), path.doubt) if path.doubt else applied
    if path == "array":
        element = Variable(base_type(catalog, node.type)[0][:-2], column=TESTED)
        return Convert(target, "array", node, each=coerce(catalog, element, target[:-2], (), context, at), at=at)
    return Convert(target, path or "unknown", node, at=at)


def _with_modifiers(catalog: Catalog, node: Bound, modifiers: Modifiers) -> Bound:
    if modifiers == modifiers_of(node) or (not modifiers and catalog.server < releases.CAST_DROPS_MODIFIERS):
        return node
    element = node.type.removesuffix("[]")
    if modifiers and not is_known(element):
        return Convert(node.type, "unknown", node, modifiers)
    if modifiers and find_cast(catalog, element, element):
        return Convert(node.type, "length", node, modifiers)
    return node if isinstance(node, Const) else Convert(node.type, "relabel", node, modifiers)
