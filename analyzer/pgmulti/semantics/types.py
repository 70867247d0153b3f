"""Which types convert to which, as in the server's parse_coerce.c. An unknown or undefined type may be any."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Id, Modifiers
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.names import array_of, find_cast

Pathway = o.Cast | Literal["relabel", "text", "array"] | None
_STRENGTH = {"implicit": 0, "assignment": 1, "explicit": 2}
# The shape that each polymorphic type asks of its argument. "anycompatible" ones are a family of their own.
_SHAPES = {
    "anyelement": "element",
    "anynonarray": "nonarray",
    "anyenum": "enum",
    "anyarray": "array",
    "anyrange": "range",
    "anymultirange": "multirange",
    "anycompatible": "element",
    "anycompatiblenonarray": "nonarray",
    "anycompatiblearray": "array",
    "anycompatiblerange": "range",
    "anycompatiblemultirange": "multirange",
}


def is_polymorphic(type_id: Id) -> bool:
    return type_id in _SHAPES


def is_known(type_id: Id) -> bool:
    return bool(type_id) and not type_id.startswith("?")


def domains(catalog: Catalog, type_id: Id) -> Iterator[o.Type]:
    """The type and its base types, for as long as they are domains."""
    while (found := catalog.type(type_id)) and found.kind == "domain":
        yield found
        type_id = found.base


def base_type(catalog: Catalog, type_id: Id, modifiers: Modifiers = ()) -> tuple[Id, Modifiers]:
    while (found := catalog.type(type_id)) and found.kind == "domain":
        type_id, modifiers = found.base, found.modifiers
    return type_id, modifiers


def category(catalog: Catalog, type_id: Id) -> tuple[str, bool]:
    """The type's category, and whether it is the preferred one there."""
    found = catalog.type(type_id)
    return (found.category, found.preferred) if found else ("", False)


def is_row(catalog: Catalog, type_id: Id) -> bool:
    return type_id == "record" or category(catalog, type_id)[0] == "C"


def anonymous_fields(count: int) -> list[str]:
    return [f"f{position + 1}" for position in range(count)]


def pathway(catalog: Catalog, source: Id, target: Id, context: o.Context) -> Pathway:
    source, target = base_type(catalog, source)[0], base_type(catalog, target)[0]
    if source == target:
        return "relabel"
    if cast := find_cast(catalog, source, target):
        if _STRENGTH[context] < _STRENGTH[cast.context]:
            return None
        return cast if cast.function else "text" if cast.through_text else "relabel"
    are_arrays = source.endswith("[]") and target.endswith("[]")
    if are_arrays and (each := pathway(catalog, source[:-2], target[:-2], context)):
        return "text" if each == "text" and catalog.server < releases.CASTS_ELEMENTS_THROUGH_TEXT else "array"
    to_string = context != "implicit" and category(catalog, target)[0] == "S"
    return "text" if to_string or (context == "explicit" and category(catalog, source)[0] == "S") else None


def converts_implicitly(catalog: Catalog, source: Id, target: Id) -> bool:
    if source in (target, o.UNKNOWN_LITERAL) or target == "any" or target in _SHAPES:
        return True
    if not (is_known(source) and is_known(target)) or pathway(catalog, source, target, "implicit"):
        return True
    if source.endswith("[]") and target == "record[]":
        source, target = source[:-2], "record"
    categories = {category(catalog, source)[0], category(catalog, target)[0]}
    if "record" in (source, target):
        return "C" in categories
    parent = catalog.get(o.Relation, target)
    return parent is not None and any(relation.id == source for relation in catalog.family(parent))


def common_type(catalog: Catalog, types: Sequence[Id]) -> Id:
    """The result type of CASE, COALESCE or UNION. Empty if it is unknown, or if there is none."""
    if not all(map(is_known, types)):
        return ""
    if len(set(types)) == 1 and types[0] != o.UNKNOWN_LITERAL:
        return types[0]
    chosen = ""
    for candidate in (base_type(catalog, found)[0] for found in types if found != o.UNKNOWN_LITERAL):
        if chosen and category(catalog, chosen)[0] != category(catalog, candidate)[0]:
            return ""
        if not chosen or (
            not category(catalog, chosen)[1]
            and converts_implicitly(catalog, chosen, candidate)
            and not converts_implicitly(catalog, candidate, chosen)
        ):
            chosen = candidate
    return chosen or "text"


def polymorphic_types(catalog: Catalog, actual: Sequence[Id], declared: Sequence[Id]) -> dict[Id, Id] | None:
    """What each polymorphic type stands for in a call, as far as is known; None where the arguments do not fit."""
    resolved: dict[Id, Id] = {}
    if _SHAPES.keys().isdisjoint(declared):
        return resolved
    for compatible in (False, True):
        family = {name: shape for name, shape in _SHAPES.items() if name.startswith("anycompatible") == compatible}
        pairs = [(given, wanted) for given, wanted in zip(actual, declared, strict=True) if wanted in family]
        if not pairs:
            continue
        elements = []
        for given, wanted in pairs:
            if is_known(given) and given != o.UNKNOWN_LITERAL and not is_polymorphic(given):
                if (element := _element(catalog, given, family[wanted])) is None:
                    return None
                elements.append(element)
                resolved[wanted] = base_type(catalog, given)[0]
        element = common_type(catalog, elements) if compatible else next(iter(elements), "")
        fits = converts_implicitly if compatible else lambda _, given, wanted: given == wanted
        if (elements and not element) or not all(fits(catalog, given, element) for given in elements):
            return None
        if not elements and any(family[wanted] == "enum" for _, wanted in pairs) and all(map(is_known, actual)):
            return None
        if not elements and not all(is_known(given) for given, _ in pairs):
            element = ""
        for name, shape in family.items():
            if "range" not in shape:
                resolved[name] = array_of(element) if shape == "array" else element
    return resolved


def _element(catalog: Catalog, given: Id, shape: str) -> Id | None:
    base = catalog.type(base_type(catalog, given)[0])
    if shape == "element" or base is None:
        return given
    if shape == "nonarray":
        return None if base.category == "A" else given
    if shape == "enum":
        return given if base.kind == "enum" and base.id == given else None
    if shape == "array" and base.id in ("int2vector", "oidvector"):
        return base.id.removesuffix("vector")
    if base.kind != shape:
        return None
    return _element(catalog, base.base, "range") if shape == "multirange" else base.base
