"""Tells from a function's text whether a call may have side effects, and so has to be followed."""

import functools
import re

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import DroppedFunction
from pgmulti.catalog.store import Catalog
from pgmulti.replay.routines.extensions.known import RUN_DDL, extension_of, is_described
from pgmulti.semantics.names import find_type, visible_functions
from pgmulti.source.lexer import split_names, tokens
from pgmulti.syntax import expressions as e
from pgmulti.syntax.keywords import quote_identifier

RUN_SQL_REMOTELY = ("dblink", "dblink_exec", "dblink_send_query")
# A keyword of DDL, of a write, of dynamic SQL or of a change of settings.
_SIDE_EFFECT = (
    r"(?i)\b(?:create|alter|drop|execute|insert|merge|copy|truncate|refresh|call|do|set_config)\b"
    r"|\bupdate\s+(?:\S+\s+){1,6}set\b|\bdelete\s+from\b|\bset\s+(?:local|search_path|time)"
)
# A function's name and its opening parenthesis, in text with one space between tokens.
_CALLEE = r'((?:[^\s(]+ \. )?(?:"[^"]+"|\w+|\$ \{ \w+ \})) \('
_PERFORMED, _FOR_EFFECT = rf"(?i)\bperform {_CALLEE}", rf"(?i)\b(?:perform|select) {_CALLEE}"

_MAY_USE_HELPERS = r"(?i)\b(?:perform|pg_class|pg_tables|information_schema|regclass)\b"


@functools.lru_cache(maxsize=512)
def _names_in(text: str) -> set[str]:
    return {token.name for token in tokens(text)}


@functools.lru_cache(maxsize=512)
def without_comments(code: str) -> str:
    """The code without its comments, and with one space between tokens."""
    return " ".join(token.text for token in tokens(code))


def call_has_effects(catalog: Catalog, node: e.Call) -> bool:
    """Whether the call may change the catalog or the session, or write rows."""
    if node.name[-1] in (*RUN_SQL_REMOTELY, "set_config") or (
        node.name[-1] in RUN_DDL and extension_of(catalog, node.name)
    ):
        return True
    return any(function_has_effects(catalog, function) for function in visible_functions(catalog, node.name))


def function_has_effects(catalog: Catalog, function: o.Function, seen: set[str] | None = None) -> bool:
    seen = seen or set()
    definition = function.definition
    if definition is None or function.volatility != "volatile" or function.id in seen or function.origin is None:
        return False
    seen.add(function.id)
    text = definition.body.text or function.origin.statement.sql.partition(")")[2]
    if definition.body.language in ("c", "internal") or is_described(catalog, function):
        return False
    if not RUN_DDL.keys().isdisjoint(_names_in(text)):
        return True
    code = without_comments(text) if definition.body.language in ("sql", "plpgsql") else text
    # A call whose result is thrown away is made for its effect, which is unknown if the function is undefined.
    for_effect = re.findall(_FOR_EFFECT if function.result == "void" else _PERFORMED, code)
    if re.search(_SIDE_EFFECT, code) or any(_is_undefined(catalog, split_names(name)) for name in for_effect):
        return True
    if re.search(_MAY_USE_HELPERS, code) or function.result == "void":
        callees = (split_names(name) for name in re.findall(_CALLEE, code))
        if any(is_unseen(catalog, name) for name in callees if name and not _is_syntax(name)):
            return True
    named = (other for name in _names_in(text) for other in catalog.anywhere(o.Function, name))
    return any(function_has_effects(catalog, other, seen) for other in named)


def _is_syntax(name: e.Name) -> bool:
    """Whether the word before a parenthesis is a keyword, not a function's name."""
    return len(name) == 1 and (name[0] in ("if", "elsif", "return") or quote_identifier(name[0]) != name[0])


def is_unseen(catalog: Catalog, name: e.Name) -> bool:
    """Whether neither the input, the server nor a known extension has a function of this name.

    A call of one that the input has dropped can only fail.
    """
    is_system = name[-1].startswith("pg_") or name[0] in (o.PG_CATALOG, "information_schema")
    return not is_system and _is_undefined(catalog, name) and not catalog.has_note(DroppedFunction, name[-1])


def _is_undefined(catalog: Catalog, name: e.Name) -> bool:
    return not (visible_functions(catalog, name) or find_type(catalog, name) or extension_of(catalog, name))
