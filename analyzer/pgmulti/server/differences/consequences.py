"""Follows which statements may depend on something that differs already. It goes by names, in bodies too."""

import re
from collections import defaultdict
from collections.abc import Iterable

from pgmulti.source.lexer import tokens

_NAME = r"(?:\S+ \. )*(\S+)"
_ROUTINE = re.compile(rf"create (?:or replace )?(?:function|procedure) {_NAME}")
# The group is the object that takes on the statement's other names.
_DEFINITIONS = (
    re.compile(
        rf"create (?:or replace )?(?:constraint )?(?:trigger|policy|(?:unique )?index) .*?\bon (?:only )?{_NAME}"
    ),
    re.compile(rf"create (?:or replace )?rule .*? to {_NAME}"),
    re.compile(
        r"(?:create|alter) (?:\w+ ){0,4}?(?:table|view|domain|type|sequence|schema|extension)"
        rf" (?:if (?:not )?exists )?(?:only )?{_NAME}"
    ),
    re.compile(rf"(?:prepare|declare) {_NAME}"),
)
_PARENT = re.compile(rf"(?:partition of|inherits? \(?) ?{_NAME}")
_LOAD = re.compile(rf"(?:insert into|copy) {_NAME}")
# What describes the server or its storage, and not the script's data.
_SERVER_STATE = re.compile(
    r"pg_(?!catalog$|temp$|sleep|typeof$|trigger_depth$|get_serial_sequence$|advisory|notify$)\w+|information_schema"
    r"|ctid|[xc]m(?:in|ax)|txid_\w+|inet_(?:server|client)_\w+"
)
_SEQUENCE_FUNCTIONS = frozenset({"nextval", "currval", "lastval"})
_STORAGE = r"(?:(?:using|with|on|tablespace) .*?)?"
_OPERATIONS = {
    r"copy (?!\()(?:(?! to ).)* from\b": "copy",
    r"create (?:\w+ )?materialized view\b": "create-matview",
    r"refresh\b": "refresh-matview",
    rf"create (?:\w+ ){{0,2}}table (?:if not exists )?{_NAME} (?:\( [^()]* \) )?{_STORAGE}as\b": "create-table-as",
    r"(?:with .*)?merge into\b": "merge",
    r"(?:with .*)?insert into\b": "insert",
    r"(?:with|select) .*\binto\b": "create-table-as",
}


class Text:
    """A statement's names in lower case, with those in its strings and bodies."""

    def __init__(self, sql: str) -> None:
        self.names: list[str] = []
        words = []
        for token in tokens(sql):
            if token.kind == "string":
                self.names += re.findall(r"\w+", token.text.lower())
            elif token.kind in ("word", "quoted"):
                self.names.append(_plain(token.name))
            words.append("'" if token.kind == "string" else _plain(token.name))
        outline = " ".join(words)
        self.is_explain = outline.startswith("explain ")
        self.is_show = outline.startswith("show ")
        self.outline = re.sub(r"^explain (?:\( [^()]* \) |analy[sz]e |verbose )*", "", outline)
        self.operation = next((name for start, name in _OPERATIONS.items() if re.match(start, self.outline)), None)
        load = _LOAD.match(self.outline) if self.operation and " on conflict " not in outline else None
        # The table that it only adds rows to.
        self.target = load[1] if load else None
        self.reads_server_state = any(map(_SERVER_STATE.fullmatch, self.names)) or bool(
            re.search(r"(?i)\bversion\s*\(|\bserver_version", sql)
        )


def _plain(name: str) -> str:
    return name.lower().replace(" ", "_")


def table_name(qualified: str) -> str:
    return _plain(qualified.partition(".")[2])


class Dependencies:
    """The names that each object's definition mentions."""

    def __init__(self) -> None:
        self._mentions: defaultdict[str, set[str]] = defaultdict(set)
        self._routines: set[str] = set()
        self._show_server_state: set[str] = set()

    def learn(self, text: Text) -> str | None:
        """Returns the name of the object that the statement defines."""
        routine = _ROUTINE.match(text.outline)
        found = routine or next(filter(None, (each.match(text.outline) for each in _DEFINITIONS)), None)
        if not found:
            return None
        name = found[1]
        if routine:
            self._routines.add(name)
        if text.reads_server_state and not text.operation:
            self._show_server_state.add(name)
        # A table that a query filled does not depend on that query afterwards.
        if text.operation != "create-table-as":
            self._mentions[name].update(text.names)
        if parent := _PARENT.search(text.outline):
            self._mentions[parent[1]].add(name)
        return name

    def read_by(self, text: Text) -> set[str]:
        """The names that the statement may read. Adding rows to a table reads only what its routines read."""
        names = list(text.names)
        if text.target in names:
            names.remove(text.target)
            names += self._reached([text.target]) & self._routines
        return self._reached(names)

    def shows_server_state(self, text: Text) -> bool:
        return text.reads_server_state or text.is_show or not self._show_server_state.isdisjoint(self.read_by(text))

    def calls_sequence(self, text: Text) -> bool:
        return not _SEQUENCE_FUNCTIONS.isdisjoint(self.read_by(text))

    def _reached(self, names: Iterable[str]) -> set[str]:
        reached, waiting = set(), set(names)
        while waiting:
            reached.add(name := waiting.pop())
            waiting |= self._mentions.get(name, set()) - reached
        return reached
