"""Cuts a script into statements, meta-commands and comments as psql does, a chunk at a time."""

import functools
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TextIO

from pgmulti.source.lexer import DOLLAR_TAG, ESCAPE_STRING, PLAIN_STRING, WORD_CHARACTER, block_comment_end, tokens
from pgmulti.source.psql.nesting import Nesting, may_nest
from pgmulti.source.reading.window import LONGEST_BEFORE, Window

Kind = Literal["sql", "meta", "comment"]

# The start of the markers that count even after SQL on the same line: Drizzle's and tern's.
ANYWHERE = ("--> ", "---- create above")
_BLANKS = " \t\n\r\f\v"
_SPACE = re.compile(r"[ \t\n\r\f\v\ufeff]*+")
_EMPTY_STATEMENTS = r"[; \t\n]++"
# SQL that needs no second look: it stops at each semicolon, comment, backslash and dollar sign.
_PLAIN = re.compile(
    r"""(?:[^;'"$\\/-]++|(?:(?<![eE])|(?<=[A-Za-z_].))'[^'\\]*+'(?!')|"[^"]*+"|-(?!-)|/(?!\*)|(?!))*+"""
)
_NO_WORD = f"(?<!{WORD_CHARACTER})"
_UNLESS_UNICODE_STRING = rf"(?<!{_NO_WORD}[uU]&)'"
_AFTER_E = rf"(?<={_NO_WORD}[eE])'"
_DOLLAR_QUOTE = rf"(?:{_NO_WORD}|(?<={_NO_WORD}[0-9])){DOLLAR_TAG}"
# The line break and blanks after which another quote would continue a string.
_STRING_CONTINUATION = r"[ \t\f]*+(?:--.*+)?\n(?:[ \t\f\n]|--.*+|(?!))*+(?:\Z|')"
# A meta-command ends at the line's end or the next backslash; a few take the whole line.
_META = (
    r"\\[;\\]|\\(?i:copy\b|!|[es][fv]\b|h(?:elp)?\b).*+|\\\w++[ \t]++\|.*+"
    r"""|\\.?(?:[^\n\\'"`]++|'(?:[^\n'\\]|\\.|(?!))*+'|"[^\n"]*+"|`[^\n`]*+`|['"`].*+|(?!))*+(?:\\\\)?"""
)
# The start of a comment, a meta-command, a placeholder or a statement, as opposed to a row of COPY data.
_LOOKS_LIKE_SQL = (
    r"\s*+(?:--|/\*|\\[a-z]|\$\{|\{\{|(?i:abort|alter|analyze|begin|call|checkpoint|close|cluster|comment|commit|copy"
    r"|create|deallocate|declare|delete|discard|do|drop|end|execute|explain|fetch|grant|import|insert|listen|lock"
    r"|merge|notify|prepare|refresh|reindex|release|reset|revoke|rollback|savepoint|select|set|show|start|table"
    r"|truncate|update|vacuum|values|with)[ \n;(])"
)
# Quicker than the cache in `re`, for what may run millions of times in one statement.
_compiled = functools.lru_cache(maxsize=16)(re.compile)


class Piece(NamedTuple):
    """A statement, meta-command or comment. `before` and `hidden` are as in Statement; ended SQL is `complete`."""

    kind: Kind
    line: int
    before: str
    text: str
    hidden: int = 0
    complete: bool = False


