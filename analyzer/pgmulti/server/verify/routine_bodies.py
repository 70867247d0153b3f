"""Finds the bodies of routines and DO blocks in a statement, and adds the server-side checks to them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pgmulti.source.lexer import Token, tokens

BEFORE_A_STATEMENT = (";", "begin", "atomic", "then", "else", "loop")
# Built-in functions that run their first argument as a query.
QUERY_RUNNERS = r"query_to_xml(?:_and_xmlschema)?|ts_stat"
_BEFORE_EXECUTE = (*BEFORE_A_STATEMENT, "query", "in", "for")
_ROUTINE_HEAD = re.compile(r"create (?:or replace )?(?:function|procedure)\b")
_ESCAPE = re.compile(r"(?s)\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))|''|'[^']*'")
_CONTROL_CHARACTERS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}

# The start and end of a span, and the text that replaces it.
Edit = tuple[int, int, str]


@dataclass(frozen=True)
class Body:
    """The code of a routine or a DO block. `start` and `end` enclose its string literal."""

    language: str
    code: str
    start: int
    end: int


def string_value(literal: str) -> str:
    if literal[0] == "$":
        quote = literal.index("$", 1) + 1
        return literal[quote:-quote]
    if literal[0] == "'":
        return literal[1:-1].replace("''", "'")
    return _ESCAPE.sub(_unescaped, literal[2:-1])


def _unescaped(found: re.Match[str]) -> str:
    if found[5]:
        return _CONTROL_CHARACTERS.get(found[5], found[5])
    if found.lastindex is None:
        # A doubled quote, or the gap in a string that goes on in the next line.
        return "'" if found[0] == "''" else ""
    code = int(found[found.lastindex], 8 if found[1] else 16)
    is_byte = (found[1] or found[2]) and code >= 0x80
    return chr(0xDC00 + code % 256 if is_byte else min(code, 0x10FFFF))


def statements(sql: str) -> list[list[Token]]:
    """The tokens of each statement, split as psql does: not in parentheses, and not in BEGIN ATOMIC."""
    found: list[list[Token]] = [[]]
    parentheses = blocks = 0
    for token in tokens(sql):
        if token.text == ";" and parentheses <= 0 and not blocks:
            found.append([])
            continue
        parentheses += (token.text == "(") - (token.text == ")")
        if token.kind == "word" and blocks:
            blocks += (token.name == "case") - (token.name == "end")
        elif token.kind == "word" and token.name == "atomic" and found[-1] and found[-1][-1].name == "begin":
            blocks = 1
        found[-1].append(token)
    return [each for each in found if each]


def body_at(found: Sequence[Token], first: int) -> Body | None:
    """None unless the statement that starts at `found[first]` is a DO, or creates a routine from a string."""
    head = " ".join(token.name for token in found[first : first + 4])
    # MERGE has THEN DO NOTHING.
    is_block = found[first].text.lower() == "do" and not head.startswith("do nothing")
    if not (is_block or _ROUTINE_HEAD.match(head)):
        return None
    language, depth = "plpgsql" if is_block else "sql", 0
    parts: list[Token] = []
    for index in range(first + 1, len(found)):
        token, previous = found[index], found[index - 1]
        if token.text == ";":
            break
        depth += (token.text == "(") - (token.text == ")")
        if depth:
            continue
        if previous.name == "language" and token.kind != "symbol":
            language = string_value(token.text).lower() if token.kind == "string" else token.name
        elif token.kind == "string" and (is_block or previous.name in ("as", "&") or previous in parts[-1:]):
            parts.append(token)
    if not parts:
        return None
    if found[list(found).index(parts[0]) - 1].text == "&":
        language = "a U&'' string"
    return Body(language, "".join(string_value(part.text) for part in parts), parts[0].start, parts[-1].end)


def with_checks(sql: str, schema: str, is_plpgsql: bool = False) -> str:
    """`sql`, in which assembled text passes `schema.checked` before it runs, and COMMIT follows `schema.may_commit`."""
    return edited(sql, list(_checks(list(tokens(sql)), schema, is_plpgsql)))


def edited(sql: str, edits: Sequence[Edit]) -> str:
    for start, end, text in sorted(edits, reverse=True):
        sql = sql[:start] + text + sql[end:]
    return sql


def _checks(found: list[Token], schema: str, is_plpgsql: bool) -> Iterator[Edit]:
    for index, token in enumerate(found[:-1]):
        if token.kind not in ("word", "quoted"):
            continue
        previous, following = found[index - 1].name if index else ";", found[index + 1].name
        if previous in BEFORE_A_STATEMENT and (body := body_at(found, index)):
            code = with_checks(body.code, schema, body.language == "plpgsql")
            if body.language in ("sql", "plpgsql") and code != body.code:
                yield body.start, body.end, " E'" + code.replace("\\", "\\\\").replace("'", "''") + "'"
        elif following == "(" and re.fullmatch(QUERY_RUNNERS, token.name):
            yield from _checked_expression(found, index + 2, (",", ")"), schema)
        elif not is_plpgsql or token.kind != "word":
            continue
        elif token.name == "execute" and previous in _BEFORE_EXECUTE and following not in ("on", ":", "=", ";"):
            yield from _checked_expression(found, index + 1, (";", "into", "using", "loop"), schema)
        elif token.name == "commit" and previous in BEFORE_A_STATEMENT and following in (";", "and"):
            # PERFORM would change FOUND.
            yield token.start, token.start, f"IF {schema}.may_commit() THEN END IF; "


def _checked_expression(found: list[Token], first: int, enders: tuple[str, ...], schema: str) -> Iterator[Edit]:
    depth = 0
    for index in range(first, len(found)):
        token = found[index]
        if depth == 0 and token.kind != "quoted" and token.name in enders:
            if index > first:
                yield found[first].start, found[first].start, f" {schema}.checked((SELECT "
                yield found[index - 1].end, found[index - 1].end, ")::pg_catalog.text) "
            return
        depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
