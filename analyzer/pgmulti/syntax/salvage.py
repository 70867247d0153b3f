"""Finds the target of a write that libpg_query rejects. sqlglot can misread, so this never changes the catalog."""

import itertools

from pgmulti.source.lexer import Token, clip_name, fold_case, tokens
from pgmulti.syntax.expressions import Modify, Query, TableRef
from pgmulti.syntax.statements import Copy

_MOST_TOKENS = 4000
# sqlglot does best when it has no more to read than the target and its column list. It refuses an unclosed quote.
_AFTER_THE_TARGET = ("from", "to", "select", "values", "using", "with", "default", "'", '"', "$", "{", ";")


def salvage_write(sql: str) -> Copy | Modify | None:
    words = list(itertools.islice(tokens(sql), _MOST_TOKENS))
    verb = _verb(words)
    if verb is None:
        return None
    command, rest = words[verb].name, words[verb + 1 :]
    target = list(itertools.takewhile(lambda token: token.text.lower() not in _AFTER_THE_TARGET, rest))
    if command == "copy" and any(token.text.lower() == "to" for token in rest[len(target) :][:1]):
        return None
    name, columns = _table_and_columns(" ".join(token.text for token in target if token.text.lower() != "into"))
    if not name:
        return None
    if command == "copy":
        return Copy(TableRef(name), columns, False, None)
    return Modify("merge" if command == "merge" else "insert", TableRef(name), Query(), True, columns)


def _verb(words: list[Token]) -> int | None:
    lowered = [word.text.lower() for word in words]
    if lowered[:1] == ["with"]:
        return next((at for at, word in enumerate(lowered) if word in ("insert", "merge")), None)
    return 0 if lowered[:1] in (["copy"], ["insert"], ["merge"]) and lowered[1:2] != ["("] else None


def _table_and_columns(text: str) -> tuple[tuple[str, ...], tuple[str, ...] | None]:
    import logging

    import sqlglot
    from sqlglot import exp

    def stored_name(identifier: exp.Identifier) -> str:
        return clip_name(identifier.name if identifier.quoted else fold_case(identifier.name))

    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
    try:
        tree = sqlglot.parse_one(f"INSERT INTO {text}", read="postgres", error_level=sqlglot.ErrorLevel.IGNORE)
    except (sqlglot.errors.SqlglotError, RecursionError):
        return (), None
    table = tree.find(exp.Table)
    name = tuple(stored_name(part) for part in table.parts if isinstance(part, exp.Identifier)) if table else ()
    listed = tree.this.expressions if isinstance(tree.this, exp.Schema) else ()
    return name, tuple(stored_name(column) for column in listed if isinstance(column, exp.Identifier)) or None
