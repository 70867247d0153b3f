"""What a migration tool does to a file's text before it sends it: variables, delimiters, escapes and includes."""

import os
import re
from collections.abc import Callable, Iterator

from pgmulti.source.events import Event, MaybeEnd, MaybeStart, ToolTransaction
from pgmulti.source.layouts.go_templates import GoTemplates
from pgmulti.source.layouts.markers import Markers, settings_in
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import fill
from pgmulti.source.reading.files import looked_at
from pgmulti.source.statement import Edit, Statement, start_of

# goose's `$NAME`, `${NAME}`, `${NAME:-default}` and `${NAME?error}`. `$tag$` is a dollar quote.
_ENVIRONMENT = r"(?<!\$)\$(?:(?P<name>[A-Za-z_]\w*+)(?!\$)|\{(?P<braced>\w+)(?:(?P<sign>:?[-?])(?P<rest>[^{}]*))?\})"
_GRAPHILE_PLACEHOLDER = r"(?<!:):([A-Z][A-Z0-9_]+)\b"
_FLYWAY_PLACEHOLDER = "flyway.placeholders."
# From src/main/resources/db/migration to the project's folder.
_FLYWAY_LEVELS = 6
_MYBATIS_DELIMITER = r"(?i)--\s*(?://)?\s*@DELIMITER\s+(\S+)"
# The settings of a MyBatis environment that are not variables.
_MYBATIS_CONNECTION = ("driver", "url", "username", "password")


class Flyway(Markers):
    """Flyway's own placeholders, those of flyway.conf, and the settings in the `.conf` file beside a script."""

    def start(self, head: str) -> Iterator[Event]:
        path, variables = self._file.path, self._file.client.variables
        variables.setdefault("flyway:defaultSchema", self._file.client.default_schema)
        variables.setdefault("flyway:table", "flyway_schema_history")
        variables.setdefault("flyway:filename", os.path.basename(path))
        for name, value in _flyway_placeholders(os.path.dirname(path)).items():
            variables.setdefault(name, value)
        settings = settings_in(f"{path}.conf")
        if begins := settings.get("executeInTransaction"):
            yield ToolTransaction(begins.lower() != "false")
        runs = _should_execute(settings.get("shouldExecute", "true"), variables)
        self.skipping, self._may_run = runs is False, runs is None
        if self._may_run:
            yield MaybeStart(start_of(f"{path}.conf"))

    def close(self) -> Iterator[Event]:
        if self._may_run:
            yield MaybeEnd()


def _flyway_placeholders(folder: str) -> dict[str, str]:
    """Those of the nearest flyway.conf, within the repository. A value from the environment is not known."""
    for _ in range(_FLYWAY_LEVELS):
        if settings := settings_in(os.path.join(folder, "flyway.conf")):
            names = (name for name in settings if name.startswith(_FLYWAY_PLACEHOLDER) and "${" not in settings[name])
            return {name.removeprefix(_FLYWAY_PLACEHOLDER): settings[name] for name in names}
        if os.path.exists(os.path.join(folder, ".git")):
            break
        folder = os.path.normpath(os.path.join(folder, os.pardir))
    return {}


def _should_execute(expression: str, variables: dict[str, str]) -> bool | None:
    filled = re.sub(r"\$\{([^}]*)\}", lambda found: variables.get(found[1], found[0]), expression)
    if comparison := re.fullmatch(r"\s*([\w.-]+)\s*([=!])=\s*([\w.-]+)\s*", filled):
        return (comparison[1] == comparison[3]) == (comparison[2] == "=")
    return {"true": True, "false": False}.get(filled.lower())


class Goose(Markers):
    """Between `ENVSUB ON` and `ENVSUB OFF`, goose fills in environment variables. Ours come from --var."""

    def enter(self, marker: Statement) -> Iterator[Event]:
        if switch := re.match(r"(?i)--\s*\+goose\s+envsub\s+(on|off)\b", marker.text):
            self.is_plain = switch[1].lower() == "off"
        return super().enter(marker)

    def edits(self, statement: Statement) -> list[Edit]:
        return super().edits(statement) or ([] if self.is_plain else _filled(statement, _ENVIRONMENT, self._value))

    def _value(self, found: re.Match[str]) -> str:
        name, sign = found["name"] or found["braced"], found["sign"] or ""
        value = self._file.client.variables.get(name)
        if sign.endswith("-") and (value is None or (sign == ":-" and not value)):
            return found["rest"]
        return f"${{{name}}}" if value is None else value


