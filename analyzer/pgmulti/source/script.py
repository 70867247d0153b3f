"""Reads a script as psql would, without running anything: variables, includes, conditions, inline data."""

import itertools
import os
import re
from collections.abc import Iterator, Mapping

from pgmulti.source.conditions import Conditions, parse_boolean
from pgmulti.source.encodings import codec_for, decode
from pgmulti.source.errors import InputError
from pgmulti.source.events import Connect, Event, Generated, OnErrorStop, Unfollowable, Unreadable
from pgmulti.source.files import Source, open_text
from pgmulti.source.lexer import tokens
from pgmulti.source.markers import Sections
from pgmulti.source.placeholders import expand_variables, fill
from pgmulti.source.splitter import Piece, Splitter
from pgmulti.source.statement import Edit, Statement

_ARGUMENT = r"""(?::['"]\w+['"]|:\{\?\w+\}|:\w+|'(?:[^'\\]|\\.|'')*'|"[^"]*"|`[^`]*`|[^\s'"`:\\]+|:)"""
_LEXING_SETTING = (
    r"(?i)set\s+(?:session\s+|local\s+)?(client_encoding|names|standard_conforming_strings)\s*(?:=|to\b)?\s*'?([\w-]+)"
)
_SENDS_QUERY = ("g", "gx", "gset", "gexec", "watch", "crosstabview")
_DROPS_QUERY = ("r", "reset", "gdesc", "parse")


