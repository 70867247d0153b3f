"""Converts positions: the engine counts characters from 1, and a client counts negotiated code units from 0."""

import re

from lsprotocol import types as t

from pgmulti_rules.facts import Location

Point = tuple[int, int]  # The engine's line and column.
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def start_of(at: Location) -> Point:
    return at.line, at.column


def end_of(at: Location) -> Point:
    return at.end_line, at.end_column


def holds(at: Location, point: Point) -> bool:
    return start_of(at) <= point <= end_of(at)


class Text:
    """A file's lines, and the client's position encoding."""

    def __init__(self, text: str, encoding: str = "utf-32") -> None:
        # Not `splitlines`: a form feed or U+2028 ends no line, for the protocol or for the engine.
        self.lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._codec, self._unit = _CODECS[encoding]

    def position(self, point: Point) -> t.Position:
        line = min(point[0], len(self.lines)) - 1
        before = self.lines[line][: point[1] - 1] if point[0] <= len(self.lines) else self.lines[line]
        return t.Position(line, self._units(before if line else self._mark + before))

    def range(self, at: Location) -> t.Range:
        return t.Range(self.position(start_of(at)), self.position(end_of(at)))

    def point(self, position: t.Position) -> Point:
        left = position.character - (0 if position.line else self._units(self._mark))
        column = 1
        for character in "".join(self.lines[position.line : position.line + 1]):
            if (left := left - self._units(character)) < 0:
                break
            column += 1
        return position.line + 1, column

    def between(self, start: Point, end: Point) -> str:
        lines = self.lines[start[0] - 1 : end[0]]
        lines[-1:] = [line[: end[1] - 1] for line in lines[-1:]]
        return "\n".join(lines)[start[1] - 1 :]

    def edited(self, start: Point, end: Point, new: str) -> str:
        before = "\n".join([*self.lines[: start[0] - 1], self.lines[start[0] - 1][: start[1] - 1]])
        return before + new + "\n".join([self.lines[end[0] - 1][end[1] - 1 :], *self.lines[end[0] :]])

    def _units(self, text: str) -> int:
        return len(text) if text.isascii() else len(text.encode(self._codec, "surrogatepass")) // self._unit
