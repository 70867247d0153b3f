"""Reads a script as psql would, without running anything: variables, includes, conditions, inline data."""

from __future__ import annotations

import contextlib
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import TextIO

from pgmulti.source.client import Client, Command, database_name
from pgmulti.source.conditions import Conditions, parse_boolean
from pgmulti.source.copy_statements import reads_inline_data, server_side_copy
from pgmulti.source.encodings import codec_for, first_fault, looks_binary, without_faults
from pgmulti.source.errors import InputError
from pgmulti.source.events import Connect, Event, Generated, OnErrorStop, Unfollowable, Unreadable
from pgmulti.source.files import Source, open_text
from pgmulti.source.lexer import tokens
from pgmulti.source.live import Live, MetaCommand
from pgmulti.source.markers import Sections
from pgmulti.source.placeholders import fill
from pgmulti.source.plain import plain_statements
from pgmulti.source.remarks import Remarks
from pgmulti.source.splitter import Piece, Splitter
from pgmulti.source.statement import Edit, Statement
from pgmulti_rules.facts import Location

_SENDS_QUERY = ("g", "gx", "gset", "gexec", "watch", "crosstabview")
_DEEPEST_INCLUDE = 50
_SAVE_AS_UTF8 = "save the file as UTF-8, or name its encoding with SET client_encoding"
_FETCH_AGAIN = "make or copy the file again"


