"""The actions of Go's text/template that tern's migrations use: `template`, and `if` as far as it can be known."""

import os
import re
from collections.abc import Iterator

from pgmulti.source.errors import InputError
from pgmulti.source.events import Event, Unfollowable
from pgmulti.source.layouts.markers import Markers, settings_in
from pgmulti.source.placeholders import fill
from pgmulti.source.psql.conditions import Conditions
from pgmulti.source.reading.files import Source, looked_at, open_text
from pgmulti.source.statement import Edit, Statement

# A comment, or an action that is not just a value. Values are placeholders.
_ACTION = (
    r"(?s)\{\{-?\s*(?:/\*.*?\*/|(?P<verb>template|else\s+if|if|else|end|range|with|define|block)\b(?P<rest>[^{}]*?))"
    r"\s*-?\}\}"
)
_OPERAND = r'"[^"\\]*"|\.\w+'
_AS_PSQL = {"else if": "elif", "else": "else", "end": "endif"}


class GoTemplates(Markers):
    """Between statements, each action is followed as it comes. Inside one, the actions become edits."""

    is_plain = False

    def start(self, head: str) -> Iterator[Event]:
        self._folder = os.path.dirname(self._file.client.first_file)
        self._file.splitter.command = re.compile(_ACTION)
        for folder in (self._folder, os.path.join(self._folder, os.pardir)):
            for name, value in settings_in(os.path.normpath(os.path.join(folder, "tern.conf")), "data").items():
                if "{{" not in value:
                    self._file.client.variables.setdefault(name, value)
        return super().start(head)

    def enter(self, marker: Statement) -> Iterator[Event]:
        action, conditions = re.match(_ACTION, marker.text), self._file.conditions
        if not action:
            yield from super().enter(marker)
        elif self.skipping or not action["verb"]:
            return
        elif action["verb"] != "template":
            yield from self._step(conditions, action, marker)
        elif conditions.skipping:
            return
        elif path := self._included(action):
            yield from self._file.include(path, marker.location())
        else:
            yield Unfollowable("the template is not a file", marker.location())

    def edits(self, statement: Statement) -> list[Edit]:
        """No edits unless every action can be followed. They then stay as placeholders, which put it in doubt."""
        conditions, edits, position, depth = Conditions(False), [], 0, 0
        for action in re.finditer(_ACTION, statement.text):
            start = position if conditions.skipping else action.start()
            text: str | None = ""
            if action["verb"] == "template":
                text = "" if conditions.skipping else self._text_of(action)
            elif action["verb"]:
                list(self._step(conditions, action, statement))
                depth += -1 if action["verb"] == "end" else not action["verb"].startswith("else")
            if text is None or conditions.in_doubt or depth < 0:
                return []
            edits.append(Edit(start, position := action.end(), text))
        return [] if depth else edits

    def _step(self, conditions: Conditions, action: re.Match[str], at: Statement) -> Iterator[Event]:
        verb = " ".join(action["verb"].split())
        holds = False if verb == "define" else self._holds(action["rest"]) if verb.endswith("if") else None
        return conditions.step(_AS_PSQL.get(verb, "if"), holds, False, at.location())

    def _holds(self, condition: str) -> bool | None:
        """A variable, its `not`, or `eq` or `ne` of variables and strings. tern's variables are strings."""
        found = re.fullmatch(rf"\s*(not|eq|ne|)((?:\s*(?:{_OPERAND}))+)\s*", condition)
        if not found:
            return None
        variables = self._file.client.variables
        values = [each[1:-1] if each[0] == '"' else variables.get(each[1:]) for each in re.findall(_OPERAND, found[2])]
        if None in values:
            return None
        holds = values[0] in values[1:] if found[1] in ("eq", "ne") else bool(values[0])
        return holds != (found[1] in ("not", "ne"))

    def _included(self, action: re.Match[str]) -> str | None:
        name = re.match(r'\s*"([^"]+\.sql)"', action["rest"])
        return os.path.normpath(os.path.join(self._folder, name[1])) if name else None

    def _text_of(self, action: re.Match[str]) -> str | None:
        if not (path := self._included(action)) or not os.path.isfile(looked_at(path)):
            return None
        try:
            with open_text(Source(path)) as stream:
                part = Statement(path, 1, "", stream.read())
        except InputError:
            return None
        part = part.edited(fill(part.text, self._file.client.variables, templates_only=True))
        return None if part.placeholders or re.search(_ACTION, part.text) else part.sql
