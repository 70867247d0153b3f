"""Finds the `-- pgmulti: ...` comments, and the statement that each applies to."""

import itertools
import re
from typing import NamedTuple

from pgmulti.source.lexer import tokens
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Location

# A comment with `pgmulti:` and its text. One without the colon is captured whole, to be reported as malformed.
_DIRECTIVE = r"(?is)(?:--|/\*)[\s*]*(?:pgmulti\s*:\s*|(?=pgmulti\s+ignore[\w-]*\s*\[))(.*?)\s*(?:\*/)?"


class Directive(NamedTuple):
    text: str
    at: Location
    covers: Location | None = None


class Directives:
    def __init__(self) -> None:
        self.found: list[Directive] = []
        # The statements that a directive stands before.
        self.covered: set[Location] = set()
        self._waiting: list[int] = []

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def comment(self, comment: Statement) -> None:
        if "pgmulti" in comment.text.lower() and (addressed := re.fullmatch(_DIRECTIVE, comment.text)):
            self._waiting.append(len(self.found))
            self.found.append(Directive(addressed[1], comment.location()))

    def statement(self, statement: Statement) -> None:
        for position in self._waiting:
            if self.found[position].at.path == statement.path:
                self.covered.add(at := statement.location())
                self.found[position] = self.found[position]._replace(covers=at)
        self._waiting = []
        if "pgmulti" in statement.text:
            self._inside(statement, statement.text[:2].lower() == "do")

    def _inside(self, statement: Statement, is_block: bool, covers_next: bool = False) -> None:
        """Find those inside a statement. Only in a DO block do they apply to something: the next inner statement."""
        words = list(tokens(statement.text))
        ends = [0, *(word.end for word in words)]
        for position, word in enumerate(words):
            for comment in re.compile(r"--.*|(?s:/\*.*?\*/)").finditer(statement.text, ends[position], word.start):
                if addressed := re.fullmatch(_DIRECTIVE, comment[0]):
                    last = [word, *itertools.takewhile(lambda other: other.text != ";", words[position:])][-1]
                    covers = statement.location(word.start, last.end) if covers_next else None
                    self.found.append(Directive(addressed[1], statement.location(*comment.span()), covers))
            if is_block and word.text.startswith("$") and word.kind == "string":
                quote = word.text.index("$", 1) + 1
                self._inside(statement.part(word.start + quote, word.end - quote), False, covers_next=True)