def read_script(
    source: Source, variables: Mapping[str, str], live: Live | None = None, remarks: Remarks | None = None
) -> Iterator[Event]:
    return _read(source, Client(variables, live, remarks), in_doubt=False)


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
        self._unsent: Statement | None = None
        self._unsent_varies = False
        self._last: Statement | None = None

    def events(self) -> Iterator[Event]:
        with contextlib.closing(self._splitter.window) as window:
            self._follow_client()
            try:
                yield from self._pieces()
            except (OSError, EOFError, UnicodeError, zlib.error) as error:
                at = Statement(self._path, window.line, "", "").location()
                advice = _SAVE_AS_UTF8 if isinstance(error, UnicodeError) else _FETCH_AGAIN
                yield from _missing(Unreadable(f"the file cannot be read past here: {error}", at, advice))
        unended = self._unsent if self._splitter.in_dump else None
        yield from self._send()
        if self._last and self._splitter.data_cut_short:
            message = "the data of this COPY has no \\. line at its end, so the file seems to be cut short"
            advice = f"end the data with a \\. line, or {_FETCH_AGAIN}"
            yield from _missing(Unreadable(message, self._last.location(), advice))
        elif unended:
            yield from _missing(Unreadable("the dump is cut short in this statement", unended.location(), _FETCH_AGAIN))
        yield from self._sections.close()
        yield from self._conditions.close()

    def _pieces(self) -> Iterator[Event]:
        pieces = iter(self._splitter)
        while True:
            if self._is_idle() and (statements := plain_statements(self._splitter.window, self._path)):
                self._last = statements[-1]
                yield from statements
            if (piece := next(pieces, None)) is None:
                return
            statement = Statement(self._path, piece.line, without_faults(piece.before), piece.text, hidden=piece.hidden)
            if (fault := first_fault(piece.text)) is not None:
                if self._last is None and looks_binary(self._splitter.window.text):
                    at = Statement(self._path, 1, "", "").location()
                    advice = "pass the SQL as text, plain or gzipped"
                    yield from _missing(Unreadable("this is binary data, not SQL", at, advice), "the file's SQL")
                    return
                statement = statement._replace(text=without_faults(piece.text))
                message = "a NUL byte, or text that is not valid in the file's encoding"
                yield Unreadable(message, statement.location(fault, fault + 1), _SAVE_AS_UTF8)
            if piece.kind == "comment":
                if self._sections.is_marker(piece):
                    yield from self._send()
                    yield from self._sections.enter(statement)
                elif not (self._sections.skipping or self._conditions.skipping):
                    self._client.remarks.comment(statement)
            elif self._sections.skipping:
                if reads_inline_data(piece.text):
                    self._splitter.skip_copy_data()
            elif piece.kind == "meta":
                yield from self._meta_command(statement)
                if self._conditions.has_quit:
                    return
            elif not self._conditions.skipping:
                yield from self._sql(statement, piece)

    def _is_idle(self) -> bool:
        """Whether a plain statement would just be sent."""
        is_skipping = self._sections.skipping or self._conditions.skipping
        is_pending = self._unsent or self._unsent_varies or self._client.remarks.is_waiting
        return self._splitter.is_ordinary and not (is_skipping or is_pending or self._sections.is_liquibase)

    def _follow_client(self) -> None:
        self._splitter.backslash_quotes = self._client.backslash_quotes
        self._splitter.window.use_codec(self._client.codec)

    def _sql(self, statement: Statement, piece: Piece) -> Iterator[Event]:
        if self._unsent or piece.text != ";":
            self._unsent = self._unsent.joined(statement) if self._unsent else statement
        if piece.complete:
            yield from self._send()

    def _send(self, executes_result: bool = False) -> Iterator[Event]:
        statement, self._unsent = self._unsent, None
        if statement is None:
            return
        self._last, text = statement, statement.text
        self._client.remarks.statement(statement)
        if edits := tuple(fill(text, self._client.variables)):
            statement = statement._replace(edits=edits)
        if self._client.backslash_quotes:
            strings = (token for token in tokens(text) if token.text[0] == "'" and "\\" in token.text)
            statement = statement.edited(Edit(token.start, token.start, " E") for token in strings)
        sql = statement.sql
        if sql[:1] in "cC" and reads_inline_data(sql):
            statement = self._with_data(statement)
        elif sql[:3].lower() in ("set", "res"):
            self._client.follow_setting(sql)
            self._follow_client()
        yield Generated(statement) if executes_result else statement
        if edits and edits[0].hole and edits[0].start == 0:
            yield Unfollowable(f"the placeholder {edits[0].hole} stands for a statement", statement.location())
        elif self._unsent_varies:
            yield Unfollowable("the text of the statement depends on a condition", statement.location(), sql)
        self._unsent_varies = False

    def _with_data(self, copy: Statement) -> Statement:
        if self._client.live:
            self._client.live.data = self._splitter.peek_copy_data()
        return copy._replace(data_rows=self._splitter.skip_copy_data())

    def _meta_command(self, line: Statement) -> Iterator[Event]:
        command = self._client.command(line.text)
        if command.name in ("if", "elif", "else", "endif"):
            condition = parse_boolean(" ".join(command.arguments)) if command.known else None
            steps = list(self._conditions.step(command.name, condition, command.misses, line.location()))
            self._unsent_varies |= bool(steps and self._unsent)
            yield from steps
        elif not self._conditions.skipping:
            yield from self._run(command, line)
            self._follow_client()

    def _run(self, command: Command, line: Statement) -> Iterator[Event]:
        client, arguments = self._client, command.arguments
        if command.name.lower() in ("copy", "i", "include", "ir", "include_relative", "!"):
            client.remarks.statement(line)
        if client.live:
            client.live.on_command(MetaCommand(command.name, arguments, line, client.folder))
        match command.name:
            case name if name.lower() == "copy":
                self._last = copy = server_side_copy(line, client.variables)
                yield self._with_data(copy) if reads_inline_data(line.text) else copy
            case name if name in _SENDS_QUERY:
                query = self._unsent = self._unsent or self._last
                yield from self._send(executes_result=name == "gexec")
                if name == "gset" and query:
                    client.store_results(query.text, "".join(arguments))
            case ";" | "parse" | "sendpipeline":
                yield from self._send()
            case "r" | "reset" | "gdesc":
                self._unsent, self._last = None, self._unsent or self._last
            case "q" | "quit":
                self._conditions.quit(line.location())
            case "i" | "include" | "ir" | "include_relative":
                yield from self._include(command, line.location())
            case "c" | "connect":
                yield Connect(database_name(arguments))
            case "cd" if arguments:
                client.folder = os.path.join(client.folder, arguments[0])
            case "encoding" if arguments:
                client.codec = codec_for(arguments[0])
            case "set" | "unset" | "getenv" | "prompt" if arguments:
                yield from self._assign(command)
            case "!" if re.search(r"\b(?:psql|pg_restore)\b", line.text):
                yield Unfollowable("a shell command runs another script", line.location())
            case name if not (name[:1].isalpha() or name in ("!", "?", ".", "\\")):
                message = f"\\{name} is no psql command, so the rest of the line is lost"
                yield Unreadable(message, line.location(), "remove the backslash, or put the text in quotes")

    def _assign(self, command: Command) -> Iterator[OnErrorStop]:
        name, value = command.arguments[-1 if command.name == "prompt" else 0], "".join(command.arguments[1:])
        if self._conditions.in_doubt or not command.known or command.name in ("getenv", "prompt"):
            self._client.assign(name, None)
        elif command.name == "set":
            self._client.assign(name, value)
        else:
            self._client.unset(name)
        if name == "ON_ERROR_STOP":
            yield OnErrorStop(command.name == "set" and parse_boolean(value) is not False)

    def _include(self, command: Command, at: Location) -> Iterator[Event]:
        name = "".join(command.arguments[:1])
        path = self._client.find_file(name, self._path, relative=command.name in ("ir", "include_relative"))
        if not command.known:
            yield Unfollowable(f"the name of the included file {name} is not known", at)
        elif os.path.realpath(path) in self._client.open_files:
            yield Unreadable(f"{path} includes itself, so it is not read again", at, "remove this include")
        else:
            try:
                if not os.path.isfile(path):
                    raise InputError(f"{path}: no such file")
                if len(self._client.open_files) > _DEEPEST_INCLUDE:
                    raise InputError(f"{path}: includes are nested more than {_DEEPEST_INCLUDE} deep")
                yield from _read(Source(path), self._client, self._conditions.in_doubt)
            except InputError as error:
                advice = "check that file and its path: \\ir starts at this script, and \\i at the working directory"
                yield from _missing(Unreadable(f"cannot include {error}", at, advice), f"the included file {name}")


def _missing(cause: Unreadable, what: str = "the rest of the file") -> Iterator[Event]:
    yield cause
    yield Unfollowable(f"{what} is missing", cause.at)
