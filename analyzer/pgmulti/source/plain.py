"""The quick way through a script, for statements that give psql, a template and a migration tool nothing to do."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pgmulti.source.encodings import first_fault
from pgmulti.source.statement import Statement
from pgmulti.source.window import LONGEST_BEFORE, Window

# Whatever is not matched here takes the long way, so each exclusion may be wider than it needs to be.
_COMMENT = r"--[ \t]*+(?![+*]|(?i:migra|liqui|dumped|postgres|pgmulti))(?:[!-~][^\n\0]*+)?\n"
_WORDS = r"""[^;'"$\\/:?%{\0-]*+"""
_PART = r"""'[^'\\{\0]*+'|"[^"{\0]*+"|::|-(?!-)|/(?!\*)|--(?![ \t]*+(?i:\+|migra))[ \t!-~]*+\n"""
_CHANGES_READING = r"(?i:copy|set|reset|create\s++(?:or|rule|func|proc|--))"
_PLAIN = (
    rf"(?a)[ \t\n]*+(?:{_COMMENT}[ \t\n]*+|(?!))*+"
    rf"((?:[ABD-QT-Zabd-qt-z]|(?!{_CHANGES_READING})[CRScrs]){_WORDS}(?:(?:{_PART}){_WORDS}|(?!))*+;)"
)
# Less than this is read sooner than the pattern is compiled.
_WORTHWHILE_LENGTH = 2000


def plain_statements(window: Window, path: str) -> Iterator[Statement]:
    """Those that come next in the text at hand. The window moves past them once the last has been taken."""
    if len(window.text) < _WORTHWHILE_LENGTH:
        return
    text, end, line, counted = window.text, window.position, window.line, window.position
    line_start, is_ascii = window.line_start, text.isascii()
    match = re.compile(_PLAIN).match
    while found := match(text, end):
        (start, after), written = found.span(1), found[1]
        if "pgmulti" in written or not (is_ascii or first_fault(found[0]) is None):
            break
        if newlines := text.count("\n", counted, start):
            line += newlines
            line_start = text.rfind("\n", counted, start) + 1
        if start != line_start and (
            start - line_start > LONGEST_BEFORE or first_fault(text[line_start:start]) is not None
        ):
            break
        counted, end = start, after
        yield Statement(path, line, text[line_start:start], written)
    window.advance(end)
