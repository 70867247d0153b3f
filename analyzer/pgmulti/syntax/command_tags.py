"""The command tag of a DDL statement, by which an event trigger picks its commands."""

import itertools

from pgmulti.source.lexer import tokens
from pgmulti.syntax import statements as s

_MODIFIERS = "OR REPLACE GLOBAL LOCAL TEMP TEMPORARY UNLOGGED UNIQUE CONSTRAINT RECURSIVE TRUSTED PROCEDURAL"
_LONG_KINDS = (
    "ACCESS METHOD",
    "DEFAULT PRIVILEGES",
    "EVENT TRIGGER",
    "FOREIGN DATA WRAPPER",
    "FOREIGN TABLE",
    "LARGE OBJECT",
    "MATERIALIZED VIEW",
    "OPERATOR CLASS",
    "OPERATOR FAMILY",
    "TEXT SEARCH CONFIGURATION",
    "TEXT SEARCH DICTIONARY",
    "TEXT SEARCH PARSER",
    "TEXT SEARCH TEMPLATE",
    "USER MAPPING",
)
# No event trigger fires for a shared object, or for an event trigger.
_NEVER_FIRE = ("DATABASE", "EVENT TRIGGER", "GROUP", "ROLE", "SYSTEM", "TABLESPACE", "USER")
_BY_FIRST_WORD = {
    "COMMENT": "COMMENT",
    "GRANT": "GRANT",
    "IMPORT": "IMPORT FOREIGN SCHEMA",
    "REFRESH": "REFRESH MATERIALIZED VIEW",
    "REINDEX": "REINDEX",
    "REVOKE": "REVOKE",
    "SECURITY": "SECURITY LABEL",
}
_LONGEST_START = 8


def command_tag(sql: str, node: s.Node) -> str:
    """The statement's command tag, or an empty string if it fires no event trigger."""
    words = [token.text.upper() for token in itertools.islice(tokens(sql), _LONGEST_START)]
    verb, *rest = [word for word in words if word not in _MODIFIERS.split()] or [""]
    if isinstance(node, s.CreateAs):
        if node.materialized:
            return "CREATE MATERIALIZED VIEW"
        return "CREATE TABLE AS" if "CREATE" in words else "SELECT INTO"
    if verb not in ("CREATE", "ALTER", "DROP") or not rest:
        return "" if isinstance(node, s.GrantRole) else _BY_FIRST_WORD.get(verb, "")
    if rest[:2] == ["DEFAULT", "CONVERSION"]:
        return "CREATE CONVERSION"
    kind = next((kind for kind in _LONG_KINDS if f"{' '.join(rest)} ".startswith(f"{kind} ")), rest[0])
    return "" if kind in _NEVER_FIRE else f"{verb} {kind}"
