"""Reads a script as psql would, without running anything: variables, includes, conditions, inline data."""

import contextlib
import functools
import itertools
import re
import zlib
from collections.abc import Iterator, Mapping

from pgmulti.source.directives import Directives
from pgmulti.source.errors import InputError
from pgmulti.source.events import Event, ToolTransaction, Unfollowable, Unreadable, limit_events, missing_sql_events
from pgmulti.source.layouts.liquibase import is_changelog
from pgmulti.source.layouts.markers import File, Markers, leaving_transaction, tool_marked_in
from pgmulti.source.layouts.sections import Sections
from pgmulti.source.layouts.tools import PSQL, Tool
from pgmulti.source.psql.client import Client
from pgmulti.source.psql.conditions import Conditions
from pgmulti.source.psql.copy_statements import reads_inline_data
from pgmulti.source.psql.dumps import DumpProgress
from pgmulti.source.psql.live import Live
from pgmulti.source.psql.meta_commands import SWITCHES, USES_ARGUMENTS, MetaCommands, switch_event
from pgmulti.source.psql.plain_statements import plain_statements, skip_plain_comments
from pgmulti.source.psql.query_buffer import QueryBuffer
from pgmulti.source.psql.splitter import ANYWHERE, Piece, Splitter
from pgmulti.source.reading import limits
from pgmulti.source.reading.encodings import (
    first_invalid,
    first_invalid_outside_line_comments,
    looks_binary,
    without_invalid,
)
from pgmulti.source.reading.files import Source, open_text
from pgmulti.source.reading.kept_files import real_path
from pgmulti.source.statement import Statement, start_of

# The first psql that sends the `--` comments inside a statement to the server.
_SENDS_LINE_COMMENTS = 15
_EF_CORE = ("__EFMigrationsHistory", '"ProductVersion"', "$EF$")
_SAVE_AS_UTF8 = "save the file as UTF-8, or name its encoding with SET client_encoding"
_COPY_AGAIN = "make or copy the file again"


def read_script(
    source: Source,
    variables: Mapping[str, str],
    live: Live | None = None,
    directives: Directives | None = None,
    tool: Tool = PSQL,
    default_schema: str = "public",
) -> Iterator[Event]:
    """Without a `tool`, the file's own markers may tell one."""
    if is_changelog(source):
        from pgmulti.source.layouts.liquibase.changesets import read_changelog

        client = Client(variables, live, directives)
        yield from read_changelog(
            source,
            variables,
            client.directives,
            functools.partial(_read, client=client, in_doubt=False),
            default_schema,
        )
        return
    for name in SWITCHES:
        if name in variables:
            if (event := switch_event(name, variables[name], start_of(source.path))) is None:
                raise InputError(f"the variable {name} takes on or off, as in psql")
            yield event
    client = Client(variables, live, directives)
    client.tool, client.default_schema, client.first_file = tool, default_schema, source.path
    yield from _read(source, client, in_doubt=False)


def _read(source: Source, client: Client, in_doubt: bool, line: int = 1) -> Iterator[Event]:
    with open_text(source) as stream:
        splitter = Splitter(stream)
        splitter.window.line = line
        client.open_files.append(real_path(source.path))
        yield from _Script(source.path, splitter, client, in_doubt).events()
        client.open_files.pop()


