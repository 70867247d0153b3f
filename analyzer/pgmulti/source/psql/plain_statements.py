"""The quick way through a script, for statements that give psql, a template and a migration tool nothing to do."""

import re

from pgmulti.source.psql.nesting import may_nest
from pgmulti.source.reading.encodings import first_fault
from pgmulti.source.reading.window import LONGEST_BEFORE, Window
from pgmulti.source.statement import Statement

# Whatever is not matched here takes the long way, so each exclusion may be wider than it needs to be.
_COMMENT = r"[ \t]*+(?:--[ \t]*+(?![+*]|(?i:migra|liqui|dumped|postgres|pgmulti))(?:[!-~][^\n\0]*+)?)?\n"
_WORDS = r"""[^;'"$\\/:?%{\0-]*+"""
_BODY = r"(?<=[ \n])(?P<tag>\$[A-Za-z_]*+\$)[^${\0]*+(?:(?!(?P=tag))\$[^${\0]*+|(?!))*+(?P=tag)"
_INNER_COMMENT = r"--(?![ \t*]*+(?i:\+|migra|pgmulti))[ \t!-~]*+\n"
_PART = rf"""'[^'\\{{\0]*+'|"[^"{{\0]*+"|::|-(?!-)|/(?!\*)|{_INNER_COMMENT}|{_BODY}"""
_CHANGES_READING = r"(?i:copy|(?:re)?set(?!\s++(?:local\s++)?search_path))"
_MAY_HAVE_A_BODY = r"(?i:do|create\s++(?:or|rule|func|proc|--))"
_START = rf"(?=({_MAY_HAVE_A_BODY})|)(?!{_CHANGES_READING})[A-Za-z]"
# The empty branch ends the search at the first statement that is not plain.
_PLAIN = rf"(?a)((?:{_COMMENT}|(?!))*+)([ \t]*+)({_START}{_WORDS}(?:(?:{_PART}){_WORDS}|(?!))*+;)|"
# Less than this is read sooner than the pattern is compiled.
_WORTHWHILE_LENGTH = 2000
_KEPT_COMMENTS_LENGTH = 300


def plain_statements(window: Window, path: str) -> list[Statement]:
    """Those that come next in the text at hand. The window moves past them."""
    text, end, line = window.text, window.position, window.line
    statements: list[Statement] = []
    if len(text) < _WORTHWHILE_LENGTH:
        return statements
    is_ascii = text.isascii()
    for found in re.compile(_PLAIN).finditer(text, end):
        lines, before, written, may_have_a_body, _ = found.groups()
        if not written or (may_have_a_body and ("pgmulti" in written or may_nest(written))):
            break
        if lines:
            line += lines.count("\n")
        else:
            before = text[max(end - LONGEST_BEFORE - 1, 0) : end].rpartition("\n")[2] + before
            if first_fault(before) is not None:
                break
        if len(before) > LONGEST_BEFORE or not (is_ascii or first_fault(found[0]) is None):
            break
        statements.append(Statement(path, line, before, written))
        line += written.count("\n")
        end = found.end()
    window.advance(end)
    return statements


def skip_plain_comments(window: Window) -> None:
    """Pass a long run of comment lines, but for its end, which may be the heading at which a dump was cut."""
    if len(window.text) >= _WORTHWHILE_LENGTH:
        found = re.compile(rf"(?a)(?:\n++|{_COMMENT}|(?!))*+").match(window.text, window.position)
        if found and found.end() - window.position > _KEPT_COMMENTS_LENGTH:
            last_lines = window.text.rfind("\n", window.position, found.end() - _KEPT_COMMENTS_LENGTH)
            passed = window.text[window.position : max(last_lines, 0)]
            window.count_comment_lines(min(passed.count("--"), passed.count("\n")))
            window.advance(max(last_lines, window.position))
