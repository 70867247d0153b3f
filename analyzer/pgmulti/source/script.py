"""Reads a script as psql would, without running anything: variables, includes, conditions, inline data."""

import contextlib
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import TextIO

from pgmulti.source import events as e
from pgmulti.source.directives import Directives
from pgmulti.source.errors import InputError
from pgmulti.source.events import Connect, Event, Unfollowable, Unreadable
from pgmulti.source.layouts.markers import Sections
from pgmulti.source.psql.client import INCLUDES, Client, Command, database_name
from pgmulti.source.psql.conditions import Conditions, parse_boolean
from pgmulti.source.psql.copy_statements import reads_inline_data, server_side_copy
from pgmulti.source.psql.dumps import DumpProgress
from pgmulti.source.psql.live import Live, MetaCommand
from pgmulti.source.psql.plain_statements import plain_statements, skip_plain_comments
from pgmulti.source.psql.query_buffer import QueryBuffer
from pgmulti.source.psql.splitter import Piece, Splitter
from pgmulti.source.reading import limits
from pgmulti.source.reading.encodings import (
    codec_for,
    first_fault,
    first_fault_outside_line_comments,
    looks_binary,
    without_faults,
)
from pgmulti.source.reading.files import Source, open_text
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Location

_SENDS_QUERY = ("g", "gx", "gset", "gexec", "watch", "crosstabview")
_CONDITIONS = ("if", "elif", "else", "endif")
_PIPELINE = ("startpipeline", "syncpipeline", "endpipeline")
_USES_ARGUMENTS = (*INCLUDES, "copy", "set", "c", "connect", "cd", "bind", "bind_named")
# With anything but a space after its name, as in `\gexec;`, psql does not know one of these.
_FOLLOWED = (*_SENDS_QUERY, *_CONDITIONS, *_PIPELINE, *_USES_ARGUMENTS, "sendpipeline", "parse", "q", "quit", "r")
_SWITCHES = ("AUTOCOMMIT", "ON_ERROR_ROLLBACK", "ON_ERROR_STOP")
# The first psql that sends the `--` comments inside a statement to the server.
_SENDS_LINE_COMMENTS = 15
_SAVE_AS_UTF8 = "save the file as UTF-8, or name its encoding with SET client_encoding"
_FETCH_AGAIN = "make or copy the file again"


def read_script(
    source: Source, variables: Mapping[str, str], live: Live | None = None, directives: Directives | None = None
) -> Iterator[Event]:
    for name in _SWITCHES:
        if name in variables:
            if (event := _switch(name, variables[name], _start_of(source.path))) is None:
                raise InputError(f"the variable {name} takes on or off, as in psql")
            yield event
    yield from _read(source, Client(variables, live, directives), in_doubt=False)


def _read(source: Source, client: Client, in_doubt: bool) -> Iterator[Event]:
    with open_text(source) as stream:
        client.open_files.append(os.path.realpath(source.path))
        yield from _Script(source.path, stream, client, in_doubt).events()
        client.open_files.pop()


