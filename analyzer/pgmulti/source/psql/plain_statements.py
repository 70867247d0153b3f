"""A fast path for statements without psql syntax, placeholders or a migration tool's markers."""

import re

from pgmulti.source.psql.nesting import may_nest
from pgmulti.source.reading.encodings import first_invalid
from pgmulti.source.reading.window import LONGEST_BEFORE, Window
from pgmulti.source.statement import Statement

# Whatever is not matched here goes to the splitter, so each exclusion may be wider than it needs to be.
# What follows the `--` of a migration tool's marker, or of a directive.
_MARKER = r"[+*/>@]|name:|Running |Changeset |[- ]*+(?i:migra|pgmulti|(?:up|down)\s++migra|create above)"
# A blank line, or a comment line that is no marker, directive or dump header.
_COMMENT = rf"[ \t]*+(?:--[ \t]*+(?!{_MARKER}|(?i:liqui|dumped|postgres))(?:[!-~][^\n\0]*+)?)?\n"
# SQL up to the next character that needs a closer look.
_WORDS = r"""[^;'"$\\/:?%{\0-]*+"""
# A dollar-quoted string without a placeholder.
_BODY = r"(?<=[ \n])(?P<tag>\$[A-Za-z_]*+\$)[^${\0]*+(?:(?!(?P=tag))\$[^${\0]*+|(?!))*+(?P=tag)"
_INNER_COMMENT = rf"--(?![ \t]*+(?:{_MARKER}))[ \t!-~]*+\n"
# What may stand between two runs of _WORDS: a quoted string or name, an operator, a comment or a body.
_PART = rf"""'[^'\\{{\0]*+'|"[^"{{\0]*+"|::|-(?!-)|/(?!\*)|{_INNER_COMMENT}|{_BODY}"""
_CHANGES_READING = r"(?i:copy|(?:re)?set(?!\s++(?:local\s++)?search_path))"
_MAY_HAVE_A_BODY = r"(?i:do|create\s++(?:or|rule|func|proc|schema|--))"
_START = rf"(?=({_MAY_HAVE_A_BODY})|)(?!{_CHANGES_READING})[A-Za-z]"
# Comment lines, indentation and one statement. The empty branch ends the search at one that is not plain.
_PLAIN = rf"(?a)((?:{_COMMENT}|(?!))*+)([ \t]*+)({_START}{_WORDS}(?:(?:{_PART}){_WORDS}|(?!))*+;)|"
_KEPT_COMMENTS_LENGTH = 300


def plain_statements(window: Window, path: str) -> list[Statement]:
    """The plain statements that come next in the window, which moves past them."""
    text, end, line = window.text, window.position, window.line
    statements: list[Statement] = []
    is_ascii = text.isascii()
    for found in re.compile(_PLAIN).finditer(text, end):
        lines, before, written, may_have_a_body, _ = found.groups()
        if not written or (may_have_a_body and ("pgmulti" in written or may_nest(written))):
            break
        if lines:
            line += lines.count("\n")
        else:
            before = text[max(end - LONGEST_BEFORE - 1, 0) : end].rpartition("\n")[2] + before
            if first_invalid(before) is not None:
                break
        if len(before) > LONGEST_BEFORE or not (is_ascii or first_invalid(found[0]) is None):
            break
        statements.append(Statement(path, line, before, written))
        line += written.count("\n")
        end = found.end()
    window.advance(end)
    return statements


def skip_plain_comments(window: Window) -> None:
    """Pass a long run of comment lines, but for its end, which may be the heading at which a dump was cut."""
    if len(window.text) - window.position > _KEPT_COMMENTS_LENGTH:
        found = re.compile(rf"(?a)(?:\n++|{_COMMENT}|(?!))*+").match(window.text, window.position)
        if found and found.end() - window.position > _KEPT_COMMENTS_LENGTH:
            last_lines = window.text.rfind("\n", window.position, found.end() - _KEPT_COMMENTS_LENGTH)
            passed = window.text[window.position : max(last_lines, 0)]
            window.count_comment_lines(min(passed.count("--"), passed.count("\n")))
            window.advance(max(last_lines, window.position))
