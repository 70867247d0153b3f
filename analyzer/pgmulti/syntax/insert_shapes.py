"""A fast path for a dump's thousands of INSERTs: those that differ only in their literals are parsed once.

The grammar takes any literal wherever it takes another in a row of VALUES, and no verdict depends on which it is.
"""

import functools
import re
from typing import NamedTuple

from pgmulti.syntax.expressions import Expression, Modify
from pgmulti.syntax.libpg_query import GrammarError, decode, parse_to_json
from pgmulti.syntax.limits import OverLimit
from pgmulti.syntax.lower.dispatch import lower
from pgmulti.syntax.lower.queries import NULL

# A literal, once each string has been emptied and each digit replaced by 0.
_LITERAL = r"''(?:'')*|B''|-?0++(?:\.0++)?(?:e[+-]0++)?|true|false|TRUE|FALSE"
_ZEROS = str.maketrans("123456789", "0" * 9)
_MASK = "''"
# The parts of such an INSERT: what precedes VALUES, one row of masked literals, and what follows the rows.
_HEAD = r"""(?ai)insert\s+into(?:[^"'$;/\[-]++|"[^"]*+"|(?!))*+(?<=[\s)])"""
_ROW = r"(?ai)\s*+(?:''|default)(?:\s*+,\s*+(?:''|default)|(?!))*+\s*+"
_TAIL = r"(?ai)\s*+(?:on\s+conflict\s+do\s+nothing\s*+)?;?"
_LONGEST_KEPT = 2000
# More than these is left to the parser's own limits.
_LONGEST_HEAD = 20_000
_LONGEST_DISTINCT = 1_000_000


class Shaped(NamedTuple):
    """An INSERT with empty strings for its literals. `node` keeps its NULLs, which only the WAL estimate needs."""

    node: Modify
    shape: Modify


def shaped_insert(sql: str) -> Shaped | None:
    """The parsed statement if it is a valid INSERT of literals only, and otherwise None."""
    head, keyword, rows = sql.partition("VALUES" if "VALUES" in sql else "values")
    parts = rows.split("'")
    if not keyword or len(parts) % 2 == 0 or len(head) > _LONGEST_HEAD:
        return None
    # String methods are far quicker than a pattern, and already make most of a dump's statements alike.
    outline = _MASK.join(parts[::2]).translate(_ZEROS)
    return _kept_by_outline(head, outline) if len(outline) < _LONGEST_KEPT else _shaped(head, _masked(outline))


def _masked(outline: str) -> str:
    return re.sub(_LITERAL, _MASK, outline)


def _shaped(head: str, masked: str) -> Shaped | None:
    without_nulls = masked.replace("NULL", _MASK).replace("null", _MASK)
    shape = (_kept_shape if len(masked) < _LONGEST_KEPT else _shape)(head, without_nulls)
    if shape is None or without_nulls == masked:
        return shape and Shaped(shape, shape)
    written = _rows(masked)[1]
    filled = {
        row: tuple([NULL if "n" in cell else value for cell, value in zip(row.lower().split(","), values, strict=True)])
        for row, values in dict(zip(written, shape.query.rows, strict=True)).items()
    }
    return Shaped(_with_rows(shape, written, filled), shape)


def _shape(head: str, masked: str) -> Modify | None:
    """Only the rows that differ go to the parser, so a list of any length costs it little."""
    before, rows, tail = _rows(masked)
    distinct = list(dict.fromkeys(rows))
    if before.strip(" \t\n") or not (re.fullmatch(_HEAD, head) and re.fullmatch(_TAIL, tail)):
        return None
    if sum(map(len, distinct)) > _LONGEST_DISTINCT or not all(re.fullmatch(_ROW, row) for row in distinct):
        return None
    try:
        [statement] = decode(parse_to_json(f"{head}VALUES ({'),('.join(distinct)}){tail}"))["stmts"]
    except (GrammarError, OverLimit, RecursionError):
        return None
    node = lower(statement["stmt"])
    if not (isinstance(node, Modify) and len(node.query.rows) == len(distinct) and not node.query.common_tables):
        return None
    return _with_rows(node, rows, dict(zip(distinct, node.query.rows, strict=True)))


def _rows(masked: str) -> tuple[str, list[str], str]:
    """What stands before the first parenthesis, inside each pair, and after the last."""
    inside, _, tail = masked.rpartition(")")
    before, _, inside = inside.partition("(")
    return before, re.split(r"(?a)\)\s*+,\s*+\(", inside) if ")" in inside else [inside], tail


def _with_rows(node: Modify, rows: list[str], lowered: dict[str, tuple[Expression, ...]]) -> Modify:
    return node._replace(query=node.query._replace(rows=tuple([lowered[row] for row in rows])))


@functools.lru_cache(maxsize=1024)
def _kept_by_outline(head: str, outline: str) -> Shaped | None:
    return _kept_by_mask(head, _masked(outline))


_kept_by_mask = functools.lru_cache(maxsize=1024)(_shaped)
_kept_shape = functools.lru_cache(maxsize=1024)(_shape)
