"""How large a statement may be, so that none takes much over 500 MB. docs/internals/performance.md has the figures."""

import re
from typing import Any

MOST_TOKENS = 2_000_000
MOST_TREE_BYTES = 32 << 20
# Levels of libpg_query's JSON: one for a UNION, two for an operator, five for a CASE.
MOST_LEVELS = 3100
OVER_LIMIT_ADVICE = "split or simplify the statement"
# Roughly one token, for counting: a string, a quoted name, a comment, a word or a symbol.
_TOKEN = r"""'[^']*+'|"[^"]*+"|--.*+|(\$\w*\$)(?:[^$]++|(?!\1)\$|(?!))*+\1|\w++|\S"""


class OverLimit(Exception):
    """The statement may be valid, but is not analyzed."""

    def __init__(self, problem: str = "is nested too deeply") -> None:
        super().__init__(f"the statement {problem} to analyze")


def check_tokens(sql: str) -> None:
    if len(sql) > MOST_TOKENS and re.subn(_TOKEN, "", sql, count=MOST_TOKENS + 1)[1] > MOST_TOKENS:
        raise OverLimit("is too large")


def check_levels(tree: object) -> None:
    level: list[Any] = [tree]
    for _ in range(MOST_LEVELS):
        parts = (part for node in level for part in (node.values() if isinstance(node, dict) else node))
        if not (level := [part for part in parts if isinstance(part, (dict, list))]):
            return
    raise OverLimit
