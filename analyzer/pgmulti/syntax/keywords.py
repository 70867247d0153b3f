"""Quoting a name only where the server would."""

import re

from pglast import keywords

from pgmulti.source.placeholders import quote_name


def quote_identifier(name: str) -> str:
    reserved = name in keywords.RESERVED_KEYWORDS or name in keywords.TYPE_FUNC_NAME_KEYWORDS
    return quote_name(name) if reserved or not re.fullmatch(r"[a-z_][a-z0-9_]*", name) else name
