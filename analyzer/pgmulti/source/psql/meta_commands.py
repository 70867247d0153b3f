"""What psql's backslash commands do to the SQL that reaches the server."""

import os
import re
from collections.abc import Callable, Iterator

from pgmulti.source import events as e
from pgmulti.source.errors import InputError
from pgmulti.source.events import Connect, Event, Unfollowable, Unreadable, limit_events, missing_sql_events
from pgmulti.source.psql.client import INCLUDES, Client, Command, database_name
from pgmulti.source.psql.conditions import Conditions, parse_boolean
from pgmulti.source.psql.copy_statements import reads_inline_data, server_side_copy
from pgmulti.source.psql.dumps import DumpProgress
from pgmulti.source.psql.live import MetaCommand
from pgmulti.source.psql.query_buffer import QueryBuffer
from pgmulti.source.reading import limits
from pgmulti.source.reading.encodings import (
    codec_for,
)
from pgmulti.source.reading.files import Source, looked_at
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Location

_SENDS_QUERY = ("g", "gx", "gset", "gexec", "watch", "crosstabview")
_CONDITIONS = ("if", "elif", "else", "endif")
_PIPELINE = ("startpipeline", "syncpipeline", "endpipeline")
USES_ARGUMENTS = (*INCLUDES, "copy", "set", "c", "connect", "cd", "bind", "bind_named")
# The commands that we follow. psql does not recognize one with other text attached, as in `\gexec;`.
_FOLLOWED = (*_SENDS_QUERY, *_CONDITIONS, *_PIPELINE, *USES_ARGUMENTS, "sendpipeline", "parse", "q", "quit", "r")
SWITCHES = ("AUTOCOMMIT", "ON_ERROR_ROLLBACK", "ON_ERROR_STOP")


ReadFile = Callable[[Source, Client, bool], Iterator[Event]]


class MetaCommands:
    """Carries out the meta-commands of one file. `read_file` reads a file that it includes."""

    def __init__(
        self, client: Client, buffer: QueryBuffer, conditions: Conditions, dump: DumpProgress, read_file: ReadFile
    ) -> None:
        self._client = client
        self._buffer = buffer
        self._conditions = conditions
        self._dump = dump
        self._read_file = read_file

    def run(self, line: Statement) -> Iterator[Event]:
        command = self._client.command(line.text)
        if command.name in _CONDITIONS:
            text = " ".join(command.arguments)
            # psql takes what is no Boolean as false, but a template may yet become one.
            condition = parse_boolean(text) is True if command.known and "{" not in text else None
            steps = list(self._conditions.step(command.name, condition, command.tests_unset, line.location()))
            self._buffer.varies |= bool(steps and self._buffer.has_sql)
            yield from steps
        elif not self._conditions.skipping:
            yield from self._execute(command, line)
            self._buffer.follow_client()

    def _execute(self, command: Command, line: Statement) -> Iterator[Event]:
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
                message = f"\\{name} is not a psql command, so psql does not run it"
                yield Unreadable(message, line.location(), f"put a space or the end of the line after \\{word}")
            case name if not (name[:1].isalpha() or name in ("!", "?", ".", "\\")):
                message = f"\\{name} is not a psql command, so the rest of the line is lost"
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
        if name in SWITCHES:
            value = "off" if command.name == "unset" else value or "on"
            if name == "AUTOCOMMIT" and (self._conditions.in_doubt or not is_known):
                yield e.Autocommit(None, at)
            elif (event := switch_event(name, value if is_known else "on", at)) is not None:
                yield event
            else:
                advice = "give on or off, with no semicolon after it"
                yield Unreadable(f"psql refuses this value, and leaves {name} as it was", at, advice)
                return
        if self._conditions.in_doubt or not is_known:
            self._client.assign(name, None)
        elif command.name == "set" or name in SWITCHES:
            self._client.assign(name, value)
        else:
            self._client.unset(name)

    def _include(self, command: Command, at: Location) -> Iterator[Event]:
        client, name = self._client, "".join(command.arguments[:1])
        path = client.find_file(name, at.path, relative=command.name in ("ir", "include_relative"))
        if not command.known:
            yield Unfollowable(f"the name of the included file {name} is not known", at)
        else:
            advice = "check that file and its path: \\ir is relative to this script, \\i to the working directory"
            yield from self.include_file(path, at, name, advice)

    def include_file(
        self, path: str, at: Location, name: str = "", advice: str = "check that file and its path"
    ) -> Iterator[Event]:
        client = self._client
        if os.path.realpath(path) in client.open_files:
            yield Unreadable(f"{path} includes itself, so it is not read again", at, "remove this include")
        elif not client.may_include(at):
            limit = f"{limits.MOST_RUNS_OF_ONE_INCLUDE:,} times for one, or {limits.MOST_REPEATED_INCLUDES:,} for all"
            message = f"\\i and \\ir commands are repeated more than the limit of {limit}"
            error = limits.LimitExceeded(message, "look for files that each include the next more than once")
            yield from limit_events(error, client.refused_include or at, "no more are followed")
        else:
            try:
                if not os.path.isfile(looked_at(path)):
                    raise InputError(f"{path}: no such file")
                if len(client.open_files) > limits.DEEPEST_INCLUDE:
                    raise InputError(f"{path}: includes are nested more than {limits.DEEPEST_INCLUDE} deep")
                yield from self._read_file(Source(path), client, self._conditions.in_doubt)
            except InputError as error:
                yield from missing_sql_events(
                    Unreadable(f"cannot include {error}", at, advice), f"the included file {name or path}"
                )


def switch_event(name: str, value: str, at: Location) -> e.TransactionEvent | None:
    """The event for setting one of SWITCHES, or None for a value that psql refuses."""
    is_interactive = name == "ON_ERROR_ROLLBACK" and value.lower() == "interactive"
    # A script is never interactive.
    if (is_on := False if is_interactive else parse_boolean(value or "on")) is None:
        return None
    if name == "AUTOCOMMIT":
        return e.Autocommit(is_on, at)
    return e.OnErrorStop(is_on) if name == "ON_ERROR_STOP" else e.OnErrorRollback(is_on)
