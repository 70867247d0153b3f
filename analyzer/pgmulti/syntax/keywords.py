"""Quotes an identifier only where the server would."""

from pglast.keywords import COL_NAME_KEYWORDS, RESERVED_KEYWORDS, TYPE_FUNC_NAME_KEYWORDS

from pgmulti.source.placeholders import quote_name

_NEED_QUOTES = RESERVED_KEYWORDS | TYPE_FUNC_NAME_KEYWORDS | COL_NAME_KEYWORDS


def quote_identifier(name: str) -> str:
    is_lower_case = name.isascii() and name.isidentifier() and name == name.lower()
    return name if is_lower_case and name not in _NEED_QUOTES else quote_name(name)
