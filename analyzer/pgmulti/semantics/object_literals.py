"""Resolves a literal of regclass, regtype or a similar type to the object that it names."""

from collections.abc import Sequence

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import UNSEEN, Id, depended_on
from pgmulti.catalog.store import Catalog
from pgmulti.semantics import names
from pgmulti.source.lexer import split_names
from pgmulti.source.statement import Statement
from pgmulti.syntax import expressions as e
from pgmulti.syntax.parser import Parsed, parse
from pgmulti.syntax.statements import Drop, Node, ObjectRef

_TEXT_SEARCH = ("regconfig", "regdictionary")
OBJECT_TYPES = (
    *_TEXT_SEARCH,
    "regclass",
    "regtype",
    "regnamespace",
    "regproc",
    "regprocedure",
    "regoper",
    "regoperator",
)
# The text search configurations of 18. Each has a dictionary with `_stem` after its name.
_LANGUAGES = """
    arabic armenian basque catalan danish dutch english estonian finnish french german greek hindi hungarian indonesian
    irish italian lithuanian nepali norwegian portuguese romanian russian serbian simple spanish swedish tamil turkish
    yiddish
"""


def referent(catalog: Catalog, kind: Id, text: str) -> Id:
    """The object on which a stored expression with this literal depends. Empty for a number or `-`."""
    if text.isdigit() or (text == "-" and kind not in ("regoper", "regoperator")):
        return ""
    if kind == "regtype":
        return depended_on(named_type(catalog, text)) or UNSEEN
    if kind.startswith("regoper"):
        return _only(_operators(catalog, text, has_signature=kind == "regoperator"))
    if not (name := split_names(text.partition("(")[0] if kind == "regprocedure" else text)):
        return UNSEEN
    if kind in _TEXT_SEARCH:
        is_built_in = name[:-1] in ((), (o.PG_CATALOG,)) and name[-1].removesuffix("_stem") in _LANGUAGES.split()
        return "" if is_built_in else UNSEEN
    if kind == "regclass":
        relation = names.find_relation(catalog, name)
        return relation.id if relation else "" if name[0].startswith("pg_") and name[0] != names.TEMPORARY else UNSEEN
    if kind == "regnamespace":
        return names.find_schema(catalog, name[0]) or UNSEEN
    functions = names.visible_functions(catalog, name)
    types = signature_types(catalog, text) if kind == "regprocedure" else None
    return _only([each for each in functions if kind == "regproc" or each.types == types])


def named_type(catalog: Catalog, text: str) -> Id:
    """The type that the text names, or an empty id if it is not a type name."""
    match _parsed(catalog, f"SELECT NULL::{text}"):
        case e.Query(outputs=(e.Output(value=e.Cast(type=written)),)):
            return names.resolve_type(catalog, written)[0]
    return ""


def signature_types(catalog: Catalog, text: str) -> tuple[Id, ...] | None:
    """The argument types in `name(type, ...)`."""
    match _parsed(catalog, f"DROP FUNCTION {text}"):
        case Drop((ObjectRef(types=tuple() as written),)):
            return tuple(names.resolve_type(catalog, each)[0] for each in written)
    return None


def _operators(catalog: Catalog, text: str, has_signature: bool) -> list[o.Operator]:
    # The grammar takes no operator's name without a signature.
    match _parsed(catalog, f"DROP OPERATOR {text}{'' if has_signature else ' (int, int)'}"):
        case Drop((ObjectRef(name=name, types=tuple() as written),)):
            types = tuple(names.resolve_type(catalog, each)[0] for each in written)
            return [each for each in names.visible_operators(catalog, name) if not has_signature or each.types == types]
    return []


def _only(found: Sequence[o.Object]) -> Id:
    return found[0].id if len(found) == 1 else UNSEEN


def _parsed(catalog: Catalog, sql: str) -> Node | None:
    first = next(parse(Statement("", 1, "", sql), catalog.server))
    return first.node if isinstance(first, Parsed) else None
