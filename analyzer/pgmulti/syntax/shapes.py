"""INSERTs of nothing but literals, which a dump repeats by the thousand: those of one shape are parsed once.

The grammar takes any literal wherever it takes another in a row of VALUES, and no verdict depends on which it is.
"""

from __future__ import annotations

import functools
import re

from pgmulti.syntax.expressions import Modify
from pgmulti.syntax.libpg_query import GrammarError, decode, parse_to_json
from pgmulti.syntax.limits import OverLimit
from pgmulti.syntax.lower import lower

_LITERAL = r"''(?:'')*|B''|-?0++(?:\.0++)?(?:e[+-]0++)?|true|false|TRUE|FALSE"
_ZEROS = str.maketrans("123456789", "0" * 9)
_MASK = "''"
_HEAD = r"""(?ai)insert\s+into(?:[^"'$;/\[-]++|"[^"]*+"|(?!))*+(?<=[\s)])"""
_ROW = r"(?ai)\s*+(?:''|null|default)(?:\s*+,\s*+(?:''|null|default)|(?!))*+\s*+"
_TAIL = r"(?ai)\s*+(?:on\s+conflict\s+do\s+nothing\s*+)?;?"
_LONGEST_KEPT = 2000
# More than this is left to the parser's own limits.
_LONGEST_DISTINCT = 1_000_000


def shaped_insert(sql: str) -> Modify | None:
    """The statement's node, with every literal an empty string. None unless it is such an INSERT, and valid."""
    head, keyword, rows = sql.partition("VALUES" if "VALUES" in sql else "values")
    parts = rows.split("'")
    if not keyword or len(parts) % 2 == 0 or len(head) > _LONGEST_KEPT * 10:
        return None
    # String methods are far quicker than a pattern, and already make most of a dump's statements alike.
    outline = _MASK.join(parts[::2]).translate(_ZEROS)
    return _kept_by_outline(head, outline) if len(outline) < _LONGEST_KEPT else _parsed(head, _masked(outline))


def _masked(outline: str) -> str:
    return re.sub(_LITERAL, _MASK, outline)


@functools.lru_cache(maxsize=4096)
def _kept_by_outline(head: str, outline: str) -> Modify | None:
    return _kept(head, _masked(outline))


def _parsed(head: str, masked: str) -> Modify | None:
    """Only the rows that differ go to the parser, so a list of any length costs it little."""
    inside, _, tail = masked.rpartition(")")
    before, _, inside = inside.partition("(")
    if before.strip(" \t\n") or not (re.fullmatch(_HEAD, head) and re.fullmatch(_TAIL, tail)):
        return None
    rows = re.split(r"(?a)\)\s*+,\s*+\(", inside)
    distinct = list(dict.fromkeys(rows))
    if sum(map(len, distinct)) > _LONGEST_DISTINCT or not all(re.fullmatch(_ROW, row) for row in distinct):
        return None
    try:
        [statement] = decode(parse_to_json(f"{head}VALUES ({'),('.join(distinct)}){tail}"))["stmts"]
    except (GrammarError, OverLimit, RecursionError):
        return None
    node = lower(statement["stmt"])
    if not (isinstance(node, Modify) and len(node.query.rows) == len(distinct) and not node.query.common_tables):
        return None
    lowered = dict(zip(distinct, node.query.rows, strict=True))
    return node._replace(query=node.query._replace(rows=tuple([lowered[row] for row in rows])))


_kept = functools.lru_cache(maxsize=4096)(_parsed)
