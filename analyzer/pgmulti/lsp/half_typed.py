"""Ends a statement that is still being typed, so that it does not swallow those after it.

Only text that the server would refuse is completed, and nothing that is there moves to another line or column.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.engine.project.project import Options
from pgmulti.lsp.text import Point, Text, end_of
from pgmulti.source.lexer import Token, tokens
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement
from pgmulti.syntax.parser import Unparsed, parse
from pgmulti_rules.facts import Location

_MOST_COMPLETIONS = 20
_VERB = (
    r"(?:(?:alter|drop)\s+(?:table|trigger|function|domain|index|view|materialized|foreign|type|schema)|call|commit"
    r"|copy|create|(?:insert|merge)\s+into|refresh|truncate|vacuum|cluster|begin(?=\s*;)|do(?=\s+\$))\b"
)
_NEXT_STATEMENT = re.compile(rf"(?i)\n[ \t]*({_VERB})")
# These hold another statement in valid SQL.
_WRAPPER = re.compile(
    r"(?is)(?:with|explain|prepare|create\s+(?:or\s+replace\s+)?(?:rule|schema))\b|.*\bbegin\s+atomic\b"
)
_STDIN = re.compile(r"(?im)^[ \t]*\\?copy\b[^;]{0,4000}?\bfrom\s+(stdin)\b.*")
_SQL_FOLLOWS = re.compile(rf"(?i)\s*+(?:--|/\*|{_VERB}|(?:select|set|update|delete|with)\s)")


class Completion(NamedTuple):
    """Text added for the fault at `at`, in a statement that now ends at `end`."""

    message: str
    at: Location
    end: Point
    closes_quote: bool = False


def statements(source: Source, options: Options) -> Iterator[Statement]:
    events = read_script(source, options.variables)
    return (event for event in events if isinstance(event, Statement) and event.path == source.path)


def completed(path: str, text: str, options: Options) -> tuple[Source, list[Completion]]:
    text = _without_dataless_copies("\n".join(Text(text).lines))
    completions: list[Completion] = []
    while len(completions) < _MOST_COMPLETIONS:
        found = (_complete(each, text, options.profile.server) for each in statements(Source(path, text), options))
        if not (step := next(filter(None, found), None)):
            break
        text, completion = step
        completions.append(completion)
    return Source(path, text), completions


def _without_dataless_copies(text: str) -> str:
    """A COPY with no data yet would take all up to a later COPY's end mark for its own."""
    copies = list(_STDIN.finditer(text)) if "\n\\." in text else []
    for copy, following in itertools.pairwise(copies):
        if _SQL_FOLLOWS.match(text, copy.end()) and text.find("\n\\.", copy.end(), following.start() + 1) < 0:
            text = f"{text[: copy.start(1)]}'std'{text[copy.end(1) :]}"
    return text


def _complete(statement: Statement, text: str, server: int) -> tuple[str, Completion] | None:
    if not _NEXT_STATEMENT.search(statement.text):
        return None
    failure = next((each for each in parse(statement, server) if isinstance(each, Unparsed)), None)
    if failure is None or failure.is_over_limit or failure.is_newer or failure.statement.placeholders:
        return None
    starts = {found.start(1) for found in _NEXT_STATEMENT.finditer(statement.text)}
    previous: Token | None = None
    for token in tokens(statement.text):
        if previous and token.start in starts and not _WRAPPER.match(statement.text, 0, token.start):
            return _end_after(previous, statement, text)
        if token.start < max(starts) and (quote := _open_quote(token, previous)):
            return _close(quote, token, statement, text)
        previous = token
    return None


def _open_quote(token: Token, previous: Token | None) -> str | None:
    if token.text in ("'", '"'):
        return token.text
    if token.kind not in ("string", "quoted") or "\n" not in token.text:
        return None
    if token.text[0] != "$" and not (previous and previous.name in ("as", "do") and token.kind == "string"):
        return token.text[-1]
    # A body spans lines in valid SQL, unless what closes it is the opening of the next one.
    quote = token.text[: token.text.index("$", 1) + 1] if token.text[0] == "$" else "'"
    return quote if re.search(r"(?i)\b(?:as|do)\s*\Z", token.text.removesuffix(quote)[-40:]) else None


def _end_after(last: Token, statement: Statement, text: str) -> tuple[str, Completion]:
    at, lines = statement.location(last.start, last.end), Text(text)
    # Only a comment can follow on the line.
    new = lines.edited(end_of(at), end_of(at), ";")
    return new, Completion("the statement has no semicolon", at, (at.end_line, at.end_column + 1))


def _close(quote: str, token: Token, statement: Statement, text: str) -> tuple[str, Completion]:
    line_end = statement.text.index("\n", token.start)
    at, lines = statement.location(token.start, line_end), Text(text)
    line = lines.lines[at.end_line - 1]
    end = (at.end_line, len(line) + 1)
    # The space keeps a quote or a backslash at the line's end from escaping ours.
    closer = f" {quote}{';' if line.rstrip().endswith(';') else ''}"
    kind = "identifier" if quote == '"' else "string"
    return lines.edited(end, end, closer), Completion(
        f"unterminated quoted {kind}", at, (end[0], end[1] + len(closer)), closes_quote=True
    )
