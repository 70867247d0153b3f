"""One statement's text to its node, or to the reason why there is none."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from pglast.parser import ParseError, parse_sql_json

from pgmulti.source.lexer import tokens
from pgmulti.source.statement import Edit, Statement
from pgmulti.syntax.lower import lower
from pgmulti.syntax.statements import Irrelevant, Node
from pgmulti_rules.facts import Location

_STARTS_A_STATEMENT = (
    r"(?i)\n[ \t]*((?:(?:alter|drop)\s+(?:table|trigger|function|domain)|call|commit|copy|create"
    r"|(?:insert|merge)\s+into|refresh)\b)"
)
# Words that the newest grammar reserves, with the first version that does.
_RESERVED_SINCE = {"system_user": 16}
_FUNCTION_NAMES_UNTIL = {
    **dict.fromkeys(("json_array", "json_arrayagg", "json_objectagg"), 16),
    **dict.fromkeys(("json_exists", "json_query", "json_scalar", "json_serialize", "json_table", "json_value"), 17),
    "merge_action": 17,
    "normalize": 13,
}


class Parsed(NamedTuple):
    """`statement` has the edits that it took to parse. Without `has_calls`, no function is called by name."""

    statement: Statement
    node: Node
    has_calls: bool = False


class Unparsed(NamedTuple):
    """`too_deep` is our limit; anything else is the grammar's refusal."""

    statement: Statement
    message: str
    at: Location
    too_deep: bool = False


def parse(statement: Statement, server: int) -> Iterator[Parsed | Unparsed]:
    """Usually one result; more where a variable holds several statements, or a semicolon is missing."""
    pending = [statement]
    while pending:
        statement = pending.pop()
        results = _parse_with_repairs(statement, server)
        if isinstance(results, Unparsed) and (cut := _next_statement(results)):
            first, rest = (
                statement.part(0, len(statement.text[:cut].rstrip())),
                statement.part(cut, len(statement.text)),
            )
            yield results._replace(statement=first)
            pending.append(rest)
        else:
            yield from [results] if isinstance(results, Unparsed) else results


def _parse_with_repairs(statement: Statement, server: int) -> list[Parsed] | Unparsed:
    first_failure = None
    while True:
        try:
            tree = parse_sql_json(statement.sql)
            nodes = [lower(element["stmt"]) for element in json.loads(tree).get("stmts", ())]
            return [Parsed(statement, node, '"FuncCall"' in tree) for node in nodes or [Irrelevant("empty")]]
        except RecursionError:
            return Unparsed(statement, "the statement is nested too deeply to analyze", statement.location(), True)
        except ParseError as error:
            message, index = error.args
            failed_at = len(statement.text) if index is None else statement.text_index(index)
            first_failure = first_failure or _failure(statement, message, failed_at)
            repaired = _hole_as_value(statement, failed_at) or _as_older_grammar(statement, server)
            if repaired is None:
                return first_failure
            statement = repaired


def _failure(statement: Statement, message: str, index: int) -> Unparsed:
    token = next(tokens(statement.text, index), None)
    at = statement.location(index, token.end if token else index)
    first_line = message.partition("\n")[0]
    shortened = first_line if len(first_line) <= 120 and first_line == message else first_line[:120] + '..."'
    return Unparsed(statement, shortened, at, "stack depth" in message or "memory exhausted" in message)


def _hole_as_value(statement: Statement, failed_at: int) -> Statement | None:
    """A placeholder that does not parse as a name may stand for a string, or else for a number."""
    for position, edit in enumerate(statement.edits):
        if edit.hole and edit.start == failed_at and edit.replacement[0] in "\"'":
            value = f"'{edit.replacement[1:-1]}'" if edit.replacement[0] == '"' else "1"
            edits = (*statement.edits[:position], edit._replace(replacement=value), *statement.edits[position + 1 :])
            return statement._replace(edits=edits)
    return None


def _as_older_grammar(statement: Statement, server: int) -> Statement | None:
    """Respell what `server` takes and the newest grammar does not."""
    words = list(tokens(statement.text))
    edits = []
    for previous, token, following in zip(words, words[1:], [*words[2:], None], strict=False):
        name = token.name if token.kind == "word" else ""
        after = following.text if following else ";"
        if name == "oids" and previous.name == "with" and server < 12:
            is_alter = words[0].name == "alter"
            edits.append(Edit(previous.start if is_alter else token.start, token.end, "(oids = true)"))
        elif server < _RESERVED_SINCE.get(name, 0) or (after == "(" and server < _FUNCTION_NAMES_UNTIL.get(name, 0)):
            edits.append(Edit(token.start, token.end, f'"{name}"'))
        elif token.text == "!" and server < 14 and (after in (";", ",", ")") or after.lower() in ("as", "from")):
            edits.append(Edit(token.start, token.end, "::numeric"))
    taken = {edit.start for edit in statement.edits}
    new = [edit for edit in edits if edit.start not in taken]
    return statement.edited(new) if new else None


def _next_statement(failure: Unparsed) -> int | None:
    """Where the line of the error begins another statement, as it does after a missing semicolon."""
    statement = failure.statement
    if failure.too_deep or statement.built_at or statement.holes:
        return None
    for found in re.finditer(_STARTS_A_STATEMENT, statement.text):
        start = found.start(1)
        if statement.line + statement.text.count("\n", 0, start) == failure.at.line:
            return start if any(token.start == start for token in tokens(statement.text)) else None
    return None
