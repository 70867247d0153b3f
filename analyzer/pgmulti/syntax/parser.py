"""Parses one statement into its node, or says why it does not parse."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pgmulti.source.lexer import tokens
from pgmulti.source.secrets import masked, with_placeholders
from pgmulti.source.statement import Edit, Statement
from pgmulti.syntax import numbers
from pgmulti.syntax.expressions import Modify
from pgmulti.syntax.insert_shapes import shaped_insert
from pgmulti.syntax.libpg_query import GrammarError, decode, parse_to_json
from pgmulti.syntax.limits import OverLimit, check_tokens
from pgmulti.syntax.lower.dispatch import lower, without_decoding
from pgmulti.syntax.statements import Irrelevant, Node
from pgmulti_rules.facts import Location

# A line that starts with the keywords of a write or of important DDL.
_STARTS_A_STATEMENT = (
    r"(?i)\n[ \t]*((?:(?:alter|drop)\s+(?:table|trigger|function|domain)|call|commit|copy|create"
    r"|(?:insert|merge)\s+into|refresh)\b)"
)
_LONGEST_KEPT = 2000
# What the grammar puts before the token that it quotes.
_NEAR = ' at or near "'
# How far from that token the name of a password, or the end of a URI's credentials, is looked for.
_SECRET_CONTEXT = 500
# Where the grammar wants a number, as in varchar(n), a placeholder is written as this plus its offset.
_UNLIKELY_NUMBER = 1_987_000_000
# The version whose grammar libpg_query has. `newer_grammar` recognizes what the next one adds.
_GRAMMAR_VERSION = 18
NEWER_SYNTAX_ADVICE = "run `pgmulti verify` to see what the server does; after DDL, pass a snapshot with --schema"
# Words that the newest grammar reserves, with the first version that does.
_RESERVED_SINCE = {"system_user": 16}
_FUNCTION_NAMES_UNTIL = {
    **dict.fromkeys(("json_array", "json_arrayagg", "json_objectagg"), 16),
    **dict.fromkeys(("json_exists", "json_query", "json_scalar", "json_serialize", "json_table", "json_value"), 17),
    "merge_action": 17,
    "normalize": 13,
}


class Parsed(NamedTuple):
    """A parsed statement, with any edits that were needed to parse it. `has_calls` says that it calls a function.

    `shape` is the very same object for INSERTs that differ only in their literals, and so is `node` if NULLs agree.
    """

    statement: Statement
    node: Node
    has_calls: bool = False
    shape: Modify | None = None


class Unparsed(NamedTuple):
    """A statement with a syntax error, or with `is_over_limit`, one that is too large for us.

    With `is_newer`, the server has syntax that the parser lacks, and the statement uses it.
    """

    statement: Statement
    message: str
    at: Location
    is_over_limit: bool = False
    is_newer: bool = False


def parse_in_script(statement: Statement, server: int) -> list[Parsed | Unparsed]:
    """As `parse`, but the literals of an INSERT may be dropped. For top-level statements, where none is read."""
    if statement.text[0] in "Ii" and not statement.edits and (shaped := shaped_insert(statement.text)):
        return [Parsed(statement, shaped.node, False, shaped.shape)]
    return _parse_all(statement, server)


def parse(statement: Statement, server: int) -> Iterator[Parsed | Unparsed]:
    """Parse a statement. It gives several results if a variable holds several, or if a semicolon is missing."""
    return iter(_parse_all(statement, server))


def _parse_all(statement: Statement, server: int) -> list[Parsed | Unparsed]:
    found: list[Parsed | Unparsed] = []
    while isinstance(results := _parse_with_repairs(statement, server), Unparsed):
        cut = _next_statement(results)
        if not cut:
            return [*found, _with_likely_cause(results)]
        found.append(
            _with_likely_cause(results._replace(statement=statement.part(0, len(statement.text[:cut].rstrip()))))
        )
        statement = statement.part(cut, len(statement.text))
    return [*found, *results]


def _may_be_a_placeholder(failure: Unparsed) -> bool:
    """Whether a placeholder may have caused the error, which it cannot if it comes after it."""
    statement = failure.statement
    first = next((statement.location(edit.start) for edit in statement.edits if edit.placeholder), None)
    return first is not None and (first.line, first.column) <= (failure.at.line, failure.at.column)


def _with_likely_cause(failure: Unparsed) -> Unparsed:
    """The failure with only the placeholders that may be at fault, and with a hint about a no-break space."""
    statement = failure.statement
    if statement.placeholders and not _may_be_a_placeholder(failure):
        statement = statement._replace(edits=tuple(edit._replace(placeholder="") for edit in statement.edits))
    words = (token for token in tokens(statement.text) if token.kind == "word") if "\xa0" in statement.text else ()
    edits = [Edit(word.start, word.end, word.text.replace("\xa0", " ")) for word in words if "\xa0" in word.text]
    edits = [edit for edit in edits if all(edit.end <= old.start or old.end <= edit.start for old in statement.edits)]
    hint = "; a no-break space (U+00A0) is not a space in SQL" if edits else ""
    return failure._replace(statement=statement.edited(edits), message=failure.message + hint)


def _lowered(sql: str, numbered_placeholders: Sequence[Edit] = ()) -> tuple[list[Node], bool]:
    """The nodes, and whether they call a function by name."""
    tree, nodes = parse_to_json(sql), []
    if irrelevant := without_decoding(tree):
        return [irrelevant], False
    for edit in numbered_placeholders:
        import json

        # It becomes a string again, so that nothing takes it for a value.
        number, placeholder = f'"ival":{{"ival":{edit.replacement}}}', json.dumps(f"${{{edit.placeholder}}}")
        tree = tree.replace(number.encode(), f'"sval":{{"sval":{placeholder}}}'.encode())
    for element in decode(tree).get("stmts", ()):
        nodes.append(lower(element["stmt"]))
    return nodes or [Irrelevant("empty")], b'"FuncCall"' in tree


@functools.lru_cache(maxsize=8192)
def _lone_node(sql: str) -> tuple[Node, bool] | None:
    """The node of a single valid statement. Cached, since migrations repeat themselves: BEGIN, the same function."""
    try:
        nodes, has_calls = _lowered(sql)
    except (GrammarError, OverLimit, RecursionError):
        return None
    return (nodes[0], has_calls) if len(nodes) == 1 else None


def _as_written(statement: Statement) -> list[Parsed | Unparsed]:
    sql = statement.sql
    numbered = [edit for edit in statement.edits if edit.placeholder and edit.replacement.isdigit()]
    # A dump's INSERTs never come again, and would fill the memory with their rows.
    if not (numbered or len(sql) > _LONGEST_KEPT or sql.startswith("INSERT")) and (lone := _lone_node(sql)):
        return [Parsed(statement, *lone)]
    check_tokens(sql)
    nodes, has_calls = _lowered(sql, numbered)
    return [Parsed(statement, node, has_calls) for node in nodes]


def _parse_with_repairs(statement: Statement, server: int) -> list[Parsed | Unparsed] | Unparsed:
    first_failure = None
    tried: set[Edit] = set()
    while True:
        try:
            if first_failure is None and numbers.may_run_together(statement.sql, server):
                statement = _with_its_numbers(statement, server)
            return _as_written(statement)
        except (OverLimit, RecursionError) as error:
            return over_limit(statement, error)
        except GrammarError as error:
            message, index = error.message, error.index
            if "stack depth" in message or "memory exhausted" in message:
                return over_limit(statement, OverLimit())
            failed_at = len(statement.text) if index is None else statement.text_index(index)
            first_failure = first_failure or _failure(statement, _as_shown(message, statement, index), failed_at)
            repaired = _try_another_form(statement, failed_at, tried) or _as_older_grammar(statement, failed_at, server)
            if repaired is None:
                newer = _in_newer_grammar(statement, index) if server > _GRAMMAR_VERSION else None
                return newer or first_failure
            statement = repaired


def _in_newer_grammar(statement: Statement, failed_at: int | None) -> Unparsed | None:
    """The newer syntax that the parser stopped at, or the statement's error besides that. None if it has none."""
    from pgmulti.syntax.newer_grammar import newer_syntax

    found = newer_syntax(statement.sql)
    if not found:
        return None
    readable = Statement("", 1, "", statement.sql).edited(each.edit for each in found)
    try:
        parse_to_json(readable.sql)
    except GrammarError as error:
        index = None if error.index is None else readable.text_index(error.index)
        if index is not None and any(index == each.edit.start for each in found):
            return None
        at = len(statement.text) if index is None else statement.text_index(index)
        return _failure(statement, _as_shown(error.message, statement, index), at)
    # The parser stops in a construct, or just after it.
    name, edit = next((each for each in reversed(found) if failed_at is None or each.edit.start <= failed_at), found[0])
    message = f"{name} is syntax of PostgreSQL {_GRAMMAR_VERSION + 1}, and pgmulti's parser reads {_GRAMMAR_VERSION}"
    return _failure(statement, message, statement.text_index(edit.start))._replace(is_newer=True)


