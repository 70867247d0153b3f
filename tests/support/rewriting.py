"""Take a script apart into statements and tokens, as the server's lexer does, and lay it out differently."""

import itertools
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from pglast.parser import ParseError, scan

from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement

_PLACEHOLDER = r"""\w*\$\{\w+\}\w*|(?<![:\w]):(?:[a-z]\w*|'\w+'|"\w+")"""


class Span(NamedTuple):
    start: int
    end: int


class Token(NamedTuple):
    """`kind` is keyword, name (without quotes), quoted, string, number, placeholder or symbol."""

    kind: str
    text: str
    start: int
    end: int


@lru_cache(maxsize=2048)
def statements(script: str) -> tuple[Span, ...]:
    """The SQL statements that psql would send whole, each with its semicolon."""
    lines = [0, *(found.end() for found in re.finditer("\n", script))]
    spans = []
    for event in read_script(Source("script.sql", script), {}):
        if isinstance(event, Statement) and event.text.endswith(";") and not event.text.startswith("\\"):
            start = lines[event.line - 1] + event.hidden + len(event.before)
            if script.startswith(event.text, start) and script[start - 1 : start] != "\\":
                spans.append(Span(start, start + len(event.text)))
    return tuple(dict.fromkeys(spans))


def tokens(sql: str) -> list[Token]:
    """Without comments; none at all if the server's lexer refuses the text."""
    placeholders = {found.start(): found.end() for found in re.finditer(_PLACEHOLDER, sql)}
    try:
        scanned = scan(sql)
    except ParseError:
        return []
    found: list[Token] = []
    for token in scanned:
        start, end = token.start, placeholders.get(token.start, token.end + 1)
        if token.name.endswith("_COMMENT") or (found and start < found[-1].end):
            continue
        if start in placeholders:
            kind = "placeholder"
        elif token.name in ("IDENT", "UIDENT"):
            kind = "quoted" if sql[end - 1] == '"' else "name"
        elif token.name.endswith("CONST"):
            kind = "number" if token.name in ("ICONST", "FCONST") else "string"
        else:
            kind = "symbol" if token.kind == "NO_KEYWORD" else "keyword"
        found.append(Token(kind, sql[start:end], start, end))
    return found


def respelled(script: str, case: Callable[[str], str], gap: Callable[[], str]) -> str:
    """`case` spells each keyword and unquoted name, and `gap` gives what stands between two tokens."""
    for start, end in reversed(statements(script)):
        before = gap() if script[start - 1 : start] in ("", "\n") else ""
        script = script[:start] + before + _respelled(script[start:end], case, gap) + script[end:]
    return script


def _respelled(sql: str, case: Callable[[str], str], gap: Callable[[], str]) -> str:
    words = tokens(sql)
    bodies = set(_bodies(words))
    parts = []
    for previous, word in itertools.pairwise([None, *words]):
        if previous:
            between = gap()
            if not between and previous.text not in "(),;" and word.text not in "(),;":
                between = sql[previous.end : word.start]
            # A minus would become a part of the comment, and N'...' is one token to all but the scanner.
            between = " " + between if previous.text.endswith("-") and between.startswith("-") else between
            parts.append(
                "" if previous.text in "nN" and previous.end == word.start and word.kind == "string" else between
            )
        if word in bodies and word.text.startswith("'"):
            body = _respelled(word.text[1:-1].replace("''", "'"), case, gap)
            parts.append("'" + (gap() + body + gap()).replace("'", "''") + "'")
        elif word in bodies:
            tag = word.text[: word.text.index("$", 1) + 1]
            parts.append(tag + gap() + _respelled(word.text[len(tag) : -len(tag)], case, gap) + gap() + tag)
        else:
            parts.append(case(word.text) if word.kind in ("keyword", "name") and word.text.isascii() else word.text)
    return "".join(parts) or sql


def _bodies(words: list[Token]) -> Iterator[Token]:
    """The strings that hold SQL or PL/pgSQL."""
    pairs = [(first.text.lower(), second) for first, second in itertools.pairwise(words)]
    languages = {word.text.lower().strip("'") for before, word in pairs if before == "language"}
    if languages <= {"sql", "plpgsql"}:
        for before, word in pairs:
            if word.kind == "string" and word.text[0] in "'$" and before in ("do", "as", "plpgsql"):
                yield from [word] if before == "do" or languages else []
