"""Naming the target of a write that libpg_query rejects. sqlglot misreads silently, so this never changes a catalog."""

import logging
import re

from pgmulti.source.lexer import clip_name, fold_case
from pgmulti.syntax.expressions import Modify, Query, TableRef
from pgmulti.syntax.statements import Copy

_LONGEST_HEAD = 2000


def salvage_write(sql: str) -> Copy | Modify | None:
    head = sql[:_LONGEST_HEAD]
    if not re.match(r"(?is)(?:copy\b(?!\s*\()(?!.*\bto\b)|(?:with\b.*\b)?(?:insert|merge)\b)", head):
        return None
    # sqlglot does best when it has no more to read than the target and its column list.
    target = re.search(
        r"""(?is)\b(copy|insert|merge)\b\s*(?:into\b)?((?:"[^"]*"|[^\s(;"]|\s*\.\s*|(?<![\w"])\s)+(?:\s*\([^()]*\))?)""",
        head,
    )
    if target is None:
        return None
    name, columns = _table_and_columns(target[2])
    if not name:
        return None
    if target[1].lower() == "copy":
        return Copy(TableRef(name), columns, False, None)
    return Modify("merge" if target[1].lower() == "merge" else "insert", TableRef(name), Query(), True, columns)


def _table_and_columns(text: str) -> tuple[tuple[str, ...], tuple[str, ...] | None]:
    import sqlglot
    from sqlglot import exp

    def spelled(identifier: exp.Identifier) -> str:
        return clip_name(identifier.name if identifier.quoted else fold_case(identifier.name))

    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
    try:
        tree = sqlglot.parse_one(f"INSERT INTO {text}", read="postgres", error_level=sqlglot.ErrorLevel.IGNORE)
    except sqlglot.errors.SqlglotError:
        return (), None
    table = tree.find(exp.Table)
    name = tuple(spelled(part) for part in table.parts if isinstance(part, exp.Identifier)) if table else ()
    listed = tree.this.expressions if isinstance(tree.this, exp.Schema) else ()
    return name, tuple(spelled(column) for column in listed if isinstance(column, exp.Identifier)) or None
