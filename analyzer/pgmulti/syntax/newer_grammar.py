"""Recognizes the syntax that PostgreSQL 19 has and the parser does not, as read in gram.y of 19beta2.

Each construct has a stand-in that the parser reads. If a statement parses with the stand-ins, only those constructs
were in its way; if not, it has a syntax error besides. A stand-in need not mean the same, so it is never analyzed.
"""

import bisect
import functools
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.source.lexer import tokens
from pgmulti.source.statement import Edit

# The patterns read one level of parentheses. Each token ends in a space, a quoted name is `"`, a string is `'`, and
# what is in parentheses is `()`. A stand-in replaces the group `new`, or else the whole match.
_NAME = r'(?:[^\W\d][^ ]* |" )'
_DOTTED = rf"(?:{_NAME}(?:\. {_NAME}){{0,2}})"
_START = r"(?:^|(?<=; ))"
_END = r"(?=; |$)"
_WORD = r"(?<![^ ])(?<!\. )"
_ALTER_TABLE = rf"{_START}alter table (?:if exists )?(?:only )?(?:{_DOTTED}|\(\) )(?:\* )?"
_ALL_OBJECTS = r"all (?:tables (?:except \(\) )?|sequences )"
_VERTICES, _EDGES = r"(?:vertex|node) tables \(\) ", r"(?:edge|relationship) tables \(\) "
_GRAPH_ELEMENT = rf"alter (?:vertex|node|edge|relationship) table {_NAME}"
_BEHAVIOUR = "(?:cascade |restrict )?"
_GRAPH_CHANGES = (
    rf"add {_VERTICES}(?:add {_EDGES})?",
    rf"add {_EDGES}",
    rf"drop (?:{_VERTICES}|{_EDGES}){_BEHAVIOUR}",
    rf"{_GRAPH_ELEMENT}(?:add label {_NAME}(?:no properties |properties all columns |properties \(\) ))+",
    rf"{_GRAPH_ELEMENT}drop label {_NAME}{_BEHAVIOUR}",
    rf"{_GRAPH_ELEMENT}alter label {_NAME}(?:add|drop) properties \(\) {_BEHAVIOUR}",
    rf"(?:rename to|set schema|owner to) {_NAME}",
)
_AFTER_GROUP_BY = "having|window|order|limit|offset|fetch|for|union|intersect|except|on|returning|with|loop"
_SCHEMA_ELEMENT = "(?:or replace )?(?:domain|function|procedure|aggregate|operator|type|collation|text search)"
_CREATE_SCHEMA = (
    rf"{_START}(?P<new>create schema (?:if not exists )?{_NAME}?(?:authorization {_NAME})?)(?=create |grant )"
)


class _Construct(NamedTuple):
    name: str
    pattern: str
    stand_in: str


_CONSTRUCTS = (
    _Construct(
        "REPACK", rf"{_START}repack (?:\(\) )?(?:{_DOTTED}(?:\(\) )?)?(?:using index {_NAME}?)?{_END}", "CLUSTER"
    ),
    _Construct("WAIT FOR", rf"{_START}wait for lsn ' (?:with \(\) )?", "CHECKPOINT"),
    _Construct("CHECKPOINT with options", rf"{_START}checkpoint \(\) ", "CHECKPOINT"),
    _Construct("SPLIT PARTITION", rf"{_ALTER_TABLE}(?P<new>split partition {_DOTTED}into \(\) )", "DETACH PARTITION p"),
    _Construct("MERGE PARTITIONS", rf"{_ALTER_TABLE}(?P<new>merge partitions \(\) into )", "DETACH PARTITION"),
    _Construct(
        "ON CONFLICT DO SELECT",
        rf"{_WORD}on conflict [^;]*?do (?P<new>select (?:for (?:update|no key update|share|key share) )?)",
        "UPDATE SET a = (1)",
    ),
    _Construct(
        "FOR PORTION OF",
        rf"{_WORD}for portion of {_NAME}(?:\(\) |from [^;]+? to [^;]+?(?<= )(?=(?:as|set|using|where|returning|;) |$))",
        "",
    ),
    _Construct("IGNORE NULLS", r"(?<=\(\) )ignore nulls ", ""),
    _Construct("RESPECT NULLS", r"(?<=\(\) )respect nulls ", ""),
    _Construct("GROUP BY ALL", rf"{_WORD}group by (?P<new>all )(?=(?:{_AFTER_GROUP_BY}|;) |$)", "()"),
    _Construct("GRAPH_TABLE", rf"{_WORD}graph_table \(\) ", "f()"),
    _Construct(
        "CREATE PROPERTY GRAPH",
        rf"{_START}create (?:(?:local |global )?temp(?:orary)? |unlogged )?property graph {_DOTTED}"
        rf"(?:{_VERTICES})?(?:{_EDGES})?",
        "CHECKPOINT",
    ),
    _Construct(
        "ALTER PROPERTY GRAPH",
        rf"{_START}alter property graph (?:if exists )?{_DOTTED}(?:{'|'.join(_GRAPH_CHANGES)})",
        "CHECKPOINT",
    ),
    _Construct("PROPERTY GRAPH", rf"{_WORD}(?:drop|on|add) (?P<new>property graph )", "TABLE"),
    _Construct(
        "a publication's ALL SEQUENCES or EXCEPT",
        rf"{_START}create publication {_NAME}for (?!all tables (?!except |, ))"
        rf"(?P<new>{_ALL_OBJECTS}(?:, {_ALL_OBJECTS})?)",
        "ALL TABLES",
    ),
    _Construct(
        "ALTER PUBLICATION ... SET ALL",
        rf"{_START}alter publication {_NAME}set (?P<new>{_ALL_OBJECTS}(?:, {_ALL_OBJECTS})?)",
        "(a)",
    ),
    _Construct(
        "a subscription's SERVER",
        rf"{_START}(?:create|alter) subscription {_NAME}(?P<new>server {_NAME})",
        "CONNECTION ''",
    ),
    _Construct("REFRESH SEQUENCES", rf"{_START}alter subscription {_NAME}(?P<new>refresh sequences )", "ENABLE"),
    _Construct(
        "a foreign-data wrapper's CONNECTION",
        rf"{_START}(?:create|alter) foreign data wrapper {_NAME}[^;]*?(?<= )"
        rf"(?P<new>no connection |connection {_DOTTED})",
        "NO HANDLER",
    ),
    _Construct(
        "a constraint trigger's ENFORCED",
        rf"{_START}create constraint trigger [^;]*? (?<! not )(?P<new>enforced )(?=for |deferrable |initially |not )",
        "",
    ),
    _Construct("SET ... TO NULL", rf"{_WORD}set (?:local |session )?{_DOTTED}(?:to|=) (?P<new>null )", "DEFAULT"),
    _Construct("COPY's JSON format", rf"{_START}copy [^;]*? to [^;]*? (?P<new>json )", "CSV"),
)
# Parentheses hide the statement from these, so its first word is asked for apart.
_COPY_OPTION = _Construct("COPY's JSON format", r"(?:^|(?<=, ))format (?P<new>json )", "csv")


