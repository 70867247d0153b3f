"""Splits a change's SQL: Liquibase cuts it at the endDelimiter, and the JDBC driver at each semicolon."""

import re
from collections.abc import Iterator

from pgmulti.source.directives import Directives
from pgmulti.source.lexer import Token, tokens
from pgmulti.source.statement import Statement

_LONGEST_SHOWN = 300
_COMMENT = r"--.*|/\*(?s:.*?)(?:\*/|\Z)"


def delimiter_pattern(written: str) -> str:
    """The pattern for an endDelimiter. That is a regular expression, of which only the literal text is used."""
    literal = re.sub(r"\\[nrst][*+?]?|^\^|(?<=[^$\\])\$$", "", written.strip()).strip()
    literal = re.sub(r"\\(.)", r"\1", literal)
    if not written:
        return r"(?im)(?:/|go)[ \t]*$"
    return "" if literal in ("", ";") else "(?i)" + re.escape(literal) + (r"\b" if literal[-1].isalnum() else "")


def split(sql: Statement, delimiter: str, is_one_line: bool, directives: Directives) -> Iterator[Statement]:
    """The statements, in their places. `delimiter` is a pattern, or empty if only semicolons count."""
    places = _Places(sql, is_one_line)
    for start, end, is_comment in _spans(sql.text, re.compile(delimiter) if delimiter else None):
        part = places.part(start, end)
        if is_comment:
            directives.comment(part)
        else:
            directives.statement(part)
            yield part


def _spans(text: str, delimiter: re.Pattern[str] | None) -> Iterator[tuple[int, int, bool]]:
    """The statements, and the comments between them."""
    start, end, depth, previous, is_rule = None, 0, 0, "", False
    for token, is_delimiter in _pieces(text, delimiter):
        if is_delimiter or (token.text == ";" and depth <= 0):
            if start is not None:
                yield start, end if is_delimiter else token.end, False
            start, depth, previous, is_rule = None, 0, "", False
        elif token.kind != "comment":
            start, end = token.start if start is None else start, token.end
            word = token.text.lower() if token.kind == "word" else ""
            is_rule |= word == "rule" and previous in ("create", "replace")
            if is_rule:
                depth += (token.text == "(") - (token.text == ")")
            elif depth or (previous, word) == ("begin", "atomic"):
                depth += 1 if word == "case" or not depth else -(word == "end")
            previous = word
        elif start is None:
            yield token.start, token.end, True
    if start is not None:
        yield start, end, False


def _pieces(text: str, delimiter: re.Pattern[str] | None) -> Iterator[tuple[Token, bool]]:
    """The tokens and comments, each with whether it is the delimiter."""
    position = 0
    while True:
        for token in _with_comments(text, position):
            found = delimiter.match(text, token.start) if delimiter else None
            if found and _may_delimit(text, found, token):
                yield token, True
                position = found.end()
                break
            yield token, False
        else:
            return


def _may_delimit(text: str, found: re.Match[str], token: Token) -> bool:
    if found[0].strip().lower() in ("/", "go"):
        before = text[max(token.start - _LONGEST_SHOWN, 0) : token.start]
        return token.kind != "comment" and not before.rpartition("\n")[2].strip()
    return token.kind != "comment" or len(found[0]) > 1


def _with_comments(text: str, position: int) -> Iterator[Token]:
    comments = re.compile(_COMMENT)
    for token in tokens(text, position):
        if token.start > position + 1:
            yield from (
                Token("comment", each[0], each.start()) for each in comments.finditer(text, position, token.start)
            )
        yield token
        position = token.end
    yield from (Token("comment", each[0], each.start()) for each in comments.finditer(text, position))


class _Places:
    """Cuts parts from the SQL, from first to last, without counting its lines again for each."""

    def __init__(self, sql: Statement, is_one_line: bool) -> None:
        self._sql = sql
        self._is_one_line = is_one_line
        self._line = sql.line
        self._line_start = self._position = 0

    def part(self, start: int, end: int) -> Statement:
        sql = self._sql
        if not self._is_one_line and (breaks := sql.text.count("\n", self._position, start)):
            self._line += breaks
            self._line_start = sql.text.rfind("\n", 0, start) + 1
        self._position = start
        before, hidden = ("", 0) if self._line_start else (sql.before, sql.hidden)
        if start - self._line_start > _LONGEST_SHOWN:
            before, hidden = "", hidden + len(before) + start - self._line_start
        else:
            before += sql.text[self._line_start : start].replace("\n", "\\n")
        return Statement(sql.path, self._line, before, sql.text[start:end], hidden=hidden)
