"""The names that the server makes up for sequences and constraints."""

import itertools
from collections.abc import Callable

from pgmulti.source.lexer import clip_name

_MAX_BYTES = 63


def choose_name(table: str, columns: str, label: str, is_taken: Callable[[str], object]) -> str:
    """`table_columns_label`, with the longer part shortened until it fits, and a number where it is taken."""
    if not is_taken(first := _fitted(table, columns, label)):
        return first
    labels = (f"{label}{number}" for number in itertools.count(1))
    return next(name for name in (_fitted(table, columns, each) for each in labels) if not is_taken(name))


def _fitted(table: str, columns: str, label: str) -> str:
    whole = f"{table}_{columns}_{label}" if columns else f"{table}_{label}"
    if len(whole) <= _MAX_BYTES and whole.isascii():
        return whole
    first, second = len(table.encode()), len(columns.encode())
    room = _MAX_BYTES - len(label) - 1 - bool(columns)
    while first + second > room:
        first, second = (first - 1, second) if first > second else (first, second - 1)
    return "_".join(filter(None, (clip_name(table, first), clip_name(columns, second), label)))
