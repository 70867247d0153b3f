"""Recognizes the statements that contain semicolons: CREATE RULE, and routines with BEGIN ATOMIC."""

import re

from pgmulti.source.lexer import tokens


def may_nest(text: str) -> bool:
    lowered = text.lower()
    return ("rule" in lowered or "atomic" in lowered) and re.search(r"(?i)\b(?:rule|atomic)\b", text) is not None


class Nesting:
    """Says whether a semicolon is inside a rule's action list or a BEGIN ATOMIC body.

    psql also reads on after any unclosed parenthesis, which would let one typo swallow the rest of the file.
    """

    def __init__(self, start: int) -> None:
        self._read = start
        self._kind = ""
        self._depth = 0

    def is_open(self, text: str, end: int) -> bool:
        words = [token.text.lower() for token in tokens(text[self._read : end])]
        self._read = end
        self._kind = self._kind or next((word for word in words if word not in ("create", "or", "replace")), "")
        if self._kind == "rule":
            self._depth += words.count("(") - words.count(")")
        else:
            if self._kind == "schema" and self._depth == 1 and words[:1] == ["end"]:
                # From 19, a routine can be one of a schema's elements, and more of them may follow its END.
                self._depth, words = 0, ["create", "schema", *words[1:]]
            while body := _atomic_body(words):
                self._depth, words = self._depth + 1, body
            self._depth -= words == ["end", ";"]
        return self._depth > 0


def _atomic_body(words: list[str]) -> list[str]:
    """What follows BEGIN ATOMIC in a routine's definition. Neither word is reserved, so they count only there."""
    if words[:2] == ["create", "schema"]:
        starts = [position for position, word in enumerate(words) if word == "create"]
        return _atomic_body(words[starts[-1] :]) if starts[-1] else []
    if words[:1] != ["create"] or words[3 if words[1:2] == ["or"] else 1 :][:1] not in (["function"], ["procedure"]):
        return []
    depth = 0
    for position, word in enumerate(words):
        depth += (word == "(") - (word == ")")
        if not depth and words[position : position + 2] == ["begin", "atomic"]:
            return words[position + 2 :]
    return []
