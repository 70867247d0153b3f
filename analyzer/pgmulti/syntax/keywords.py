"""Quoting a name only where the server would."""

from __future__ import annotations

import functools

from pgmulti.source.placeholders import quote_name
from pgmulti.syntax.libpg_query import GrammarError, parse_to_json


@functools.lru_cache(maxsize=4096)
def quote_identifier(name: str) -> str:
    is_lower_case = name.isascii() and name.isidentifier() and name == name.lower()
    return name if is_lower_case and not _is_reserved(name) else quote_name(name)


def _is_reserved(word: str) -> bool:
    """The grammar itself says whether the word can name a table. No keyword with a digit is reserved."""
    if not word.replace("_", "").isalpha():
        return False
    try:
        parse_to_json(f"TRUNCATE {word}")
    except GrammarError:
        return True
    return False
