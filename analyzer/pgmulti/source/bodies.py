"""The text of a routine's body or a DO block, with its location in the file."""

import io
import re
from collections.abc import Iterator

from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import fill
from pgmulti.source.psql.splitter import Splitter
from pgmulti.source.statement import Edit, Statement, character_index


def body_text(outer: Statement, byte_offset: int, value: str) -> Statement:
    """The first string at or after the offset, whose value the parser gave as `value`."""
    start = outer.text_index(character_index(outer.sql, max(byte_offset, 0)))
    string = next((token for token in tokens(outer.text, start) if token.kind == "string"), None)
    if string and not outer.built_at:
        quote = string.text.index("$", 1) + 1 if string.text[0] == "$" else 1
        inner = outer.part(string.start + quote, string.end - quote)
        if string.text[0] == "'":
            inner = inner.edited(Edit(*doubled.span(), "'") for doubled in re.finditer("''", inner.text))
        if inner.sql == value:
            return _with_placeholders(inner)
    at = outer.location(string.start, string.end) if string else outer.location()
    return _with_placeholders(Statement(outer.path, at.line, "", value, built_at=at))


def _with_placeholders(body: Statement) -> Statement:
    """The body with its unfilled placeholders marked, which was not done while it was a string."""
    if "{" not in body.text:
        return body
    placeholders = (edit for edit in fill(body.text, {}, templates_only=True) if edit.placeholder)
    return body.edited(
        h for h in placeholders if all(edit.end <= h.start or h.end <= edit.start for edit in body.edits)
    )


def sql_part(text: Statement, start: int, end: int) -> Statement:
    """`text.sql[start:end]` as a statement of its own."""
    return text.part(text.text_index(start), text.text_index(end))


def statements_in(text: Statement) -> Iterator[Statement]:
    sql, position = text.sql, 0
    for piece in Splitter(io.StringIO(sql)):
        start = sql.find(piece.text, position)
        position = start + len(piece.text)
        if piece.kind != "comment":
            yield sql_part(text, start, position)
