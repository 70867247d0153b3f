"""PostgreSQL's built-in string and number functions, computed on known values that are not NULL.

Constant folding and the routine interpreter both use these. A function raises ValueError where the result depends on
the server's locale or version.
"""

import fnmatch
import operator
import re
from collections.abc import Callable
from decimal import Decimal

LONGEST_TEXT = 1_000_000

EQUALITY: dict[str, Callable[..., bool]] = {"=": operator.eq, "<>": operator.ne}
ORDERING: dict[str, Callable[..., bool]] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# The division is that of integers. Decimal truncates towards zero, as the server does.
ARITHMETIC: dict[str, Callable[..., Decimal]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
}


def _ascii(text: str) -> str:
    """Refuses other letters, whose upper and lower case depend on the database's locale."""
    return text.encode("ascii").decode()


def _lpad(text: str, width: str, fill: str = " ") -> str:
    length = min(max(int(width), 0), LONGEST_TEXT + 1)
    return (fill * (length // (len(fill) or 1) + 1))[: max(length - len(text), 0)] + text[:length]


def _split_part(text: str, delimiter: str, position: str) -> str:
    if int(position) < 1:
        raise ValueError("counting from the end is an error before PostgreSQL 14")
    return "".join(text.split(delimiter)[int(position) - 1 :][:1])


def _like(text: str, pattern: str) -> bool:
    def translate(part: re.Match[str]) -> str:
        literal = part[0][-1]
        return {"%": "*", "_": "?"}.get(part[0]) or (f"[{literal}]" if literal in "*?[" else literal)

    return fnmatch.fnmatchcase(text, re.sub(r"\\.|[%_*?[]", translate, pattern))


# Every argument is passed as text.
TEXT_FUNCTIONS: dict[str, Callable[..., str | bool | Decimal]] = {
    "lower": lambda text: _ascii(text).lower(),
    "upper": lambda text: _ascii(text).upper(),
    "btrim": lambda text, characters=" ": text.strip(characters),
    "length": lambda text: Decimal(len(text)),
    "char_length": lambda text: Decimal(len(text)),
    "strpos": lambda text, part: Decimal(text.find(part) + 1),
    "replace": lambda text, old, new: text.replace(old, new) if old else text,
    "left": lambda text, count: text[: int(count)],
    "lpad": _lpad,
    "split_part": _split_part,
    "||": operator.add,
    "~~": _like,
    "!~~": lambda text, pattern: not _like(text, pattern),
    "~~*": lambda text, pattern: _like(_ascii(text).lower(), _ascii(pattern).lower()),
}
