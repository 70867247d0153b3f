"""A changelog's properties, which fill `${name}`."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pgmulti.source.layouts.liquibase.nodes import Damaged, Node
from pgmulti.source.placeholders import fill
from pgmulti.source.reading import limits
from pgmulti.source.statement import Statement

_REFERENCE = r"\$\{([^{}]*)\}"
_BUILT_IN = {"database.typename": "postgresql", "database.databaseproductname": "PostgreSQL"}


class Properties(NamedTuple):
    """The properties in force at one place, by their names in lower case.

    The first value of a `shared` (global) one wins, and hides the `local` ones, of which the last wins.
    """

    shared: dict[str, str]
    local: Mapping[str, str]

    @classmethod
    def given(cls, variables: Mapping[str, str]) -> "Properties":
        return cls(_BUILT_IN | {name.lower(): value for name, value in variables.items()}, {})

    def defined(self, values: Mapping[str, str], is_global: bool) -> "Properties":
        lowered = {name.lower(): value for name, value in values.items()}
        if not is_global:
            return self._replace(local={**self.local, **lowered})
        for name, value in lowered.items():
            self.shared.setdefault(name, value)
        return self

    def get(self, node: Node, name: str, default: str = "") -> str:
        """The value of a node's attribute."""
        child = node.child(name)
        return default if child is None else self.expand(child.value.text, child.place).strip()

    def flag(self, node: Node, name: str, default: bool = False) -> bool:
        value = self.get(node, name).lower()
        return value in ("true", "1", "yes", "on", "y", "t") if value else default

    def is_for_postgresql(self, node: Node, name: str = "dbms") -> bool:
        systems = {each.strip() for each in self.get(node, name).lower().split(",")} - {""}
        wanted = {each for each in systems if not each.startswith("!")}
        is_excluded = "none" in systems or "!postgresql" in systems
        return "all" in systems or (not is_excluded and (not wanted or "postgresql" in wanted))

    def expand(self, text: str, place: Statement) -> str:
        """The text with its properties filled in. One without a value stays as it is."""
        if "${" not in text:
            return text
        count = length = 0

        def value(found: re.Match[str], depth: int) -> str:
            nonlocal count, length
            name = found[1].strip().lower()
            known = self.shared.get(name, self.local.get(name))
            if known is None or known == found[0]:
                return found[0]
            count, length = count + bool(depth), length + len(known)
            is_too_long = count > limits.MOST_NESTED_VARIABLES or length > limits.MOST_VARIABLE_CHARACTERS
            if is_too_long or depth > limits.DEEPEST_VARIABLE:
                message = f"the property {found[1]} refers to itself, or expands past the limit"
                raise Damaged(message, place.location(), "give the properties values that do not refer to each other")
            return re.sub(_REFERENCE, lambda inner: value(inner, depth + 1), known)

        return re.sub(_REFERENCE, lambda found: value(found, 0), text)

    def filled(self, statement: Statement) -> Statement:
        if "${" not in statement.text:
            return statement
        values = {name: self.expand(f"${{{name}}}", statement) for name in set(re.findall(_REFERENCE, statement.text))}
        known = {name: value for name, value in values.items() if value != f"${{{name}}}"}
        try:
            return statement.edited(fill(statement.text, known, templates_only=True))
        except limits.LimitExceeded as error:
            raise Damaged(str(error), statement.location(), error.advice) from None


def java_properties(text: str) -> Iterator[tuple[str, str]]:
    """The entries of a .properties file."""
    text = re.sub(r"(?m)^[ \t]*[#!].*", "", text)
    text = re.sub(r"\\(\n[ \t]*|.)", lambda found: "" if found[1][0] == "\n" else found[0], text)
    for name, value in re.findall(r"(?m)^[ \t]*+((?:[^\s=:\\]|\\.)+)[ \t]*[=:]?[ \t]*(.*)", text):
        yield _unescaped(name), _unescaped(value)


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if found[1][1:] else {"n": "\n", "t": "\t", "r": "\r"}.get(found[1], found[1])

    return re.sub(r"\\(u(?!0000)[0-9a-fA-F]{4}|.)", character, text).encode(errors="replace").decode()
