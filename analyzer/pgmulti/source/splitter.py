"""Cuts a script into statements, meta-commands and comments as psql does, a chunk at a time."""

import itertools
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TextIO

from pgmulti.source.lexer import DOLLAR_TAG, ESCAPE_STRING, PLAIN_STRING, block_comment_end, tokens

_CHUNK = 1 << 18
_SPACE = re.compile(r"[ \t\n\r\f\v;\ufeff]*+")
# All that needs no second look: it stops at each end, comment, backslash, dollar quote and possible placeholder.
_PLAIN = re.compile(r"""(?:[^;'"$\\/:?%{-]++|'[^'\\]*+'(?!')|"[^"]*+"|::|-(?!-)|/(?!\*))*+""")
_MAY_NEST = re.compile(r"(?i)\b(?:rule|atomic)\b")
# Comments at which a migration tool cuts the file, with or without a semicolon before them.
MARKER = r"(?i)--\s*(?:\+goose\s|\+migrate\s|migrate:(?:up|down)|changeset\s)"
_LOOKS_LIKE_SQL = (
    r"(?i)\s*(?:--|/\*|\\[a-z]{2}|(?:alter|analyze|begin|call|comment|commit|copy|create|delete|do|drop|end|explain"
    r"|grant|insert|merge|refresh|release|reset|rollback|savepoint|select|set|truncate|update|vacuum|with)[ \n;])"
)


class Piece(NamedTuple):
    """`plain` text has nothing that could be a placeholder, and no backslash in a string."""

    kind: Literal["sql", "meta", "comment"]
    line: int
    before: str
    text: str
    plain: bool = True


