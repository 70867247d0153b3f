import re

from pglast import keywords


def needs_quotes(name: str) -> bool:
    reserved = name in keywords.RESERVED_KEYWORDS or name in keywords.TYPE_FUNC_NAME_KEYWORDS
    return reserved or not re.fullmatch(r"[a-z_][a-z0-9_]*", name)
