"""Numbers that run into a word, which each release of PostgreSQL's lexer reads in its own way.

Up to 14 the number ends and the word begins, so `0WHERE` is valid and `0x1` is 0 with the alias x1. From 15 that is
"trailing junk". From 16, as in our parser, `0x1` and `1_000` are numbers.
"""

import re
from collections.abc import Iterator

from pgmulti.source.lexer import LETTER, WORD_CHARACTER, tokens
from pgmulti.source.statement import Edit, Statement

JUNK_IS_REFUSED = 15
_READ_AS_BY_OUR_PARSER = 16
_NUMBER = r"(?:\$[0-9]++|(?:[0-9]++(?:\.(?!\.)[0-9]*+)?+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+)"
# A number or a `$1` parameter, directly followed by a word.
_RUN_TOGETHER = rf"(?<!{WORD_CHARACTER})(?P<number>{_NUMBER}){LETTER}{WORD_CHARACTER}*+"
# libpg_query takes `$1AND`, though no server since 15 does.
_PARAMETER_RUN_TOGETHER = rf"(?<!{WORD_CHARACTER})(?P<number>\$[0-9]++){LETTER}{WORD_CHARACTER}*+"


def may_run_together(sql: str, server: int) -> bool:
    """A quick test for such a number. It also matches inside strings and comments."""
    if server < _READ_AS_BY_OUR_PARSER:
        return re.search(_RUN_TOGETHER, sql) is not None
    return "$" in sql and re.search(rf"\$[0-9]++{LETTER}", sql) is not None


def run_together(sql: str, server: int) -> Iterator[re.Match[str]]:
    """Each number or parameter that a word follows directly, and that our parser would not read as `server` does."""
    pattern, done = re.compile(_RUN_TOGETHER if server < _READ_AS_BY_OUR_PARSER else _PARAMETER_RUN_TOGETHER), 0
    for token in tokens(sql):
        may_start_one = token.start >= done and (token.kind == "number" or token.text in ("$", "."))
        if may_start_one and (found := pattern.match(sql, token.start)):
            done = found.end()
            yield found


def with_spaces(statement: Statement, server: int) -> Statement:
    """The statement with a space after each such number."""
    spaces, edits = [], list(statement.edits)
    # From the end, so that a longer replacement moves no offset that is still to come.
    for found in reversed(list(run_together(statement.sql, server))):
        end = found.end("number")
        at = statement.text_index(end)
        if at != statement.text_index(end - 1):
            spaces.append(Edit(at, at, " "))
            continue
        # Both are in the value of one variable.
        index = max(index for index, edit in enumerate(edits) if edit.start == at)
        cut = end - at - sum(len(edit.replacement) - (edit.end - edit.start) for edit in edits[:index])
        value = edits[index].replacement
        edits[index] = edits[index]._replace(replacement=f"{value[:cut]} {value[cut:]}")
    return statement._replace(edits=tuple(edits)).edited(spaces)