class _Script:
    def __init__(self, path: str, stream: TextIO, client: Client, in_doubt: bool) -> None:
        self._path = path
        self._client = client
        self._splitter = Splitter(stream)
        self._sections = Sections(self._splitter, client.variables)
        self._conditions = Conditions(in_doubt)
        self._buffer = QueryBuffer(client, self._splitter)
        self._dump = DumpProgress(path)
        self._pieces_without_sql = 0
        self._splitter.window.before_reading = limits.BEFORE_READING.get()

    def events(self) -> Iterator[Event]:
        with contextlib.closing(self._splitter.window) as window:
            self._buffer.follow_client()
            try:
                yield from self._pieces()
                yield from self._end()
            except (OSError, EOFError, UnicodeError, zlib.error) as error:
                advice = _SAVE_AS_UTF8 if isinstance(error, UnicodeError) else _FETCH_AGAIN
                message = f"the file cannot be read past here: {error}"
                yield from _missing(Unreadable(message, _start_of(self._path, window.line), advice))
            except limits.LimitExceeded as error:
                yield from _refusal(error, _start_of(self._path, window.line), "the rest of the file is not read")
        yield from self._sections.close()
        yield from self._conditions.close()

    def _end(self) -> Iterator[Event]:
        buffer = self._buffer
        unended = buffer.unended if self._splitter.in_dump else None
        if not buffer.is_empty:
            yield from buffer.send()
        if buffer.last and self._splitter.data_cut_short:
            message = "the data of this COPY has no \\. line at its end, so the file seems to be cut short"
            advice = f"end the data with a \\. line, or {_FETCH_AGAIN}"
            yield from _missing(Unreadable(message, buffer.last.location(), advice))
        elif unended:
            yield from _missing(Unreadable("the dump is cut short in this statement", unended.location(), _FETCH_AGAIN))
        elif not self._conditions.has_quit and (line := self._dump.missing_end(buffer.last)):
            window = self._splitter.window
            at = _start_of(self._path, max(window.line - (window.position == window.line_start), 1))
            message = f'the dump lacks its closing line "{line}", so it seems to be cut short'
            advice = f"{_FETCH_AGAIN}; if it is whole, end it with that line"
            # No error, since the file may only have been edited by hand.
            yield Unfollowable(message, at, advice=advice)

    def _pieces(self) -> Iterator[Event]:
        pieces, window = iter(self._splitter), self._splitter.window
        while True:
            if self._is_idle():
                if statements := plain_statements(window, self._path):
                    self._buffer.note_sent(statements[-1])
                    self._restart_limits()
                    yield from statements
                skip_plain_comments(window)
            if (piece := next(pieces, None)) is None:
                return
            self._count(piece)
            statement = Statement(self._path, piece.line, without_faults(piece.before), piece.text, hidden=piece.hidden)
            if first_fault(piece.text) is not None:
                if self._buffer.last is None and looks_binary(window.text):
                    advice = "pass the SQL as text, plain or gzipped"
                    cause = Unreadable("this is binary data, not SQL", _start_of(self._path), advice)
                    yield from _missing(cause, "the file's SQL")
                    return
                statement = statement._replace(text=without_faults(piece.text))
                yield from self._encoding_error(piece, statement)
            if piece.kind == "comment":
                yield from self._comment(statement, piece)
            elif self._sections.skipping:
                if reads_inline_data(piece.text):
                    self._splitter.skip_copy_data()
            elif piece.kind == "meta":
                yield from self._meta_command(statement)
                if self._conditions.has_quit:
                    return
            elif not self._conditions.skipping:
                self._buffer.add(statement)
                if piece.complete:
                    yield from self._buffer.send()

    def _is_idle(self) -> bool:
        """Whether a plain statement would just be sent."""
        is_skipping = self._sections.skipping or self._conditions.skipping
        is_pending = not self._buffer.is_ordinary or self._client.directives.is_waiting
        return self._splitter.is_ordinary and not (is_skipping or is_pending or self._sections.is_liquibase)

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
            raise limits.LimitExceeded(f"no statement ends within the limit of {limit}", "remove those that do nothing")

    def _encoding_error(self, piece: Piece, statement: Statement) -> Iterator[Unreadable]:
        """Only what reaches the server has to be valid. A NUL byte also makes psql lose the rest of its line."""
        fault, since = first_fault(piece.text), 0
        if "\0" not in piece.text:
            if self._sections.skipping or self._conditions.skipping:
                return
            if piece.kind == "meta":
                if self._client.command(statement.text).name.lower() not in _USES_ARGUMENTS:
                    return
            elif piece.text.startswith("--") and self._buffer.is_empty:
                return
            elif (outside := first_fault_outside_line_comments(piece.text)) is None:
                since = _SENDS_LINE_COMMENTS
            else:
                fault = outside
        assert fault is not None
        message = "a NUL byte, or text that is not valid in the file's encoding"
        yield Unreadable(message, statement.location(fault, fault + 1), _SAVE_AS_UTF8, since)

    def _comment(self, comment: Statement, piece: Piece) -> Iterator[Event]:
        if not (piece.hidden or piece.before.strip("\ufeff \t")):
            self._dump.comment(comment, follows_sql=self._buffer.last is not None)
            self._splitter.in_dump = self._dump.is_open
        if self._sections.is_marker(piece):
            self._dump.has_tool_markers = True
            yield from self._buffer.send()
            yield from self._sections.enter(comment)
        elif not (self._sections.skipping or self._conditions.skipping):
            self._client.directives.comment(comment)
            self._buffer.has_block_comment |= piece.text.startswith("/*")

    def _meta_command(self, line: Statement) -> Iterator[Event]:
        command = self._client.command(line.text)
        if command.name in _CONDITIONS:
            text = " ".join(command.arguments)
            # psql takes what is no Boolean as false, but a template may yet become one.
            condition = parse_boolean(text) is True if command.known and "{" not in text else None
            steps = list(self._conditions.step(command.name, condition, command.misses, line.location()))
            self._buffer.varies |= bool(steps and self._buffer.has_sql)
            yield from steps
        elif not self._conditions.skipping:
            yield from self._run(command, line)
            self._buffer.follow_client()

    def _run(self, command: Command, line: Statement) -> Iterator[Event]:
        client, buffer, arguments = self._client, self._buffer, command.arguments
        if command.name.lower() in ("copy", *INCLUDES, "!"):
            client.directives.statement(line)
        if client.live:
            client.live.on_command(MetaCommand(command.name, arguments, line, client.folder))
        buffer.fill_variables()
        match command.name:
            case name if name.lower() == "copy":
                buffer.last = copy = server_side_copy(line, client.variables)
                yield buffer.with_data(copy) if reads_inline_data(line.text) else copy
            case name if name in (*_SENDS_QUERY, "sendpipeline"):
                yield from self._send(command, line)
            case ";":
                buffer.end_statement()
            case "parse" if arguments:
                yield from buffer.parse(arguments[0])
            case "close_prepared" if arguments:
                yield from buffer.close_prepared(arguments[0], line)
            case "bind" | "bind_named":
                client.binding = (command, line) if arguments or command.name == "bind" else None
            case name if name in _PIPELINE:
                yield from self._pipeline(name)
            case "r" | "reset":
                buffer.reset()
            case "gdesc":
                buffer.take(or_previous=True)
                client.binding = None
            case "q" | "quit":
                self._conditions.quit(line.location())
            case name if name in INCLUDES:
                yield from self._include(command, line.location())
            case "c" | "connect":
                client.reconnect()
                yield Connect(database_name(arguments))
            case "cd" if arguments:
                client.folder = os.path.join(client.folder, arguments[0])
            case "encoding" if arguments:
                client.codec = codec_for(arguments[0])
            case "set" | "unset" | "getenv" | "prompt" if arguments:
                yield from self._assign(command, line.location())
            case "restrict" | "unrestrict":
                self._dump.restrict(command.name == "restrict", follows_sql=buffer.last is not None)
            case "!" if re.search(r"\b(?:psql|pg_restore)\b", line.text):
                yield Unfollowable("a shell command runs another script", line.location())
            case name if (word := re.split(r"\W", name)[0]) != name and word in _FOLLOWED:
                message = f"\\{name} is no psql command, so psql does not run it"
                yield Unreadable(message, line.location(), f"put a space or the end of the line after \\{word}")
            case name if not (name[:1].isalpha() or name in ("!", "?", ".", "\\")):
                message = f"\\{name} is no psql command, so the rest of the line is lost"
                yield Unreadable(message, line.location(), "remove the backslash, or put the text in quotes")

    def _send(self, command: Command, line: Statement) -> Iterator[Event]:
        client = self._client
        if command.name == "sendpipeline" and not (client.in_pipeline and client.binding):
            message, advice = "outside a pipeline, or without \\bind", "end the statement with a semicolon"
        elif command.name != "sendpipeline" and client.in_pipeline:
            message, advice = "in a pipeline", "use \\sendpipeline or a semicolon"
        else:
            yield from self._buffer.send(or_previous=True, executes_result=command.name == "gexec")
            if command.name == "gset" and self._buffer.last:
                client.store_results(self._buffer.last.text, "".join(command.arguments))
            return
        client.binding = None
        yield Unreadable(f"psql refuses \\{command.name} {message}", line.location(), advice)

    def _pipeline(self, name: str) -> Iterator[Event]:
        """A pipeline's statements up to each sync share a transaction."""
        client = self._client
        self._buffer.take(or_previous=False)
        client.binding = None
        if client.in_pipeline == (name == "startpipeline"):
            return
        if client.in_pipeline:
            yield e.GroupEnd()
        client.in_pipeline = name != "endpipeline"
        if client.in_pipeline:
            yield e.GroupStart(is_pipeline=True)

    def _assign(self, command: Command, at: Location) -> Iterator[Event]:
        name, value = command.arguments[-1 if command.name == "prompt" else 0], "".join(command.arguments[1:])
        is_known = command.known and command.name in ("set", "unset")
        if name in _SWITCHES:
            value = "off" if command.name == "unset" else value or "on"
            if name == "AUTOCOMMIT" and (self._conditions.in_doubt or not is_known):
                yield e.Autocommit(None, at)
            elif (event := _switch(name, value if is_known else "on", at)) is not None:
                yield event
            else:
                advice = "give on or off, with no semicolon after it"
                yield Unreadable(f"psql refuses this value, and leaves {name} as it was", at, advice)
                return
        if self._conditions.in_doubt or not is_known:
            self._client.assign(name, None)
        elif command.name == "set" or name in _SWITCHES:
            self._client.assign(name, value)
        else:
            self._client.unset(name)

    def _include(self, command: Command, at: Location) -> Iterator[Event]:
        client, name = self._client, "".join(command.arguments[:1])
        path = client.find_file(name, self._path, relative=command.name in ("ir", "include_relative"))
        if not command.known:
            yield Unfollowable(f"the name of the included file {name} is not known", at)
        elif os.path.realpath(path) in client.open_files:
            yield Unreadable(f"{path} includes itself, so it is not read again", at, "remove this include")
        elif not client.may_include(at):
            limit = f"{limits.MOST_RUNS_OF_ONE_INCLUDE:,} times for one, or {limits.MOST_REPEATED_INCLUDES:,} for all"
            message = f"include commands run again more than the limit of {limit}"
            error = limits.LimitExceeded(message, "look for files that each include the next more than once")
            yield from _refusal(error, client.refused_include or at, "no more are followed")
        else:
            try:
                if not os.path.isfile(path):
                    raise InputError(f"{path}: no such file")
                if len(client.open_files) > limits.DEEPEST_INCLUDE:
                    raise InputError(f"{path}: includes are nested more than {limits.DEEPEST_INCLUDE} deep")
                yield from _read(Source(path), client, self._conditions.in_doubt)
            except InputError as error:
                advice = "check that file and its path: \\ir starts at this script, and \\i at the working directory"
                yield from _missing(Unreadable(f"cannot include {error}", at, advice), f"the included file {name}")


def _start_of(path: str, line: int = 1) -> Location:
    return Statement(path, line, "", "").location()


def _switch(name: str, value: str, at: Location) -> e.TransactionEvent | None:
    """The event for one of psql's own variables. None for a value that psql refuses."""
    is_interactive = name == "ON_ERROR_ROLLBACK" and value.lower() == "interactive"
    # A script is never interactive.
    if (is_on := False if is_interactive else parse_boolean(value or "on")) is None:
        return None
    if name == "AUTOCOMMIT":
        return e.Autocommit(is_on, at)
    return e.OnErrorStop(is_on) if name == "ON_ERROR_STOP" else e.OnErrorRollback(is_on)


def _refusal(error: limits.LimitExceeded, at: Location, consequence: str) -> Iterator[Event]:
    yield Unreadable(f"{error}, so {consequence}", at, error.advice)
    yield Unfollowable(str(error), at, advice=error.advice)


def _missing(cause: Unreadable, what: str = "the rest of the file") -> Iterator[Event]:
    yield cause
    yield Unfollowable(f"{what} is missing", cause.at)