def _with_its_numbers(statement: Statement, server: int) -> Statement:
    """The statement with its numbers ended where `server` ends them. Raises GrammarError where it refuses one."""
    check_tokens(statement.sql)
    if server < numbers.JUNK_IS_REFUSED:
        return numbers.with_spaces(statement, server)
    if junk := next(numbers.run_together(statement.sql, server), None):
        what = "parameter" if junk[0].startswith("$") else "numeric literal"
        raise GrammarError(f'trailing junk after {what}{_NEAR}{junk[0]}"', junk.start())
    return statement


def _as_shown(message: str, statement: Statement, index: int | None) -> str:
    """The grammar's message, quoting the SQL as it is written: with its placeholders, and without its passwords."""
    problem, _, near = message.partition(_NEAR)
    problem = with_placeholders(problem, statement)
    if not near or index is None:
        return problem
    start, last = statement.text_index(index), statement.text_index(index + max(len(near) - 2, 0))
    end = max([last + 1, *(edit.end for edit in statement.edits if edit.start == last)])
    context = max(0, start - _SECRET_CONTEXT)
    written = masked(statement.text[context : min(end, start + _SECRET_CONTEXT) + _SECRET_CONTEXT], keep_length=True)
    return f'{problem}{_NEAR}{written[start - context : end - context]}"'


