"""A forgiving SQL lexer, for text that the parser cannot take: scripts, templates and broken statements."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

Kind = Literal["word", "quoted", "string", "number", "comment", "symbol"]
# Before Python 3.11.5, a possessive group loses its place when an attempt fails midway (CPython issue 106052). A last
# branch of `(?!)` puts it back, so every such group in this package has one.
# What can start an identifier (a letter, `_`, anything outside ASCII), and what can continue one (also digits and `$`).
LETTER = r"[^\x00-@\[-^`{-\x7f]"
WORD_CHARACTER = r"[^\x00-#%-/:-@\[-^`{-\x7f]"
DOLLAR_TAG = rf"\$(?:{LETTER}(?:{LETTER}|[0-9]|(?!))*+)?\$"
PLAIN_STRING = r"'(?:[^']++|''|(?!))*+'"
# The quoted part of E'...'. It goes on where only a line break stands between two quotes.
ESCAPE_STRING = r"'(?:[^'\\]++|''|\\[\s\S]|'[ \t\f]*+(?:--.*+)?\n(?:[ \t\f\n]|--.*+|(?!))*+'|(?!))*+'"
# One token, in a group named for its Kind. Of a block comment, only the start.
_TOKEN = (
    rf"""(?P<string>[eE]{ESCAPE_STRING}|{PLAIN_STRING}|(?P<tag>{DOLLAR_TAG})[\s\S]*?(?P=tag))"""
    rf"""|(?P<word>{LETTER}(?:(?!\$\{{){WORD_CHARACTER}|(?!))*+)|(?P<quoted>"(?:[^"]++|""|(?!))*+")"""
    r"|(?P<number>\d[\d.]*+(?:[eE][-+]?\d+)?)|(?P<comment>--.*+|/\*)|(?P<symbol>::|\S)"
)
_MAX_NAME_BYTES = 63


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def name(self) -> str:
        """The identifier as the server stores it; other tokens as they are."""
        if self.kind == "word":
            return clip_name(fold_case(self.text))
        return clip_name(self.text[1:-1].replace('""', '"')) if self.kind == "quoted" else self.text


def fold_case(word: str) -> str:
    """Lower-case an identifier as the server does: ASCII letters only."""
    return word.lower() if word.isascii() else "".join(c.lower() if c.isascii() else c for c in word)


def clip_name(name: str, limit: int = _MAX_NAME_BYTES) -> str:
    return name[:limit] if name.isascii() else name.encode(errors="replace")[:limit].decode(errors="ignore")


def block_comment_end(text: str, start: int) -> int | None:
    if text.find("*/", start) < 0:
        return None
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return None


def tokens(text: str, position: int = 0) -> Iterator[Token]:
    """The tokens of `text` without its comments. An unmatched quote is a symbol."""
    pattern = re.compile(_TOKEN)
    while True:
        for found in pattern.finditer(text, position):
            kind = found.lastgroup
            if kind != "comment":
                yield Token(cast(Kind, kind), found[0], found.start())
            elif found[0] == "/*":
                position = block_comment_end(text, found.start()) or len(text)
                break
        else:
            return


def split_names(text: str) -> tuple[str, ...]:
    """The identifiers in a dotted name given as a string, such as a regclass literal."""
    return tuple(token.name for token in tokens(text) if token.kind in ("word", "quoted"))
