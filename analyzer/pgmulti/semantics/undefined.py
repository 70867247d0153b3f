"""The `Unknown` values for what the input does not define, each with advice on how to supply it."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Apply
from pgmulti.catalog.builtins import WITH_DISTINCT_NAMES, Package, builtins_of, extensions_with
from pgmulti.catalog.notes import UnparsedFunction
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.names import type_label
from pgmulti.source.placeholders import DYNAMIC, as_shown, may_be_same, placeholders_in
from pgmulti.source.statement import locate
from pgmulti_rules.facts import Location, Unknown
from pgmulti_rules.profile import SERVER_VERSIONS


def unfilled(placeholder: str, at: Location | None, what: str = "the statement") -> Unknown:
    if placeholder.startswith(DYNAMIC):
        return Unknown("not-analyzed", f"{as_shown(what)} depends on a value that is only known at run time", at=at)
    message = f"{what} depends on the placeholder {placeholder}, which has no value"
    return Unknown("unfilled-placeholder", message, f"pass it with --var {placeholder}=VALUE", at)


def unseen_relation(name: str, at: Location | None) -> Unknown:
    if placeholders := placeholders_in(name):
        return unfilled(placeholders[0], at, f"the name {name}")
    return Unknown("unknown-table", f"table {name} has not been seen", at=at)


def unread_function(catalog: Catalog, name: str) -> Unknown | None:
    """Why there may be another function of this name than those in the catalog."""
    found = catalog.note(UnparsedFunction, name)
    return found.doubt if found else None


def unfilled_option(options: o.Options, name: str, at: Location | None) -> Unknown | None:
    """Why the option's value is not known: it is a placeholder, or a placeholder may be the option's name."""
    placeholders = (
        placeholder for key, value in options if may_be_same(key, name) for placeholder in placeholders_in(key + value)
    )
    return next((unfilled(placeholder, at, f"the option {name}") for placeholder in placeholders), None)


def is_never_volatile(catalog: Catalog, name: str) -> bool:
    """Whether a call that matched no function is of an extension's, none of whose overloads is volatile.

    Such extensions are often created outside the migrations, and other releases of them have other overloads.
    """
    bare = name.rpartition(".")[2]
    if catalog.builtins.functions(bare) or any(not each.extension for each in catalog.anywhere(o.Function, bare)):
        return False
    packages = (Package(extension, catalog.server) for extension in WITH_DISTINCT_NAMES)
    functions = [each for package in packages for each in package.functions(bare) if each.owner == o.PG_CATALOG]
    return bool(functions) and all(each.volatility != "volatile" for each in functions)


def unseen_function(catalog: Catalog, node: Apply) -> Unknown:
    if placeholders := placeholders_in(node.name):
        return unfilled(placeholders[0], locate(node.at), "the expression")
    types = [type_label(catalog, argument.type) or "?" for argument in node.arguments if argument]
    bare = node.name.rpartition(".")[2]
    kind = "function" if bare[0].isalnum() or bare[0] == "_" else "operator"
    advice = f"pass its CREATE {kind.upper()} or CREATE EXTENSION with --schema"
    later = [
        version for version in SERVER_VERSIONS if version > catalog.server and builtins_of(version).functions(bare)
    ]
    if extensions := extensions_with(bare, catalog.server):
        advice = f"it comes with the extension {extensions[0]}: pass that CREATE EXTENSION with --schema"
    elif later and not catalog.builtins.functions(bare):
        advice = f"it is built in from PostgreSQL {later[0]}: check --profile, or {advice}"
    if catalog.anywhere(o.Function, bare):
        advice = "one of that name exists, with other arguments or outside the search path: check --set search_path="
    return Unknown(
        "unknown-function", f"{kind} {node.name}({', '.join(types)}) has not been seen", advice, locate(node.at)
    )
