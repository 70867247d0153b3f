"""The text of a COPY that loads more columns."""

import itertools

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.names import sql_name
from pgmulti.source.lexer import tokens
from pgmulti.source.statement import Statement
from pgmulti.syntax.keywords import quote_identifier
from pgmulti.writes.tables import has_default


def on_one_line(sql: str) -> str:
    """The SQL without comments, and with one space for each gap between tokens."""
    words = list(tokens(sql))
    rest = (" " * (before.end < word.start) + word.text for before, word in itertools.pairwise(words))
    return "".join((*(word.text for word in words[:1]), *rest))


def with_columns(statement: Statement, added: tuple[str, ...]) -> str:
    """A COPY or \\copy as it was written, with columns added to the end of its list. Empty if it shows no list."""
    text = on_one_line(statement.text) if "\n" in statement.text.strip() else statement.text.strip()
    head = itertools.takewhile(lambda word: not (word.kind == "word" and word.name == "from"), tokens(text))
    end = next((word.start for word in head if word.text == ")"), None)
    if end is None or not text.isprintable():
        return ""
    return f"{text[:end].rstrip()}, {', '.join(map(quote_identifier, added))}{text[end:]}"


def of_table(catalog: Catalog, table: o.Relation, added: tuple[str, ...]) -> str:
    """A COPY of the columns that have no default, and then of `added`."""
    if table.gap("columns"):
        return ""
    names = (*(column.name for column in table.columns if not has_default(catalog, column)), *added)
    return f"COPY {sql_name(catalog, table)} ({', '.join(map(quote_identifier, dict.fromkeys(names)))}) FROM stdin;"
