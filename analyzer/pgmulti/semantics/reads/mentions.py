"""The tables, functions and operators that a function's body names, before any is looked up in the catalog."""

import functools
import re
from typing import NamedTuple

from pgmulti.semantics.binding.sql_bodies import parse_sql_body
from pgmulti.source.statement import Origin, Statement
from pgmulti.syntax import expressions as e
from pgmulti.syntax.parser import Parsed, Unparsed, parse
from pgmulti.syntax.statements import Body
from pgmulti.syntax.walk import find_all

_LOCKS_ROWS = r"(?i)\bfor\s+(no\s+key\s+|key\s+)?(update|share)\b"


class Mentions(NamedTuple):
    """The names in a body. Each of `tables` has the commands that change it. Unless `complete`, there may be more."""

    tables: tuple[tuple[e.Name, frozenset[str]], ...] = ()
    calls: tuple[e.Call, ...] = ()
    operators: frozenset[e.Name] = frozenset()
    complete: bool = False
    only_reads: bool = True


@functools.lru_cache(maxsize=1024)
def in_body(body: Body, origin: Origin, server: int) -> Mentions:
    if body.language == "sql":
        return in_statements(list(parse_sql_body(body, origin, server)))
    return _in_block(body, origin, server)


def _in_block(body: Body, origin: Origin, server: int) -> Mentions:
    """The names in a PL/pgSQL body's SQL, and in that of each EXECUTE of a constant."""
    from pgmulti.syntax.plpgsql import nodes, parser  # Most short runs read no such body.

    block = parser.parse_block(body, origin.statement)
    if block is None:
        return Mentions()
    texts = list(nodes.fragments(block))
    complete = True
    for run in (run for run in find_all(nodes.Run, block) if run.dynamic_at):
        match next(parse(run.sql, server)):
            case Parsed(node=e.Query(outputs=(e.Output(value=e.Constant("string", text)),))):
                texts.append(Statement(run.sql.path, run.sql.line, "", text))
            case _:
                complete = False
    found = in_statements([result for text in texts for result in parse(text, server)])
    return found._replace(complete=found.complete and complete)


def in_statements(statements: list[Parsed | Unparsed]) -> Mentions:
    nodes = tuple(statement.node for statement in statements if isinstance(statement, Parsed))
    parts = list(find_all(tuple, nodes))
    common = {part.alias.name for part in parts if isinstance(part, e.CommonTable)}
    commands = {
        part.table: frozenset({"insert", "update", "delete"} if part.command == "merge" else {part.command})
        for part in parts
        if isinstance(part, e.Modify)
    }
    tables = (part for part in parts if isinstance(part, e.TableRef) and part.name[0] not in common)
    locks = any(re.search(_LOCKS_ROWS, each.statement.sql) for each in statements)
    return Mentions(
        tuple((table.name, commands.get(table, frozenset())) for table in tables),
        tuple(part for part in parts if isinstance(part, e.Call)),
        frozenset(part.name for part in parts if isinstance(part, e.Operation)),
        complete=len(nodes) == len(statements),
        only_reads=not commands and not locks and all(isinstance(node, e.Query) for node in nodes),
    )
