"""The tree that a changelog of any format is read into."""

import zlib
from typing import NamedTuple

from pgmulti.source.reading import limits
from pgmulti.source.reading.files import Source, open_text
from pgmulti.source.statement import Edit, Statement, start_of
from pgmulti_rules.facts import Location


class Node(NamedTuple):
    """An element, an attribute or a key. `place` is the start of its line in the file, and `value` has its text.

    With `is_one_line`, the value's line breaks are escapes, and not those of the file.
    """

    name: str
    place: Statement
    value: Statement
    children: list["Node"]
    is_one_line: bool = False

    @property
    def at(self) -> Location:
        return self.place.location()

    def as_statement(self, sql: str) -> Statement:
        """SQL that Liquibase runs for this node, in the node's place."""
        text = self.place.text or " "
        return self.place._replace(text=text, edits=(Edit(0, len(text), sql),))

    def child(self, name: str) -> "Node | None":
        return next((each for each in self.children if each.name == name), None)


class Damaged(Exception):
    """A changelog that cannot be read, or that is past a limit."""

    def __init__(self, message: str, at: Location, advice: str = "correct the changelog") -> None:
        super().__init__(message)
        self.at = at
        self.advice = advice


def read_whole(source: Source) -> str:
    """A file's text. Like Liquibase, this replaces what is not valid in its encoding."""
    limits.BEFORE_READING.get()()
    with open_text(source) as stream:
        try:
            text = stream.read(limits.MOST_STATEMENT_CHARACTERS + 1)
        except (OSError, EOFError, UnicodeError, zlib.error) as error:
            raise Damaged(f"the file cannot be read: {error}", start_of(source.path), "copy it again") from None
    if len(text) > limits.MOST_STATEMENT_CHARACTERS:
        message = f"the file is longer than the limit of {limits.megabytes(limits.MOST_STATEMENT_CHARACTERS)}"
        raise Damaged(message, start_of(source.path), "split it")
    if (nul := text.find("\0")) >= 0:
        at = start_of(source.path, text.count("\n", 0, nul) + 1)
        raise Damaged("this line has a NUL byte", at, "save the file as UTF-8")
    return text.encode(errors="replace").decode()
