"""The parser's raw trees, from the copy of libpg_query that pglast ships."""

from typing import Any

import jiter
from pglast.parser import ParseError, parse_sql_json

from pgmulti.syntax import limits


class GrammarError(Exception):
    """A syntax error. `index` counts characters, and is None at the end of the text."""

    def __init__(self, message: str, index: int | None) -> None:
        super().__init__(message)
        self.message = message
        self.index = index


def parse_to_json(sql: str) -> bytes:
    try:
        return parse_sql_json(sql).encode()
    except ParseError as error:
        raise GrammarError(*error.args) from None


def decode(tree: bytes) -> Any:
    if len(tree) > limits.MOST_TREE_BYTES:
        raise limits.OverLimit("is too large")
    try:
        return jiter.from_json(tree)
    except ValueError:
        # jiter, at twice the speed, stops at 200 levels and at an escape that makes invalid UTF-8.
        import json

        decoded = json.loads(tree.decode(errors="replace"))
        limits.check_levels(decoded)
        return decoded
