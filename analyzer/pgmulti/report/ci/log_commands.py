"""Keeps users' text from reading as a command to the CI runner that collects our output."""

import re

# A runner compares by its locale's collation, which skips invisible characters.
_SKIPPED = r"[^\x00-\x7f]*"
# GitHub takes `##[` anywhere in a line, Azure `##vso[` and TeamCity `##teamcity[`.
_ANYWHERE = rf"(#{_SKIPPED}#[^\x00-@\[-`{{-\x7f]*)\["
_AT_LINE_START = rf"(?m)^([^\n!-~]*):(?={_SKIPPED}:)"


def without_inline_commands(text: str) -> str:
    """The escape is JSON's, so a JSON document keeps its value."""
    return re.sub(_ANYWHERE, r"\1\\u005b", text) if "#" in text else text


def without_commands(text: str) -> str:
    text = without_inline_commands(text)
    return re.sub(_AT_LINE_START, r"\1\\u003a", text) if "::" in text or not text.isascii() else text