class Graphile(Markers):
    """graphile-migrate fills in `:NAME` even inside quotes, and `--!include` reads a file of the folder `fixtures`."""

    is_plain = False
    own_markers = r"--!include\s+\S"

    def enter(self, marker: Statement) -> Iterator[Event]:
        yield from super().enter(marker)
        if re.match(self.own_markers, marker.text):
            folder = os.path.dirname(self._file.client.first_file)
            places = [os.path.normpath(os.path.join(folder, *[os.pardir] * levels, "fixtures")) for levels in range(3)]
            path = os.path.join(
                next(filter(os.path.isdir, map(looked_at, places)), places[0]), marker.text.split(None, 1)[1]
            )
            yield from self._file.include(os.path.normpath(path), marker.location())

    def edits(self, statement: Statement) -> list[Edit]:
        """Only the names in its settings are placeholders, so 'HH24:MI' and the like stay as they are."""
        variables = self._file.client.variables

        def value(found: re.Match[str]) -> str:
            unfilled = found[0] if found.string[: found.start()][-1:].isalnum() else f"${{{found[1]}}}"
            return variables.get(found[1], unfilled)

        return _filled(statement, _GRAPHILE_PLACEHOLDER, value)


class Play(Markers):
    """Play runs only what follows `!Ups`, takes `#` lines for markers too, and sends `;;` as `;`."""

    is_plain = False

    def start(self, head: str) -> Iterator[Event]:
        splitter = self._file.splitter
        splitter.command = re.compile(r"#.*")
        splitter.delimiter = re.compile(r"(?<=\n)(?=#.*!(?:Ups|Downs))")
        self.skipping = re.search(self._tool.signature, head) is not None
        return super().start(head)

    def edits(self, statement: Statement) -> list[Edit]:
        return [Edit(*found.span(), ";") for found in re.finditer(";;", statement.text)]


class MyBatis(Markers):
    """The variables of MyBatis Migrations' default environment, and its `@DELIMITER` comment."""

    own_markers = _MYBATIS_DELIMITER

    def start(self, head: str) -> Iterator[Event]:
        path = os.path.join(os.path.dirname(self._file.path), os.pardir, "environments", "development.properties")
        settings = {"changelog": "CHANGELOG", **settings_in(os.path.normpath(path))}
        for name in settings.keys() - _MYBATIS_CONNECTION:
            self._file.client.variables.setdefault(name, settings[name])
        self._delimit(settings.get("delimiter", ";"))
        return super().start(head)

    def enter(self, marker: Statement) -> Iterator[Event]:
        if found := re.match(_MYBATIS_DELIMITER, marker.text):
            self._delimit(found[1])
        return super().enter(marker)

    def _delimit(self, delimiter: str) -> None:
        is_usual = delimiter in ("", ";")
        self._file.splitter.delimiter = None if is_usual else re.compile(rf"(?m){re.escape(delimiter)}[ \t]*$")


class Atlas(Markers):
    """Only a txtar archive has sections, and `atlas:delimiter` says what else ends a statement."""

    is_plain = False

    def start(self, head: str) -> Iterator[Event]:
        self.skipping = re.search(r"(?m)^--\s*atlas:txtar\b", head) is not None
        if not self.skipping:
            self._cut_at()
        if found := re.search(r"(?m)^--\s*atlas:delimiter[ \t]+(\S.*)", head):
            written = found[1].strip().replace("\\n", "\n").replace("\\t", "\t")
            pattern = re.escape(written.strip()) or f"(?<={re.escape(written)})"
            self._file.splitter.delimiter = None if pattern == ";" else re.compile(pattern)
        return super().start(head)


def _filled(statement: Statement, pattern: str, value: Callable[[re.Match[str]], str]) -> list[Edit]:
    """The edits that fill in a tool's variables. `value` gives `${name}` for one that has no value."""
    text, edits = statement.text, []
    quoted = [token for token in tokens(text) if token.kind in ("string", "quoted")] if re.search(pattern, text) else []
    for word in re.finditer(rf"(?:(?<!\w)\w*+|)(?:{pattern})\w*+", text):
        filled = re.sub(pattern, value, word[0])
        token = next((token for token in quoted if token.start < word.start() < token.end), None)
        missing = re.search(r"\$\{(\w+)\}", filled)
        if not missing:
            edits.append(Edit(*word.span(), filled))
        elif token is None:
            name = Statement("", 1, "", filled).edited(fill(filled, {}, templates_only=True))
            edits.append(Edit(*word.span(), name.sql, missing[1]))
        elif token.text[0] in '"$':
            edits.append(Edit(*word.span(), filled, missing[1] if token.kind == "quoted" else ""))
    return edits


# By `Tool.template`.
READERS: dict[str, type[Markers]] = {
    "atlas": Atlas,
    "flyway": Flyway,
    "go": GoTemplates,
    "goose": Goose,
    "graphile": Graphile,
    "mybatis": MyBatis,
    "play": Play,
}