class Client:
    """What psql keeps across the files that one script includes."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables = dict(variables)
        self.computed: set[str] = set()
        self.codec = "utf-8"
        self.open_files: list[str] = []


def read_script(source: Source, variables: Mapping[str, str]) -> Iterator[Event]:
    return _Script(source, Client(variables)).events()


class _Script:
    def __init__(self, source: Source, client: Client) -> None:
        self._source = source
        self._client = client
        self._conditions = Conditions()
        self._unsent: Statement | None = None
        self._last: Statement | None = None
        self._line = 1

    def events(self) -> Iterator[Event]:
        self._client.open_files.append(os.path.realpath(self._source.path))
        try:
            with open_text(self._source) as stream:
                self._splitter = Splitter(stream)
                yield from self._read_to_the_end()
        finally:
            self._client.open_files.pop()

    def _read_to_the_end(self) -> Iterator[Event]:
        import zlib

        try:
            yield from self._read()
        except (OSError, EOFError, UnicodeError, zlib.error) as error:
            at = Statement(self._source.path, self._line, "", "").location()
            yield Unreadable(f"the file cannot be read past here: {error}", at)
            yield Unfollowable("the rest of the file is missing", at)
        yield from self._send()
        yield from self._conditions.close()

    def _read(self) -> Iterator[Event]:
        sections = Sections(self._splitter)
        for piece in self._splitter:
            self._line = piece.line
            if not (piece.text.isascii() and piece.before.isascii()) or "\0" in piece.text:
                piece, bad = decode(piece, self._client.codec)
                if bad is not None:
                    yield self._undecodable(piece, bad)
            if piece.kind == "comment":
                if sections.is_marker(piece):
                    yield from self._send()
                    yield from sections.enter(self._statement(piece))
            elif sections.skipping:
                continue
            elif piece.kind == "sql":
                yield from self._sql(piece)
            elif re.match(r"\\q(uit)?\b", piece.text) and not self._conditions.skipping:
                if not self._conditions.in_doubt:
                    break
            else:
                yield from self._meta_command(self._statement(piece))
        yield from self._send()
        yield from sections.close()

    def _undecodable(self, piece: Piece, index: int) -> Unreadable:
        message = f"a NUL byte, or text that is not valid {self._client.codec.upper()}"
        return Unreadable(message, self._statement(piece).location(index, index + 1))

    def _statement(self, piece: Piece) -> Statement:
        return Statement(self._source.path, piece.line, piece.before, piece.text)

    def _sql(self, piece: Piece) -> Iterator[Event]:
        if self._conditions.skipping:
            return
        statement = self._statement(piece)
        if self._unsent:
            statement = _joined(self._unsent, statement)
        self._unsent = statement
        if piece.text.endswith(";") or self._splitter.delimiter:
            yield from self._send()

    def _send(self, executes_result: bool = False) -> Iterator[Event]:
        statement, self._unsent = self._unsent, None
        if statement is None:
            return
        self._last, text = statement, statement.text
        if edits := tuple(fill(text, self._client.variables)):
            statement = statement._replace(edits=edits)
        if self._splitter.backslash_quotes:
            strings = (token for token in tokens(text) if token.text[0] == "'" and "\\" in token.text)
            statement = statement.edited(Edit(token.start, token.start, " E") for token in strings)
        if text[0] in "cC" and _reads_inline_data(statement.sql):
            statement = statement._replace(data_rows=self._splitter.skip_copy_data())
        elif text[:3].lower() == "set" and (setting := re.match(_LEXING_SETTING, statement.sql)):
            if setting[1].lower() == "standard_conforming_strings":
                self._splitter.backslash_quotes = parse_boolean(setting[2]) is False
            else:
                self._client.codec = codec_for(setting[2])
        yield Generated(statement) if executes_result else statement

    def _meta_command(self, line: Statement) -> Iterator[Event]:
        found = re.match(r"\\([\w+]*)(.*)", line.text, re.DOTALL)
        assert found
        command, arguments = found[1], self._arguments(found[2])
        if command in ("if", "elif", "else", "endif"):
            known = command in ("if", "elif") and not self._tests_computed(found[2])
            condition = parse_boolean(" ".join(arguments)) if known else (command == "else" or None)
            yield from self._conditions.step(command, condition, line.location())
        elif self._conditions.skipping:
            return
        elif command.lower() == "copy":
            copy = _server_side_copy(line)
            yield copy._replace(data_rows=self._splitter.skip_copy_data()) if _reads_inline_data(line.text) else copy
        elif command in _SENDS_QUERY or line.text.startswith("\\;"):
            self._unsent = self._unsent or self._last
            query = self._unsent
            yield from self._send(executes_result=command == "gexec")
            if command == "gset" and query:
                self._forget_results(query, "".join(arguments))
        elif command in _DROPS_QUERY:
            self._unsent = None
        elif command in ("i", "include", "ir", "include_relative"):
            yield from self._include("".join(arguments[:1]), command in ("ir", "include_relative"), line)
        elif command in ("c", "connect"):
            yield Connect(_database(arguments))
        elif command == "encoding" and arguments:
            self._client.codec = codec_for(arguments[0])
        elif command in ("set", "unset", "getenv", "prompt") and arguments:
            self._assign(command, arguments, computed=command != "set" or "`" in found[2])
            if arguments[0] == "ON_ERROR_STOP":
                yield OnErrorStop(command == "set" and parse_boolean("".join(arguments[1:])) is not False)

    def _arguments(self, text: str) -> list[str]:
        def value(part: str) -> str:
            if part.startswith("'"):
                return re.sub(r"\\(.)|'(')", lambda escape: escape[1] or escape[2], part[1:-1])
            return expand_variables(part, self._client.variables)

        return ["".join(map(value, re.findall(_ARGUMENT, word))) for word in re.findall(f"{_ARGUMENT}+", text)]

    def _assign(self, command: str, arguments: list[str], computed: bool) -> None:
        name = arguments[-1 if command == "prompt" else 0]
        self._client.variables.pop(name, None)
        self._client.computed.discard(name)
        if command == "unset":
            return
        if computed or self._conditions.in_doubt:
            self._client.computed.add(name)
        else:
            self._client.variables[name] = "".join(arguments[1:])

    def _forget_results(self, query: Statement, prefix: str) -> None:
        """`\\gset` gives the variables values that only the server knows."""
        words = list(tokens(query.text))
        for previous, token in itertools.pairwise(words):
            if previous.name == "as" or (prefix + token.name in self._client.variables and previous.text != ":"):
                self._assign("set", [prefix + token.name], computed=True)

    def _tests_computed(self, condition: str) -> bool:
        return any(name in self._client.computed for name in re.findall(r":\{\?(\w+)", condition))

    def _include(self, name: str, relative: bool, line: Statement) -> Iterator[Event]:
        path = name.strip('"')
        beside = os.path.normpath(os.path.join(os.path.dirname(self._source.path), path))
        # `\i` goes by psql's working directory, which is most often ours or the script's own.
        path = beside if relative or (not os.path.exists(path) and os.path.exists(beside)) else path
        if os.path.realpath(path) in self._client.open_files:
            yield Unreadable(f"{path} includes itself, so it is not read again", line.location())
        elif path.startswith(":") or "/:" in path:
            yield Unfollowable(f"the included file {name} is named by a variable without a value", line.location())
        else:
            try:
                if not os.path.isfile(path):
                    raise InputError(f"{path}: no such file")
                yield from _Script(Source(path), self._client).events()
            except InputError as error:
                yield Unreadable(f"cannot include {error}", line.location())
                yield Unfollowable(f"the included file {name} is missing", line.location())


def _joined(first: Statement, second: Statement) -> Statement:
    """One statement that a meta-command interrupts; the gap keeps every place true."""
    end = first.location()
    lines = second.line - end.end_line
    gap = "\n" * lines + " " * (len(second.before) - (0 if lines else end.end_column - 1))
    return first._replace(text=first.text + gap + second.text)


def _reads_inline_data(sql: str) -> bool:
    if not re.match(r"(?i)\\?copy\b", sql):
        return False
    words = [token.text.lower() for token in tokens(sql)]
    return ("from", "stdin") in itertools.pairwise(words)


def _server_side_copy(line: Statement) -> Statement:
    """psql sends `\\copy t FROM file` as `COPY t FROM STDIN`."""
    edits, depth = [Edit(0, 1, "")], 0
    for token in tokens(line.text):
        depth += (token.text == "(") - (token.text == ")")
        if depth == 0 and token.kind == "word" and token.name in ("from", "to"):
            file = re.compile(r"(?i)\s*(?:program\s*(?='))?(?:'(?:[^']|'')*'|[^\s;]+)").match(line.text, token.end)
            if file:
                edits.append(Edit(*file.span(), " STDIN" if token.name == "from" else " STDOUT"))
            break
    outside = (edit for edit in fill(line.text, {}) if not edits[-1].start <= edit.start < edits[-1].end)
    return line.edited((*edits, *outside))


def _database(arguments: list[str]) -> str | None:
    name = next((argument for argument in arguments if not argument.startswith("-reuse-previous")), "-")
    name = name[1:-1].replace('""', '"') if name.startswith('"') else name
    if found := re.search(r"dbname\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(\S+))|^postgres(?:ql)?://[^/]*/([^?]+)", name):
        return re.sub(r"\\(.)", r"\1", found[1] or found[2] or found[3] or "")
    return None if name == "-" else name