class Newer(NamedTuple):
    """A construct in a statement, and the edit that puts its stand-in there."""

    name: str
    edit: Edit


class _Item(NamedTuple):
    """A token, or a pair of parentheses with what is in them."""

    shown: str
    start: int
    end: int


def _levels(sql: str) -> Iterator[list[_Item]]:
    """The items in each pair of parentheses, and last those of the statement itself."""
    opened: list[tuple[int, list[_Item]]] = []
    items: list[_Item] = []
    for token in tokens(sql):
        if token.text == "(":
            opened.append((token.start, items))
            items = []
        elif token.text == ")" and opened:
            yield items
            start, items = opened.pop()
            items.append(_Item("()", start, token.end))
        else:
            shown = {"quoted": '"', "string": "'", "number": "0"}.get(token.kind, token.name)
            items.append(_Item(shown, token.start, token.end))
    yield from (outer for _, outer in opened)
    yield items


def _schema_elements(text: str) -> Iterator[tuple[str, int, int, str]]:
    """Each element is a statement too, so the stand-in for a CREATE SCHEMA with new kinds is a list of statements."""
    if (head := re.match(_CREATE_SCHEMA, text)) and re.search(rf" create {_SCHEMA_ELEMENT} ", text):
        for found in re.compile(r"(?<= )(?<!grant )(?<!with )(?<!, )(create|grant) ").finditer(text, head.end()):
            yield "CREATE SCHEMA with a function, type or the like", *found.span(), f"; {found[1]}"


def _matches(text: str, constructs: tuple[_Construct, ...]) -> Iterator[tuple[str, int, int, str]]:
    for name, pattern, stand_in in constructs:
        for found in re.finditer(pattern, text):
            yield name, *found.span("new" if "new" in found.re.groupindex else 0), stand_in
    yield from _schema_elements(text)


def newer_syntax(sql: str) -> list[Newer]:
    """The constructs of a statement, in order. One that is inside another is left out."""
    constructs = (*_CONSTRUCTS, _COPY_OPTION) if sql[:4].lower() == "copy" else _CONSTRUCTS
    found = []
    # The rows of a long INSERT all read alike.
    matches = functools.cache(lambda text: list(_matches(text, constructs)))
    for items in _levels(sql):
        text = "".join(f"{item.shown} " for item in items)
        ends = list(itertools.accumulate(len(item.shown) + 1 for item in items))
        for name, start, end, stand_in in matches(text):
            first, last = items[bisect.bisect_right(ends, start)], items[bisect.bisect_left(ends, end)]
            found.append(Newer(name, Edit(first.start, last.end, f" {stand_in} ")))
    outermost: list[Newer] = []
    for each in sorted(found, key=lambda each: each.edit):
        if not outermost or outermost[-1].edit.end <= each.edit.start:
            outermost.append(each)
    return outermost
