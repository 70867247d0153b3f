"""Keeps users' text from reading as a command to the CI runner that collects our output."""

from __future__ import annotations

import re

# A runner compares by its locale's collation, which skips invisible characters.
_SKIPPED = r"[^\x00-\x7f]*"
# GitHub takes `##[` anywhere in a line, Azure `##vso[` and TeamCity `##teamcity[`.
_ANYWHERE = re.compile(rf"(#{_SKIPPED}#[^\x00-@\[-`{{-\x7f]*)\[")
_AT_LINE_START = re.compile(rf"(?m)^([^\n!-~]*):(?={_SKIPPED}:)")


def without_inline_commands(text: str) -> str:
    """The escape is JSON's, so a JSON document keeps its value."""
    return _ANYWHERE.sub(r"\1\\u005b", text)


def without_commands(text: str) -> str:
    return _AT_LINE_START.sub(r"\1\\u003a", without_inline_commands(text))
