"""Finds, in a script's text, what would act outside the scratch database. server_checks.py stops the rest."""

import re
from collections.abc import Iterable, Iterator, Mapping

from pgmulti.server.verify.routine_bodies import BEFORE_A_STATEMENT, body_at, string_value
from pgmulti.source.errors import InputError
from pgmulti.source.events import Generated, Guarded
from pgmulti.source.lexer import Token, tokens
from pgmulti.source.psql.copy_statements import copy_endpoint
from pgmulti.source.psql.live import Live, MetaCommand
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Location

_SHARED = r"(?:role|user(?! mapping (?:for|if)\b)|group|database|tablespace|subscription)"
_SHARED_CATALOG = (
    r"pg_(?:auth\w+|database|db_role_setting|tablespace|subscription|parameter_acl|replication_origin|sh\w+)"
)
OUTSIDE_STATEMENTS = (
    rf"(?:(?:create|alter|drop) {_SHARED}|alter system|(?:drop|reassign) owned|(?:create|alter) server"
    rf"|(?:comment|security label(?: for \S+)?) on {_SHARED}|(?:commit|rollback) prepared"
    r"|(?:update|delete from|(?:insert|merge) into|truncate(?: table)?) (?:only )?"
    rf"(?:pg_catalog \. )?{_SHARED_CATALOG})\b"
)
OUTSIDE_FUNCTIONS = (
    r"dblink(?:_exec|_connect(?:_u)?|_open)?|lo_(?:import|export)|pg_file_(?:write|rename|unlink)"
    r"|pg_(?:terminate|cancel)_backend|pg_reload_conf|pg_promote|pg_(?:start|stop)_backup|pg_backup_(?:start|stop)"
    r"|pg_(?:create|copy|drop)_\w*replication_slot|pg_replication_(?:slot_advance|origin_(?:create|drop|advance))"
    r"|pg_logical_slot_get_\w+|pg_stat_reset_(?:shared|slru|replication_slot|subscription_stats)"
    r"|pg_stat_statements_reset|pg_rotate_logfile|pg_logfile_rotate|pg_replication_origin_(?:session|xact)_setup"
    r"|pg_create_restore_point|autoprewarm_\w+"
)
_HOLDS_CODE = re.compile(r"do\b|create (?:or replace )?(?:function|procedure)\b")
# The server-side checks can be added to the first two. The others hold no code of the script's own.
_KNOWN_LANGUAGES = ("sql", "plpgsql", "c", "internal")
_BEFORE_A_MESSAGE = ("raise", "debug", "log", "info", "notice", "warning", "exception")
_LONGEST_HEAD = 8


def refusal(at: Location, what: str, more: int = 0) -> InputError:
    others = f" (and {more} more)" if more else ""
    return InputError(
        f"{at.path}:{at.line}:{at.column}: {what} reaches outside the scratch database{others};"
        " --allow-outside runs it all the same"
    )


def command_outside_effect(command: MetaCommand) -> str | None:
    if command.name == "!":
        return "\\!"
    if command.name in ("c", "connect") and set(command.arguments) - {"-"}:
        return "\\connect"
    end = copy_endpoint(command.line.text)
    if end and (end.kind == "program" or (end.kind == "file" and not end.reads)):
        return f"\\copy {'from' if end.reads else 'to'} a {end.kind}"
    return None


def sql_outside_effect(sql: str, strings_are_code: bool = False) -> str | None:
    return next(_outside_effects(sql, strings_are_code), None)


def _head(found: list[Token], start: int) -> str:
    return " ".join("'" if token.kind == "string" else token.name for token in found[start : start + _LONGEST_HEAD])


def _outside_effects(sql: str, strings_are_code: bool) -> Iterator[str]:
    found = list(tokens(sql))
    previous = ";"
    for index, token in enumerate(found):
        if token.kind == "word" and previous in BEFORE_A_STATEMENT:
            head = _head(found, index)
            strings_are_code |= _HOLDS_CODE.match(head) is not None
            if body := body_at(found, index):
                if body.language not in _KNOWN_LANGUAGES:
                    yield f"code in {body.language} hides whether it"
                elif sql[body.start : body.end] != next(tokens(sql, body.start)).text:
                    # The body is continued over several literals, which are read one by one below.
                    yield from _outside_effects(body.code, True)
            # In a CASE expression, THEN may be followed by a column named like a statement.
            end = token.end
            if token.name in ("copy", "grant", "revoke"):
                end = next((each.start for each in found[index:] if each.text == ";"), len(sql))
            yield from _statement_effects(head, sql[token.start : end])
        elif token.text == "(" and re.fullmatch(OUTSIDE_FUNCTIONS, previous):
            yield f"{previous}()"
        elif token.kind == "string" and strings_are_code and previous not in _BEFORE_A_MESSAGE:
            yield from _outside_effects(string_value(token.text), True)
        previous = token.name


def _statement_effects(head: str, text: str) -> Iterator[str]:
    if found := re.match(OUTSIDE_STATEMENTS, head):
        yield found[0].upper()
    elif (end := copy_endpoint(text)) and end.kind != "stream":
        yield f"COPY {'FROM' if end.reads else 'TO'} {'PROGRAM' if end.kind == 'program' else 'a server file'}"
    elif head.startswith(("grant ", "revoke ")):
        words = " ".join(token.name for token in tokens(text) if token.kind == "word")
        if shared := re.search(r" on (database|tablespace|parameter) (?!to |from )", words + " "):
            yield f"a privilege on a {shared[1]}"
        elif not re.search(r" on\b", words) and re.search(r" (?:to|from)\b", words):
            yield "a change of role membership"


def refuse_outside(scripts: Iterable[Source], variables: Mapping[str, str]) -> None:
    """Reads every script, with its includes and each branch that may run."""
    found: list[tuple[Location, str]] = []

    def note(statement: Statement, what: str | None) -> None:
        if what:
            found.append((statement.location(), what))

    for source in scripts:
        for event in read_script(
            source, variables, Live(lambda command: note(command.line, command_outside_effect(command)))
        ):
            if isinstance(event, Generated):
                note(event.query, sql_outside_effect(event.query.sql, strings_are_code=True))
            elif isinstance(event, Guarded):
                note(event.query, sql_outside_effect(event.query.sql))
            elif isinstance(event, Statement):
                note(event, sql_outside_effect(event.sql))
    if found:
        raise refusal(*found[0], more=len(found) - 1)
