"""psql's own state, and how it reads the arguments of its meta-commands."""

import collections
import functools
import itertools
import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from pgmulti.source.directives import Directives
from pgmulti.source.layouts.tools import PSQL
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import expand_variable
from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.source.psql.live import Live
from pgmulti.source.reading.encodings import codec_for
from pgmulti.source.reading.files import looked_at
from pgmulti.source.reading.limits import MOST_REPEATED_INCLUDES, MOST_RUNS_OF_ONE_INCLUDE, check_variable_length
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Location

# One part of a meta-command's argument: a variable, a quoted or backquoted string, or bare text.
_PART = r""":['"]\w+['"]|:\{\?\w+\}|:\w+|'(?:[^'\\]|\\.|''|(?!))*+'|"[^"]*"|`[^`]*`|[^\s'"`:\\]++|:"""
_BYTE = r"\\(?:[0-7]{1,3}|x[0-9A-Fa-f]{1,2})"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
INCLUDES = ("i", "include", "ir", "include_relative")
# Of the commands that are followed, only these drop unquoted semicolons from the end of an argument.
_DROP_SEMICOLONS = (*INCLUDES, "c", "connect", "cd")
_DEFAULTS = {"AUTOCOMMIT": "on", "ON_ERROR_ROLLBACK": "off"}
# SET or RESET of a setting that changes how psql reads, with its name and value.
_LEXING_SETTING = (
    r"(?i)(?:re)?set\s+(?:session\s+|local\s+)?(client_encoding|names|standard_conforming_strings)\b"
    r"\s*(?:=|to\b)?\s*(?:E?'|\")?([\w-]*)"
)


class Command(NamedTuple):
    """A meta-command. Its `arguments` are not `known` if they need a shell or a variable without a value.

    `tests_unset` is true if it asks, with `:{?name}`, about a variable that was not given.
    """

    name: str
    arguments: list[str]
    known: bool
    tests_unset: bool


