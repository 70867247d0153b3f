"""Migrations that are not read as SQL: those in another language, and those with a suffix that is skipped."""

import re
import zlib

from pgmulti.source.reading.files import Source, open_text
from pgmulti_rules.facts import Location

_LONGEST_SEARCHED = 1 << 22
_DECLARED_HARMLESS = r"(?im)(?:^|\s)(?://+|#+|--|/?\*+|;+|%+|<!--|\{#-?|\{\{-? ?/\*)\s*pgmulti\s*:\s*harmless\b"


class Unread(Source):
    """A migration that is not read as SQL. Its text is empty, so nothing can run it by mistake."""

    @property
    def location(self) -> Location:
        return Location(self.path, 1, 1, 1, 1, "")

    def contents(self) -> str:
        """The file's text, or nothing if it is binary, damaged or too long to search."""
        with open_text(Source(self.path)) as stream:
            try:
                text = stream.read(_LONGEST_SEARCHED + 1)
            except (OSError, EOFError, zlib.error):
                return ""
        return "" if len(text) > _LONGEST_SEARCHED or "\0" in text else text

    def is_declared_harmless(self) -> bool:
        """Whether it has the comment `pgmulti: harmless`."""
        text = self.contents()
        return "pgmulti" in text.lower() and re.search(_DECLARED_HARMLESS, text) is not None


def unread_at(path: str) -> Unread:
    return Unread(path, "")
