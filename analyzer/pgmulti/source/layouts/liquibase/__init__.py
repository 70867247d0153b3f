"""Liquibase: a changelog is one script, which runs its changesets and those of the files that it includes.

This module only recognises a changelog. The others are imported once one is met.
"""

import re

from pgmulti.source.reading.files import Source, head

DOCUMENT_SUFFIXES = (".xml", ".yaml", ".yml", ".json")
_ROOT = r"""(?m)<(?:\w+:)?databaseChangeLog\b|(?:^|[{,])[ \t]*["']?databaseChangeLog["']?\s*:"""


def is_changelog(source: Source) -> bool:
    """Whether the file is a changelog in XML, YAML, JSON or formatted SQL."""
    if not source.path.lower().endswith(DOCUMENT_SUFFIXES):
        return is_formatted_sql(head(source, 512))
    start = head(source, 1 << 14)
    return "databaseChangeLog" in start and re.search(_ROOT, start) is not None


def is_formatted_sql(text: str) -> bool:
    return "liquibase" in text[:512].lower() and re.match(r"(?i)\s*--\s*liquibase\s*formatted", text) is not None