class Client:
    """What psql keeps across the files that one script includes."""

    def __init__(
        self, variables: Mapping[str, str], live: Live | None = None, directives: Directives | None = None
    ) -> None:
        self.directives = directives or Directives()
        self.live = live
        self.tool = PSQL
        self.default_schema = "public"
        # The script's own path, as it was given.
        self.first_file = ""
        self.variables = {**_DEFAULTS, **variables}
        self.codec = "utf-8"
        self.backslash_quotes = False
        self.folder = ""
        self.open_files: list[str] = []
        self.in_pipeline = False
        # The `\bind` or `\bind_named` that waits for the next query to be sent, and its line.
        self.binding: tuple[Command, Statement] | None = None
        # What `\parse` has prepared: the names that went to the server as a PREPARE, and the statements that cannot.
        self.prepared_names: set[str] = set()
        self.parsed: dict[str, Statement] = {}
        # The include command that went over a limit.
        self.refused_include: Location | None = None
        self._include_runs: collections.Counter[tuple[str, int, int]] = collections.Counter()
        self._repeated_includes = 0
        self._computed: set[str] = set()
        self._variables_length = 0

    def command(self, line: str) -> Command:
        name, rest, words = _split(line)
        if not re.search("[:`']", rest):
            return Command(name, list(map("".join, words)), True, False)
        values: list[list[str | None]] = []
        length = 0
        for word in words:
            values.append([])
            for part in word:
                values[-1].append(value := self._value(part))
                check_variable_length(length := length + len(value or "") - len(part))
        known = all(value is not None for word in values for value in word)
        arguments = [
            "".join(part if value is None else value for part, value in zip(*pair, strict=True)).partition("\0")[0]
            for pair in zip(words, values, strict=True)
        ]
        tests_unset = known and any(tested not in self.variables for tested in re.findall(r":\{\?(\w+)", rest))
        return Command(name, arguments, known, tests_unset)

    def _value(self, part: str) -> str | None:
        if part.startswith("'"):
            return re.sub(rf"((?:{_BYTE})+)|\\(.)|''", self._unescaped, part[1:-1])
        if part.startswith("`") or (part.startswith(":{?") and part[3:-1] in self._computed):
            return None
        return expand_variable(part, self.variables)

    def _unescaped(self, found: re.Match[str]) -> str:
        """An octal or hexadecimal escape is one byte in the client's encoding."""
        if not found[1]:
            return _ESCAPES.get(found[2], found[2] or "'")
        codes = (int(code[1:], 16) if code[0] == "x" else int(code, 8) & 0xFF for code in found[1].split("\\")[1:])
        return bytes(codes).decode(self.codec, "replace")

    def assign(self, name: str, value: str | None) -> None:
        """Set a variable. None stands for a value that is only known at run time."""
        self.unset(name)
        if value is None:
            self._computed.add(name)
        else:
            self.variables[name] = value
            self._variables_length += len(value)
            check_variable_length(self._variables_length)

    def unset(self, name: str) -> None:
        self._variables_length -= len(self.variables.pop(name, ""))
        self._computed.discard(name)

    def store_results(self, query: str, prefix: str) -> None:
        """`\\gset` sets a variable for each column, and any word in the query may name one."""
        if self.live and self.live.row is not None:
            for name, value in self.live.row.items():
                self.unset(prefix + name)
                if value is not None:
                    self.assign(prefix + name, value)
            return
        for previous, token in itertools.pairwise(tokens(query)):
            if token.kind in ("word", "quoted") and previous.text != ":":
                self.assign(prefix + token.name, None)

    def follow_setting(self, sql: str) -> None:
        """Note a change of client_encoding or standard_conforming_strings, which decide how psql reads."""
        if setting := re.match(_LEXING_SETTING, sql):
            if setting[1].lower() == "standard_conforming_strings":
                self.backslash_quotes = parse_boolean(setting[2]) is False
            else:
                self.codec = codec_for(setting[2])
        elif re.match(r"(?i)(?:reset|discard)\s+all\b", sql):
            self.backslash_quotes = False

    def reconnect(self) -> None:
        self.backslash_quotes = self.in_pipeline = False
        self.prepared_names.clear()
        self.parsed.clear()

    def may_include(self, at: Location) -> bool:
        """Counts a run of the include command. Once one is over a limit, no more run."""
        place = self.open_files[-1], at.line, at.column
        self._include_runs[place] += 1
        runs = self._include_runs[place]
        self._repeated_includes += runs > 1
        if runs > MOST_RUNS_OF_ONE_INCLUDE or self._repeated_includes > MOST_REPEATED_INCLUDES:
            self.refused_include = self.refused_include or at
        return self.refused_include is None

    def find_file(self, name: str, script: str, relative: bool) -> str:
        """The path of an included file. For `\\i`, try our working directory, the script's, and those above it."""
        name = os.path.expanduser(name.strip('"'))
        beside = os.path.dirname(script)
        above = [os.path.join(beside, *[os.pardir] * levels) for levels in range(4)]
        folders = [beside] if relative else ["", *above]
        paths = [os.path.normpath(os.path.join(folder, "" if relative else self.folder, name)) for folder in folders]
        return next(filter(os.path.isfile, map(looked_at, paths)), paths[0])


@functools.lru_cache(maxsize=64)
def _split(line: str) -> tuple[str, str, list[list[str]]]:
    """A meta-command's name, all that follows it, and the parts of each argument."""
    name, rest = re.findall(r"(?s)\\((?i:copy)\b|\w[^\s\\]*|.?)(.*)", line)[0]
    words = []
    for word, open_quote in re.findall(f"((?:{_PART}|(?!))++)(['\"`])?|['\"`]", rest):
        # psql drops an argument with an unclosed quote, which runs to the end of the line.
        if open_quote or not word:
            break
        parts = re.findall(_PART, word)
        if name in _DROP_SEMICOLONS:
            parts[-1] = parts[-1].rstrip(";")
        if any(parts):
            words.append(parts)
    return name, rest, words


def database_name(arguments: list[str]) -> str | None:
    """What `\\connect` connects to; None for the same database."""
    name = next((argument for argument in arguments if not argument.startswith("-reuse-previous")), "-")
    name = name[1:-1].replace('""', '"') if name.startswith('"') else name
    if found := re.search(r"dbname\s*=\s*(?:'((?:[^'\\]|\\.)*)'|(\S+))|^postgres(?:ql)?://[^/]*/([^?]+)", name):
        return re.sub(r"\\(.)", r"\1", found[1] or found[2] or found[3] or "")
    return None if name == "-" else name
