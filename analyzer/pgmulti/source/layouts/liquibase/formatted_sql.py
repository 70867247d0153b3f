"""Reads a changelog in formatted SQL into the nodes that XML would give."""

import re
from collections.abc import Iterator

from pgmulti.source.layouts.liquibase.nodes import Damaged, Node
from pgmulti.source.statement import Statement

_MARKER = (
    r"(?i)\s*--\s*(changeset(?=\s[^:]+:)|property(?=\s+\w+\s*[:=])|include(?:All)?(?=\s+\w+:)"
    r"|preconditions|precondition-[\w-]+|rollback(?=\s)|comment(?=[:\s])|validCheckSum)(.*)"
)
_IGNORE_LINES = r"(?i)--\s*ignoreLines:(start|end|\d{1,9})\s*"
_ROLLBACK_COMMENT = r"(?i)\s*/\*\s*liquibase\s*rollback\s*"
# Attributes may be written in any case.
_ATTRIBUTES = (
    "dbms ignore context contextFilter runInTransaction failOnError runWith runOrder endDelimiter splitStatements "
    "name value global file path relativeToChangelogFile errorIfMissing errorIfMissingOrEmpty minDepth maxDepth "
    "endsWithFilter filter resourceFilter resourceComparator onFail onError"
)
_NAMES = {name.lower(): name for name in _ATTRIBUTES.split()} | {
    "table": "tableName",
    "view": "viewName",
    "schema": "schemaName",
}
_PRECONDITIONS = {"table-exists": "tableExists", "view-exists": "viewExists"}


def read_formatted_sql(path: str, text: str) -> Node:
    """What stands before the first changeset never runs. It is kept as `preamble`, for its `pgmulti:` comments."""
    lines = text.split("\n")
    top = Statement(path, 1, "", "")
    root, sql = _node("databaseChangeLog", top), [""] * len(lines)
    # The node that takes the SQL from each of these lines on.
    owners: dict[int, Node] = {0: root}
    changeset = None
    for index, line in _lines_read(path, lines):
        marker = re.match(_MARKER, line) if "--" in line else None
        if marker is None:
            sql[index] = line
            continue
        place, kind, rest = Statement(path, index + 1, "", line), marker[1].lower(), marker[2]
        if kind == "changeset":
            named = re.match(r'\s+("[^"]+"|[^:]+):\s*("[^"]+"|\S*)', rest)
            assert named
            changeset = owners[index] = _node("changeSet", place, rest[named.end() :], author=named[1], id=named[2])
            root.children.append(changeset)
        elif kind in ("property", "include", "includeall"):
            root.children.append(_node(kind.replace("all", "All"), place, rest))
        elif changeset and kind.startswith("precondition"):
            if (container := changeset.child("preConditions")) is None:
                changeset.children.append(container := _node("preConditions", place))
            container.children.extend(_precondition(kind.removeprefix("precondition-"), place, rest))
    for (start, owner), end in zip(owners.items(), [*list(owners)[1:], len(lines)], strict=True):
        body = Statement(path, start + 1, "", "\n".join(sql[start:end]))
        options = [each for each in owner.children if each.name in ("endDelimiter", "splitStatements")]
        if owner is root:
            root.children.insert(0, Node("preamble", top, body, []))
        else:
            owner.children.append(Node("sql", owner.place, body, options))
    return root


def _lines_read(path: str, lines: list[str]) -> Iterator[tuple[int, str]]:
    """The lines with their indexes, less those ignored and those of a rollback comment."""
    rest = enumerate(lines)
    for index, line in rest:
        if ignored := re.fullmatch(_IGNORE_LINES, line):
            for skipped, other in rest if ignored[1].strip("0") else ():
                end = re.fullmatch(_IGNORE_LINES, other)
                if skipped - index == int(ignored[1]) if ignored[1].isdigit() else end and end[1] == "end":
                    break
        elif re.fullmatch(_ROLLBACK_COMMENT, line):
            if not any(other.rstrip().endswith("*/") for _, other in rest):
                raise Damaged("this rollback comment is not closed", Statement(path, index + 1, "", line).location())
        else:
            yield index, line


def _precondition(kind: str, place: Statement, rest: str) -> list[Node]:
    if kind == "preconditions":
        return _node(kind, place, rest).children
    check = re.fullmatch(r"""(?i)(?:expectedResult:)?(\w+|'[^']+'|"[^"]+") (.*)""", rest.strip())
    if kind == "sql-check" and check:
        return [_node("sqlCheck", place, expectedResult=check[1].strip("'"), sql=check[2] + " ")]
    return [_node(_PRECONDITIONS.get(kind, kind), place, rest)]


def _node(name: str, place: Statement, written: str = "", **given: str) -> Node:
    pattern = r'(?i)\b(\w++)(?:(?<=name):\s*|(?<=value):\s*|[:=])("[^"]*"|\S*)'
    found = {_NAMES.get(key.lower(), ""): value for key, value in re.findall(pattern, written)}
    children = [
        Node(key, place, place._replace(text=re.sub(r'^"(.*)"$', r"\1", value)), [])
        for key, value in (found | given).items()
        if key
    ]
    return Node(name, place, place._replace(text=""), children)