def over_limit(statement: Statement, error: Exception) -> Unparsed:
    message = str(error if isinstance(error, OverLimit) else OverLimit())
    return Unparsed(statement, message, statement.location(), is_over_limit=True)


def _failure(statement: Statement, message: str, index: int) -> Unparsed:
    token = next(tokens(statement.text, index), None)
    at = statement.location(index, token.end if token else index)
    first_line = message.partition("\n")[0]
    shortened = first_line if len(first_line) <= 120 and first_line == message else first_line[:120] + '..."'
    return Unparsed(statement, shortened, at)


def _try_another_form(statement: Statement, failed_at: int, tried: set[Edit]) -> Statement | None:
    """Rewrite the placeholder at the error in its next form: as a string, a name, a number or a list."""
    edit = next((edit for edit in statement.edits if edit.placeholder and edit.start == failed_at), None)
    if edit is None:
        return None
    tried.add(edit)
    placeholder = f"${{{edit.placeholder}}}"
    number = str(_UNLIKELY_NUMBER + edit.start)
    texts = (f"'{placeholder}'", f'"{placeholder}"', number, f"('{placeholder}')")
    new = next((form for text in texts if (form := edit._replace(replacement=text)) not in tried), None)
    return new and statement._replace(edits=tuple(new if other is edit else other for other in statement.edits))


def _as_older_grammar(statement: Statement, failed_at: int, server: int) -> Statement | None:
    """Rewrite the syntax that `server` accepts and the newest grammar does not, up to a little past the error."""
    if server >= max(_FUNCTION_NAMES_UNTIL.values()):
        return None
    words = list(itertools.takewhile(lambda token: token.start < failed_at + 200, tokens(statement.text)))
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
    if failure.is_over_limit or failure.is_newer or statement.built_at or _may_be_a_placeholder(failure):
        return None
    lines_before = failure.at.line - statement.line
    newlines = list(itertools.islice(re.finditer("\n", statement.text), lines_before))
    newline = newlines[-1] if len(newlines) == lines_before > 0 else None
    found = newline and re.compile(_STARTS_A_STATEMENT).match(statement.text, newline.start())
    if not found:
        return None
    start = found.start(1)
    is_token = next((token.start for token in tokens(statement.text) if token.start >= start), None) == start
    return start if is_token else None
