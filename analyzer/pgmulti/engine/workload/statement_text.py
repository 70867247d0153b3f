"""Reads the text that pg_stat_statements keeps, in which a parameter stands for each literal."""

import itertools
import re
from typing import NamedTuple

from pgmulti.source.lexer import WORD_CHARACTER, fold_case, tokens
from pgmulti.source.statement import Statement
from pgmulti.syntax.parser import Parsed, Unparsed, parse

_QUOTED = r'"[^"]*+"'
_PARAMETER = rf"(?<!{WORD_CHARACTER})\$\d+"
_ROW = rf'\((?:[^()"]++|{_QUOTED}|(?!))*+\)'
for _ in range(5):
    _ROW = rf'\((?:[^()"]++|{_QUOTED}|{_ROW}|(?!))*+\)'
_VALUES = rf"(?i){_QUOTED}|(\bvalues) ?({_ROW}(?: ?, ?{_ROW}|(?!))*+)"
# Among spaced tokens. The server may keep one statement twice, with its literals and with parameters for them.
_ANY_LITERAL = rf"({_QUOTED}|\bis (?:not )?\w+)|(?<!\S)(?:(?<=[(,=<>] )- )?(?:\$ \d+|null|true|false)(?!\S)"
# What the snapshot has in the place of a literal that the server had not made a parameter.
_REMOVED = "$0"
# Where the grammar takes no parameter, as in `interval $1` and `varchar($0)`, it takes one of these.
_STAND_INS = ("'1'", "1")


class Text(NamedTuple):
    """A statement as it is parsed and as it is shown. Those that differ only in their number of rows share a `key`."""

    key: str
    sql: str
    shown: str


def normalized(text: str) -> Text:
    text = re.sub(rf"({_QUOTED})|\s+", lambda found: found[1] or " ", text.strip())
    # A string that goes on in the next line was removed in parts.
    text = re.sub(rf"({_QUOTED})|(?<=\$0)(?: \$0)+|(?<=\() | (?=\))", r"\1", text)
    text = re.sub(rf"({_QUOTED})|(?!\$0){_PARAMETER}", lambda found: found[1] or "$1", text)
    key, sql, shown = [], [], []
    position = 0
    for found in re.finditer(_VALUES, text):
        if found[1]:
            rows = re.findall(_ROW, found[2])
            distinct, start = list(dict.fromkeys(rows)), f"{text[position : found.start()]}{found[1]} "
            key.append(start + ", ".join(sorted(distinct)))
            sql.append(start + ", ".join(distinct if len(distinct) > 1 else rows[:2]))
            shown.append(start + rows[0] + (", ..." if len(rows) > 1 else ""))
            position = found.end()
    rest = text[position:]
    words = (fold_case(each.text) if each.kind == "word" else each.text for each in tokens("".join(key) + rest))
    return Text(
        re.sub(_ANY_LITERAL, lambda found: found[1] or "$", " ".join(words)),
        _numbered("".join(sql) + rest, "$1"),
        _numbered("".join(shown) + rest, "?"),
    )


def _numbered(text: str, removed: str) -> str:
    numbers = itertools.count(1)
    return re.sub(
        rf"({_QUOTED})|{_PARAMETER}",
        lambda found: found[1] or (removed if found[0] == _REMOVED else f"${next(numbers)}"),
        text,
    )


def parse_normalized(sql: str, path: str, line: int, server: int) -> Parsed | None:
    """None if no literals in the place of its parameters make it parse."""

    def attempt(text: str) -> Parsed | Unparsed:
        return next(parse(Statement(path, line, "", text), server))

    result = attempt(sql)
    while isinstance(result, Unparsed):
        start = result.at.column - 1
        parameter = re.compile(r"\$\d+").match(sql, start)
        if parameter is None or result.at.line != line:
            return None
        for stand_in in _STAND_INS:
            repaired = f"{sql[:start]}{stand_in}{sql[parameter.end() :]}"
            result = attempt(repaired)
            if not isinstance(result, Unparsed) or result.at.column - 1 > start:
                break
        sql = repaired
    return result
