"""A statement's text, and the mapping from offsets in what the server receives to locations in the user's file."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import NamedTuple

from pgmulti.source.lexer import tokens
from pgmulti_rules.facts import Location


class Edit(NamedTuple):
    """Text that the server receives in place of `text[start:end]`. `placeholder` names one that has no value."""

    start: int
    end: int
    replacement: str
    placeholder: str = ""


class Statement(NamedTuple):
    """A statement as written, from its first token to its semicolon. `before` is what precedes it on its line.

    Dynamic SQL is not in the file, so all its offsets lead to `built_at`. Far into a long line, `hidden` counts the
    characters that precede `before`. `data` has a COPY's rows, only where they say something of the schema.
    """

    path: str
    line: int
    before: str
    text: str
    edits: tuple[Edit, ...] = ()
    data_rows: int | None = None
    built_at: Location | None = None
    hidden: int = 0
    data: str = ""

    @property
    def sql(self) -> str:
        if not self.edits:
            return self.text
        parts: list[str] = []
        position = 0
        for edit in self.edits:
            parts += (self.text[position : edit.start], edit.replacement)
            position = edit.end
        return "".join((*parts, self.text[position:]))

    @property
    def placeholders(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(edit.placeholder for edit in self.edits if edit.placeholder))

    def edited(self, edits: Iterable[Edit]) -> Statement:
        return self._replace(edits=tuple(sorted((*self.edits, *edits))))

    def text_index(self, sql_index: int) -> int:
        """Where a character of `sql` comes from in `text`."""
        shift = 0
        for edit in self.edits:
            if sql_index + shift < edit.start:
                break
            if sql_index + shift < edit.start + len(edit.replacement):
                return edit.start
            shift += edit.end - edit.start - len(edit.replacement)
        return sql_index + shift

    def part(self, start: int, end: int) -> Statement:
        """`text[start:end]` as a statement of its own."""
        line, line_start = self._line_at(start)
        before = self.text[line_start:start] if line_start else self.before + self.text[:start]
        inside = (edit for edit in self.edits if start <= edit.start and edit.end <= end)
        edits = tuple(edit._replace(start=edit.start - start, end=edit.end - start) for edit in inside)
        hidden = 0 if line_start else self.hidden
        return self._replace(line=line, before=before, text=self.text[start:end], edits=edits, hidden=hidden)

    def joined(self, rest: Statement) -> Statement:
        """This statement continued by `rest`, after a meta-command. Blanks in between keep the locations right."""
        end = self.location()
        lines = rest.line - end.end_line
        gap = "\n" * lines + " " * (rest.hidden + len(rest.before) - (0 if lines else end.end_column - 1))
        return self._replace(text=self.text + gap + rest.text)

    def location(self, start: int = 0, end: int | None = None) -> Location:
        """The place of `text[start:end]`."""
        if self.built_at:
            return self.built_at
        end = len(self.text) if end is None else end
        line, line_start = self._line_at(start)
        end_line, end_line_start = self._line_at(end)
        line_end = self.text.find("\n", start)
        source_line = self.text[line_start : line_end if line_end >= 0 else None]
        indent = self.hidden + len(self.before)
        return Location(
            self.path,
            line,
            start - line_start + 1 + (0 if line_start else indent),
            end_line,
            end - end_line_start + 1 + (0 if end_line_start else indent),
            source_line if line_start else "" if self.hidden else self.before + source_line,
        )

    def _line_at(self, index: int) -> tuple[int, int]:
        return self.line + self.text.count("\n", 0, index), self.text.rfind("\n", 0, index) + 1


class Origin(NamedTuple):
    """Where something was written: a parser's byte offset into the SQL, or -1 for the whole statement."""

    statement: Statement
    offset: int = -1

    def location(self) -> Location:
        statement = self.statement
        if self.offset < 0 or statement.built_at:
            return statement.location()
        start = statement.text_index(character_index(statement.sql, self.offset))
        return statement.location(start, _term_end(statement.text, start))


def start_of(path: str, line: int = 1) -> Location:
    return Statement(path, line, "", "").location()


def character_index(sql: str, byte_offset: int) -> int:
    return byte_offset if sql.isascii() else len(sql.encode()[:byte_offset].decode(errors="ignore"))


def contains(outer: Location, inner: Location) -> bool:
    start, end = (outer.line, outer.column), (outer.end_line, outer.end_column)
    return outer.path == inner.path and start <= (inner.line, inner.column) < end


@functools.lru_cache(maxsize=1024)
def locate(origin: Origin | None) -> Location | None:
    return origin.location() if origin else None


def _term_end(text: str, start: int) -> int:
    """The end of the dotted name, call or operator that begins at `start`."""
    end, depth, previous = start, 0, ""
    for token in tokens(text, start):
        joined = token.start == end and (token.text in "(." or previous == "." or _in_operator(previous, token.text))
        if previous and not depth and not joined:
            break
        depth += (token.text == "(") - (token.text == ")")
        end, previous = token.end, token.text
    return end


def _in_operator(*characters: str) -> bool:
    return all(character in "+-*/<>=~!@#%^&|`?" for character in characters)
