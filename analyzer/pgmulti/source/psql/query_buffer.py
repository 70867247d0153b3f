"""psql's query buffer: the SQL that has been read, and what the server gets when it is sent."""

import re
from collections.abc import Callable, Iterator

from pgmulti.source.events import Event, Generated, GroupEnd, GroupStart, Unfollowable, Unreadable
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import fill, quote_literal, quote_name
from pgmulti.source.psql.client import Client, Command
from pgmulti.source.psql.copy_statements import reads_inline_data
from pgmulti.source.psql.splitter import Splitter
from pgmulti.source.statement import Edit, Statement

# What SQL's PREPARE takes. `\parse` takes any statement, and the two share one set of names.
_PREPARABLE = r"(?i)(?:select|insert|update|delete|merge|values|with|table)\b|\("
# The rows of these tables describe the schema: see `Traces.registry`.
_COPY_OF_SCHEMA_ROWS = ("COPY _timescaledb_catalog.hypertable ",)
_USES_PREPARED = r"(?i)(?:execute|deallocate|discard)\b"


class QueryBuffer:
    """The SQL that psql has read but not yet sent. `unended` is the current statement, `last` the previous one.

    With `varies`, part of the text stands under an unknown `\\if` condition.
    """

    def __init__(self, client: Client, splitter: Splitter) -> None:
        # What the file's migration tool changes in a statement.
        self.tools_edits: Callable[[Statement], list[Edit]] | None = None
        self.unended: Statement | None = None
        self.last: Statement | None = None
        self.varies = False
        self.has_block_comment = False
        self._client = client
        self._splitter = splitter
        self._ended: list[Statement] = []
        self._previous: list[Statement] = []
        self._filled_length = 0

    @property
    def has_sql(self) -> bool:
        return bool(self.unended or self._ended)

    @property
    def is_empty(self) -> bool:
        return not (self.has_sql or self.has_block_comment)

    @property
    def is_ordinary(self) -> bool:
        """Whether the next statement would be sent alone, and as it is."""
        return self.is_empty and not (self.varies or self._client.binding or self._client.parsed)

    def note_sent(self, statement: Statement) -> None:
        self.last, self._previous = statement, [statement]

    def add(self, part: Statement) -> None:
        if self.unended or part.text != ";":
            self.unended = self.unended.joined(part) if self.unended else part

    def fill_variables(self) -> None:
        """Fill in the variables read so far, as psql does at once, so that a later `\\set` does not change them."""
        if statement := self.unended:
            edits = list(fill(statement.text, self._client.variables))
            tools = self.tools_edits(statement) if self.tools_edits else []
            if tools:
                edits = [*tools, *(e for e in edits if all(e.end <= own.start or own.end <= e.start for own in tools))]
            edits = [edit for edit in edits if edit.start >= self._filled_length]
            self.unended = statement.edited(edits) if edits else statement
            self._filled_length = len(statement.text)

    def end_statement(self) -> None:
        """End the current statement without sending it, as `\\;` does."""
        self.fill_variables()
        statement, self.unended, self._filled_length = self.unended, None, 0
        if statement is None:
            return
        self._client.directives.statement(statement)
        if self._client.backslash_quotes:
            strings = (token for token in tokens(statement.text) if token.text[0] == "'" and "\\" in token.text)
            statement = statement.edited(Edit(token.start, token.start, " E") for token in strings)
        self._ended.append(statement)

    def reset(self) -> None:
        self.unended, self._ended, self._filled_length = None, [], 0
        self.has_block_comment = self.varies = False

    def take(self, or_previous: bool) -> list[Statement]:
        """Empty the buffer. A meta-command that finds it empty takes the previous query again."""
        self.end_statement()
        query = self._ended or (self._previous if or_previous else [])
        self._previous = query or self._previous
        self.reset()
        return query

    def send(self, or_previous: bool = False, executes_result: bool = False) -> Iterator[Event]:
        client, varies = self._client, self.varies
        query = self.take(or_previous)
        binding, client.binding = client.binding, None
        if binding and binding[0].name == "bind_named":
            query = [self._execution(*binding)]
        elif len(query) > 1 and (binding or client.in_pipeline):
            yield _several_statements(query)
            return
        elif binding:
            query = [_with_parameters(each, binding[0], binding[0].arguments) for each in query]
        if len(query) > 1:
            yield GroupStart(is_pipeline=False)
        for statement in query:
            yield from self._send_one(statement, executes_result and statement is query[-1], varies)
        if len(query) > 1:
            yield GroupEnd()

    def parse(self, name: str) -> Iterator[Event]:
        """`\\parse` prepares the query and does not run it."""
        client, query = self._client, self.take(or_previous=True)
        client.binding = None
        if len(query) > 1:
            yield _several_statements(query)
        elif query and name and re.match(_PREPARABLE, query[0].sql):
            client.prepared_names.add(name)
            yield query[0].edited([Edit(0, 0, f"PREPARE {quote_name(name)} AS ")])
        elif query and not (name and name in client.parsed):
            client.parsed[name] = query[0]

    def close_prepared(self, name: str, line: Statement) -> Iterator[Event]:
        client = self._client
        self.take(or_previous=False)
        client.binding = None
        client.parsed.pop(name, None)
        if name in client.prepared_names:
            client.prepared_names.remove(name)
            yield _in_place_of(line, f"DEALLOCATE {quote_name(name)}")

    def with_data(self, copy: Statement) -> Statement:
        if self._client.live:
            self._client.live.data = self._splitter.peek_copy_data()
        if copy.text.startswith(_COPY_OF_SCHEMA_ROWS):
            copy = copy._replace(data=self._splitter.peek_copy_data())
        return copy._replace(data_rows=self._splitter.skip_copy_data())

    def follow_client(self) -> None:
        self._splitter.backslash_quotes = self._client.backslash_quotes
        self._splitter.sends_empty_query = self._client.binding is not None
        self._splitter.window.use_codec(self._client.codec)

    def _send_one(self, statement: Statement, executes_result: bool, varies: bool) -> Iterator[Event]:
        if self._client.parsed and re.match(_USES_PREPARED, statement.sql):
            if (meant := self._resolve_prepared(statement)) is None:
                return
            statement = meant
        self.last, sql, edits = statement, statement.sql, statement.edits
        # An INSERT that is sent as a COPY has no data in the file.
        if sql[:1] in "cC" and statement.text[0] not in "iI" and reads_inline_data(sql):
            statement = self.with_data(statement)
        elif sql[:3].lower() in ("set", "res", "dis"):
            self._client.follow_setting(sql)
            self.follow_client()
        yield Generated(statement) if executes_result else statement
        if edits and edits[0].placeholder and edits[0].start == 0:
            yield Unfollowable(f"the placeholder {edits[0].placeholder} stands for a statement", statement.location())
        elif any(map(_holds_meta_command, edits)):
            yield Unfollowable("the value of a psql variable contains a backslash command", statement.location())
        elif varies:
            yield Unfollowable("the text of the statement depends on an \\if condition", statement.location(), sql)

    def _resolve_prepared(self, statement: Statement) -> Statement | None:
        """What to send for SQL that may name a statement of `Client.parsed`."""
        parsed = self._client.parsed
        verb, *names = [token.name for token in tokens(statement.sql) if token.text != ";"]
        if verb == "execute":
            return parsed.get("".join(names[:1]), statement)
        if names[-1:] == ["all"]:
            parsed.clear()
        elif verb == "deallocate" and names and names[-1] in parsed:
            del parsed[names[-1]]
            return None
        return statement

    def _execution(self, command: Command, line: Statement) -> Statement:
        name, *values = command.arguments
        if statement := self._client.parsed.get(name):
            return _with_parameters(statement, command, values)
        literals = [quote_literal(value) if command.known else f"${n}" for n, value in enumerate(values, 1)]
        return _in_place_of(line, f"EXECUTE {quote_name(name)}" + (f"({', '.join(literals)})" if values else ""))


def _with_parameters(statement: Statement, command: Command, values: list[str]) -> Statement:
    """The statement with quoted literals for $1, $2..., which take their types from the context as parameters do."""
    edits = []
    for token in tokens(statement.text) if command.known and values else ():
        found = token.text == "$" and re.compile(r"\$(\d{1,5})").match(statement.text, token.start)
        if found and 0 < int(found[1]) <= len(values):
            edits.append(Edit(*found.span(), quote_literal(values[int(found[1]) - 1])))
    return statement.edited(edits)


def _in_place_of(line: Statement, sql: str) -> Statement:
    return line.edited([Edit(0, len(line.text), sql)])


def _several_statements(query: list[Statement]) -> Unreadable:
    message = "the server runs none of these statements: \\bind, \\parse and pipelines take one at a time"
    return Unreadable(message, query[0].location(), "send them separately, without \\;")


def _holds_meta_command(edit: Edit) -> bool:
    return "\\" in edit.replacement and any(token.text == "\\" for token in tokens(edit.replacement))