class Splitter:
    def __init__(self, stream: TextIO) -> None:
        self.backslash_quotes = False
        self.delimiter: re.Pattern[str] | None = None
        self._stream = stream
        self._buffer = ""
        self._position = 0
        self._line = 1
        self._line_start = 0
        self._data_blocks_due = 0

    def __iter__(self) -> Iterator[Piece]:
        while self._skip_space():
            start = self._position
            if self._buffer.startswith("--", start):
                yield self._take("comment", self._line_end(start))
            elif self._buffer.startswith("/*", start) and (end := self._comment_end(start)):
                yield self._take("comment", end)
            elif self._buffer[start] == "\\":
                yield self._take("meta", self._meta_end(start))
            elif self.delimiter and (found := self.delimiter.match(self._buffer, start)):
                self._advance(found.end())
            else:
                yield self._take("sql", *self._statement_end(start))

    def skip_copy_data(self) -> int | None:
        """Pass over the inline data of the COPY just read, and count its lines. None where there is none to count."""
        line_end = self._line_end(self._position)
        rest = self._buffer[self._position : line_end].strip()
        if rest and not rest.startswith("--"):
            self._data_blocks_due += 1
            return None
        self._advance(line_end)
        return self._skip_data()

    def _skip_data(self) -> int | None:
        if self._position + 1 >= len(self._buffer):
            self._read_more()
        # An application's COPY has no data in the file: with no end mark to come, what looks like SQL is SQL.
        keep = re.compile(_LOOKS_LIKE_SQL).match(self._buffer, self._position) is not None
        first_line, searched = self._line, self._position
        while not (mark := re.compile(r"\n\\\.[ \t]*(?=\n|\Z)").search(self._buffer, searched)):
            if not keep:
                self._advance(max(len(self._buffer) - 1, self._position))
                self._buffer, self._position, self._line_start = self._buffer[self._position :], 0, 0
            searched = max(len(self._buffer) - 1, self._position)
            if not self._read_more():
                if not keep:
                    self._advance(len(self._buffer))
                return None
        self._advance(mark.end())
        return self._line - first_line - 1

    def _skip_space(self) -> bool:
        while True:
            end = _end_of(_SPACE, self._buffer, self._position)
            if self._data_blocks_due and (newline := self._buffer.find("\n", self._position, end)) >= 0:
                self._advance(newline)
                self._data_blocks_due -= 1
                self._skip_data()
                continue
            self._advance(end)
            if end < len(self._buffer):
                return True
            self._buffer, self._position, self._line_start = "", 0, 0
            if not self._read_more():
                return False

    def _statement_end(self, start: int) -> tuple[int, bool]:
        if self._line_start > _CHUNK and start == self._position:
            cut = self._line_start
            self._buffer, self._position, self._line_start = self._buffer[cut:], start - cut, 0
            start -= cut
        position, plain = start, True
        while True:
            previous, position = position, _end_of(_PLAIN, self._buffer, position)
            if self.delimiter and (found := self._delimiter_between(previous, position)):
                return found, plain
            if position == len(self._buffer):
                if self._read_more():
                    continue
                return position, plain
            character = self._buffer[position]
            if character == ";":
                position += 1
                if not _is_open(self._buffer, start, position):
                    return position, plain
            elif character == "\\":
                return (position, plain) if position > start else (position + 1, plain)
            elif character == "-":
                at_line_start = not self._buffer[self._buffer.rfind("\n", 0, position) + 1 : position].strip()
                if at_line_start and re.compile(MARKER).match(self._buffer, position):
                    return position, plain
                position = self._line_end(position)
            elif character == "/":
                position = self._comment_end(position) or position + 2
            else:
                position, plain = self._quoted_end(position), False

    def _delimiter_between(self, start: int, end: int) -> int | None:
        assert self.delimiter
        starts = (token.start for token in tokens(self._buffer[start : end + 1]) if token.kind != "string")
        return next((start + at for at in starts if self.delimiter.match(self._buffer, start + at)), None)

    def _quoted_end(self, start: int) -> int:
        """Past the quoted text at `start`. A quote that never closes is passed alone, so that the rest is read."""
        buffer = self._buffer
        if buffer[start] == "'":
            prefixed = re.compile(r"(?<=(?<![\w$])[eE])'").match(buffer, start)
            pattern = ESCAPE_STRING if prefixed or self.backslash_quotes else PLAIN_STRING
        elif buffer[start] == '"':
            pattern = r'"[^"]*+"'
        elif tag := re.compile(rf"(?<![\w$]){DOLLAR_TAG}|(?<=\b\d){DOLLAR_TAG}").match(buffer, start):
            while (close := self._buffer.find(tag[0], tag.end())) < 0:
                if not self._read_more():
                    return tag.end()
            return close + len(tag[0])
        else:
            return start + 1
        while not (found := re.compile(pattern).match(self._buffer, start)):
            if not self._read_more():
                return start + 1
        return found.end()

    def _meta_end(self, start: int) -> int:
        """A meta-command ends at the line's end or the next backslash; a few take the whole line."""
        whole_line = r"\\(?i:copy\b|!|[es][fv]\b|h(?:elp)?\b).*+|\\\w++\s++\|.*+"
        arguments = r"""\\.?(?:[^\n\\'"`]++|'(?:[^\n'\\]|\\.)*+'|"[^\n"]*+"|`[^\n`]*+`|['"`])*+(?:\\\\)?"""
        return _end_of(re.compile(f"{whole_line}|{arguments}"), self._buffer, start)

    def _comment_end(self, start: int) -> int | None:
        while (end := block_comment_end(self._buffer, start)) is None and self._read_more():
            pass
        return end

    def _line_end(self, start: int) -> int:
        end = self._buffer.find("\n", start)
        return end if end >= 0 else len(self._buffer)

    def _take(self, kind: Literal["sql", "meta", "comment"], end: int, plain: bool = True) -> Piece:
        before = self._buffer[self._line_start : self._position]
        piece = Piece(kind, self._line, before, self._buffer[self._position : end].rstrip(" \t\n\r\f\v"), plain)
        self._advance(end)
        return piece

    def _advance(self, end: int) -> None:
        if newlines := self._buffer.count("\n", self._position, end):
            self._line += newlines
            self._line_start = self._buffer.rfind("\n", self._position, end) + 1
        self._position = end

    def _read_more(self) -> bool:
        """Append whole lines. Doubling keeps the rescans of one huge token linear."""
        chunk = self._stream.read(max(_CHUNK, len(self._buffer) - self._position))
        self._buffer += chunk + self._stream.readline()
        return bool(chunk)


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _is_open(buffer: str, start: int, end: int) -> bool:
    """Whether a semicolon is inside a rule's action list or a BEGIN ATOMIC body.

    psql also reads on after any unclosed parenthesis, which would let one typo swallow the rest of the file.
    """
    if buffer[start] not in "cC" or not _MAY_NEST.search(buffer, start, end):
        return False
    words = [token.text.lower() for token in tokens(buffer[start:end])]
    kind = next((word for word in words if word not in ("create", "or", "replace")), "")
    if kind == "rule":
        return words.count("(") > words.count(")")
    if kind in ("function", "procedure") and ("begin", "atomic") in itertools.pairwise(words):
        return words[-2:] != ["end", ";"] or words[-3] not in (";", "atomic")
    return False