class _Script:
    """Reads one file, and passes each statement, comment and meta-command to the part that handles it."""

    def __init__(self, path: str, splitter: Splitter, client: Client, in_doubt: bool) -> None:
        self._path = path
        self._client = client
        self._splitter = splitter
        self._sections: Sections = Sections()
        self._conditions = Conditions(in_doubt)
        self._buffer = QueryBuffer(client, splitter)
        self._dump = DumpProgress(path)
        self._meta_commands = MetaCommands(client, self._buffer, self._conditions, self._dump, _read)
        self._pieces_without_sql = 0
        self._splitter.window.before_reading = limits.BEFORE_READING.get()

    def events(self) -> Iterator[Event]:
        with contextlib.closing(self._splitter.window) as window:
            self._buffer.follow_client()
            try:
                yield from self._as_its_tool_runs_it()
            except (OSError, EOFError, UnicodeError, zlib.error) as error:
                advice = _SAVE_AS_UTF8 if isinstance(error, UnicodeError) else _COPY_AGAIN
                message = f"the file cannot be read past here: {error}"
                yield from missing_sql_events(Unreadable(message, start_of(self._path, window.line), advice))
            except limits.LimitExceeded as error:
                yield from limit_events(error, start_of(self._path, window.line), "the rest of the file is not read")
            finally:
                # The sections refer back to the buffer, and that cycle would keep the file's text in memory.
                self._buffer.tools_edits = None
        yield from self._sections.close()
        yield from self._conditions.close()

    def _as_its_tool_runs_it(self) -> Iterator[Event]:
        client, window = self._client, self._splitter.window
        window.read_more()
        head, is_included = window.text, len(client.open_files) > 1 or self._path != client.first_file
        if client.tool is PSQL and not is_included:
            client.tool = tool_marked_in(head)
            if client.tool.is_transaction:
                yield ToolTransaction(True)
        reader = Markers
        if client.tool.template:
            from pgmulti.source.layouts.templates import READERS

            reader = READERS.get(client.tool.template, Markers)
        file = File(self._path, self._splitter, client, self._conditions, self._meta_commands.include_file)
        self._sections = reader(file)
        self._buffer.tools_edits = self._sections.edits
        yield from self._sections.start(head)
        events: Iterator[Event] = itertools.chain(self._pieces(), self._end())
        if not is_included and any(sign in head for sign in _EF_CORE):
            from pgmulti.source.layouts.ef_core import as_migrations

            events = as_migrations(events, self._path)
        yield from leaving_transaction(events) if client.tool.is_transaction else events

    def _end(self) -> Iterator[Event]:
        buffer = self._buffer
        unended = buffer.unended if self._splitter.in_dump else None
        if not buffer.is_empty:
            yield from buffer.send()
        if buffer.last and self._splitter.data_cut_short:
            message = "the data of this COPY has no \\. line at its end, so the file seems to be cut short"
            advice = f"end the data with a \\. line, or {_COPY_AGAIN}"
            yield from missing_sql_events(Unreadable(message, buffer.last.location(), advice))
        elif unended:
            yield from missing_sql_events(
                Unreadable("the dump is cut short in this statement", unended.location(), _COPY_AGAIN)
            )
        elif not self._conditions.has_quit and (line := self._dump.missing_end(buffer.last)):
            window = self._splitter.window
            at = start_of(self._path, max(window.line - (window.position == window.line_start), 1))
            message = f'the dump lacks its closing line "{line}", so it seems to be cut short'
            advice = f"{_COPY_AGAIN}; if it is whole, end it with that line"
            # No error, since the file may only have been edited by hand.
            yield Unfollowable(message, at, advice=advice)

    def _pieces(self) -> Iterator[Event]:
        pieces, window = iter(self._splitter), self._splitter.window
        while True:
            if self._takes_plain_statements():
                if statements := plain_statements(window, self._path):
                    self._buffer.note_sent(statements[-1])
                    self._restart_limits()
                    yield from statements
                skip_plain_comments(window)
            if (piece := next(pieces, None)) is None:
                return
            self._count(piece)
            statement = Statement(
                self._path, piece.line, without_invalid(piece.before), piece.text, hidden=piece.hidden
            )
            if first_invalid(piece.text) is not None:
                if self._buffer.last is None and looks_binary(window.text):
                    advice = "pass the SQL as text, plain or gzipped"
                    cause = Unreadable("this is binary data, not SQL", start_of(self._path), advice)
                    yield from missing_sql_events(cause, "the file's SQL")
                    return
                statement = statement._replace(text=without_invalid(piece.text))
                yield from self._encoding_error(piece, statement)
            if piece.kind == "comment":
                yield from self._comment(statement, piece)
            elif self._sections.skipping:
                if reads_inline_data(piece.text):
                    self._splitter.skip_copy_data()
            elif piece.kind == "meta":
                yield from self._meta_commands.run(statement)
                if self._conditions.has_quit:
                    return
            elif not self._conditions.skipping:
                self._buffer.add(statement)
                if piece.complete:
                    yield from self._buffer.send()

    def _takes_plain_statements(self) -> bool:
        """Whether a plain statement would be sent as it is, so that `plain_statements` may take it."""
        is_skipping = self._sections.skipping or self._conditions.skipping
        is_pending = not self._buffer.is_ordinary or self._client.directives.is_waiting
        return self._splitter.is_ordinary and not (is_skipping or is_pending or self._sections.is_waiting)

    def _restart_limits(self) -> None:
        self._pieces_without_sql = 0
        self._splitter.window.restart_limits()

    def _count(self, piece: Piece) -> None:
        if piece.complete or piece.text[:5].lower() == "\\copy":
            self._restart_limits()
            return
        self._pieces_without_sql += 1
        if self._pieces_without_sql > limits.MOST_PIECES_WITHOUT_SQL:
            limit = f"{limits.MOST_PIECES_WITHOUT_SQL:,} comments and meta-commands"
            raise limits.LimitExceeded(
                f"no statement ends within the limit of {limit}",
                "remove the comments and meta-commands that do nothing",
            )

    def _encoding_error(self, piece: Piece, statement: Statement) -> Iterator[Unreadable]:
        """Report invalid text that reaches the server. A NUL byte always counts: psql loses the rest of its line."""
        fault, since = first_invalid(piece.text), 0
        if "\0" not in piece.text:
            if self._sections.skipping or self._conditions.skipping:
                return
            if piece.kind == "meta":
                if self._client.command(statement.text).name.lower() not in USES_ARGUMENTS:
                    return
            elif piece.text.startswith("--") and self._buffer.is_empty:
                return
            elif (outside := first_invalid_outside_line_comments(piece.text)) is None:
                since = _SENDS_LINE_COMMENTS
            else:
                fault = outside
        assert fault is not None
        message = "this is a NUL byte, or text that is not valid in the file's encoding"
        yield Unreadable(message, statement.location(fault, fault + 1), _SAVE_AS_UTF8, since)

    def _comment(self, comment: Statement, piece: Piece) -> Iterator[Event]:
        starts_line = not (piece.hidden or piece.before.strip("\ufeff \t"))
        if starts_line:
            self._dump.comment(comment, follows_sql=self._buffer.last is not None)
            self._splitter.in_dump = self._dump.is_open
        is_command = not piece.text.startswith(("--", "/*"))
        if is_command or (
            (starts_line or piece.text.startswith(ANYWHERE)) and re.match(self._splitter.marker, piece.text)
        ):
            self._dump.has_tool_markers = True
            yield from self._buffer.send()
            yield from self._sections.enter(comment)
        elif not (self._sections.skipping or self._conditions.skipping):
            self._client.directives.comment(comment)
            self._buffer.has_block_comment |= piece.text.startswith("/*")