class Splitter:
    """Iterates over the pieces of a script. The reader may change the attributes between pieces.

    `marker` matches a comment line at which a migration tool cuts the file, with or without a semicolon before it.
    `command` matches a tool's own syntax between statements, which is taken as a comment. A `delimiter` also ends a
    statement; one that matches no text, as after a blank line, does so only outside parentheses.
    """

    def __init__(self, stream: TextIO) -> None:
        self.window = Window(stream)
        self.backslash_quotes = False
        self.delimiter: re.Pattern[str] | None = None
        self.marker = ""
        self.command: re.Pattern[str] | None = None
        self.sends_empty_query = False
        self.in_dump = False
        self.data_cut_short = False
        self._data_blocks_due = 0

    def __iter__(self) -> Iterator[Piece]:
        window, is_open = self.window, False
        while self._skip_space():
            text, start = window.text, window.position
            if text.startswith("--", start):
                yield self._take("comment", window.line_end(start))
            elif text.startswith("/*", start) and (end := self._comment_end(start)):
                yield self._take("comment", end)
            elif text[start] == "\\":
                yield self._take("meta", _end_of(re.compile(_META), text, start))
            elif self.command and (found := self.command.match(text, start)):
                yield self._take("comment", found.end())
            elif self.delimiter and (found := self.delimiter.match(text, start)) and found[0]:
                window.advance(found.end())
            elif text[start] == ";" and not (is_open or self.sends_empty_query):
                window.advance(
                    start + 1 if self._data_blocks_due else _end_of(re.compile(_EMPTY_STATEMENTS), text, start)
                )
            else:
                end, complete = self._statement_end(start)
                is_open = not complete
                yield self._take("sql", end, complete)

    @property
    def is_ordinary(self) -> bool:
        """Whether the next statement ends at a semicolon, with no data before it."""
        return not (self.delimiter or self._data_blocks_due)

    def skip_copy_data(self) -> int | None:
        """Pass over the inline data of the COPY just read, and count its lines. None where there is none to count."""
        window = self.window
        line_end = _end_of(re.compile(r"[ \t]*+(?:--.*+)?"), window.text, window.position)
        if window.text[line_end : line_end + 1] not in ("\n", ""):
            self._data_blocks_due += 1
            return None
        window.advance(line_end)
        return self._skip_data()

    def peek_copy_data(self) -> str:
        """What `skip_copy_data` is about to pass over."""
        data, is_ended = self.window.peek_data(self._data_blocks_due)
        return data if is_ended or (data.strip() and not re.match(_LOOKS_LIKE_SQL, data)) else ""

    def _skip_data(self) -> int | None:
        window = self.window
        while self._is_blank_ahead() and window.read_block():
            pass
        is_long = _end_of(_SPACE, window.text, window.position) == len(window.text)
        ahead = (window.unfinished_line, 0) if is_long else (window.text, window.position)
        # An application's COPY has no data in the file: with no end mark to come, what looks like SQL is SQL.
        looks_like_sql = self._is_blank_ahead() or re.compile(_LOOKS_LIKE_SQL).match(*ahead) is not None
        may_have_none = looks_like_sql and not self.in_dump
        rows = window.skip_data(or_stay=may_have_none)
        self.data_cut_short |= rows is None and not may_have_none
        return rows

    def _is_blank_ahead(self) -> bool:
        window = self.window
        return bool(_SPACE.fullmatch(window.text, window.position) and _SPACE.fullmatch(window.unfinished_line))

    def _skip_space(self) -> bool:
        window = self.window
        while True:
            end = _end_of(_SPACE, window.text, window.position)
            if self._data_blocks_due and (newline := window.text.find("\n", window.position, end)) >= 0:
                window.advance(newline)
                self._data_blocks_due -= 1
                self._skip_data()
                continue
            window.advance(end)
            window.drop_read_lines()
            if window.position < len(window.text):
                return True
            if not window.read_more():
                return False

    def _statement_end(self, start: int) -> tuple[int, bool]:
        """The end of the statement's last token, and whether the statement is complete there."""
        window, position, end = self.window, start, start
        nesting: Nesting | None = None
        while True:
            text, previous = window.text, position
            position = _end_of(_PLAIN, text, position)
            if self.delimiter and (found := self._delimiter_between(start, previous, position)):
                return found, True
            character = text[position : position + 1]
            if character == ";":
                end = position = position + 1
                if nesting is None and text[start] in "cC" and may_nest(text[start:end]):
                    nesting = Nesting(start)
                if nesting is None or not nesting.is_open(text, end):
                    return end, True
                continue
            if text[previous:position].strip(_BLANKS):
                end = position
            if character == "\\" or (character == "-" and self._is_marker(position)):
                return end, False
            if not character:
                if not window.read_more():
                    return end, False
            elif character == "-":
                window.count_comment_lines(1)
                position = window.line_end(position)
            elif character == "/" and (comment_end := self._comment_end(position)):
                position = comment_end
            else:
                end = position = self._quoted_end(position)

    def _is_marker(self, start: int) -> bool:
        text = self.window.text
        is_marker = bool(self.marker and _compiled(self.marker).match(text, start))
        return is_marker and (
            text.startswith(ANYWHERE, start) or not text[text.rfind("\n", 0, start) + 1 : start].strip()
        )

    def _delimiter_between(self, statement: int, start: int, end: int) -> int | None:
        assert self.delimiter
        text = self.window.text
        starts = (start + token.start for token in tokens(text[start : end + 1]) if token.kind != "string")
        for found in filter(None, (self.delimiter.match(text, at) for at in starts if at > statement)):
            before = [] if found[0] else [token.text for token in tokens(text[statement : found.start()])]
            if before.count("(") <= before.count(")"):
                return found.start()
        return None

    def _quoted_end(self, start: int) -> int:
        """The end of the quoted text at `start`. An unclosed quote is skipped alone, so that the rest is read."""
        window = self.window
        if window.text[start] == "'":
            escapes = _UNLESS_UNICODE_STRING if self.backslash_quotes else _AFTER_E
            pattern = ESCAPE_STRING if _compiled(escapes).match(window.text, start) else PLAIN_STRING
        elif window.text[start] == '"':
            pattern = r'"[^"]*+"'
        elif tag := _compiled(_DOLLAR_QUOTE).match(window.text, start):
            while (close := window.text.find(tag[0], tag.end())) < 0:
                if not window.read_more():
                    return tag.end()
            return close + len(tag[0])
        else:
            return start + 1
        while True:
            found = _compiled(pattern).match(window.text, start)
            # An E string may go on after the end of the text at hand.
            may_go_on = (
                found and pattern is ESCAPE_STRING and _compiled(_STRING_CONTINUATION).match(window.text, found.end())
            )
            if (found and not may_go_on) or not window.read_more():
                return found.end() if found else start + 1

    def _comment_end(self, start: int) -> int | None:
        while (end := block_comment_end(self.window.text, start)) is None and self.window.read_more():
            pass
        return end

    def _take(self, kind: Kind, end: int, complete: bool = False) -> Piece:
        window = self.window
        indent = window.position - window.line_start
        hidden = indent if indent > LONGEST_BEFORE else 0
        before = window.text[window.line_start + hidden : window.position]
        piece = Piece(kind, window.line, before, window.text[window.position : end].rstrip(_BLANKS), hidden, complete)
        window.advance(end)
        return piece


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position
