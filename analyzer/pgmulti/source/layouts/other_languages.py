"""Tells a migration that is not a SQL script from the other files in its folder."""

import os
import re
from collections.abc import Container

from pgmulti.source.layouts.common import is_sql, read_text

_CODE_SUFFIXES = (
    *(".go", ".py", ".java", ".kt", ".kts", ".scala", ".groovy", ".clj", ".rb", ".pl", ".lua", ".php", ".rs"),
    *(".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".coffee", ".cs", ".fs", ".vb", ".ex", ".exs", ".erl", ".hs"),
    *(".swift", ".dart", ".cr", ".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd", ".fizz", ".hcl"),
)
# SQL under another suffix, or with a second one, as a template or an archive has.
_SQL_LIKE = r"(?i)\.(?:(?:p|pg)?sql\.[\w.]+|(?:ddl|dml|plpgsql|plsql|pgs|sqlt|prc|fnc|trg)(?:\.\w+)?)$"
_BYSTANDER = (
    r"(?i)(?:\.(?:md|rst|adoc|html?|pdf|png|jpe?g|gif|svg|log|out|expected|snap|csv|tsv|dat|lock|sum|md5|sha\d*|sig|asc"
    r"|conf|license|map|pyc|class|bak|backup|old|orig|rej|swp|tmp|disabled|skip|example|sample|patch|diff)|~"
    r"|_test\.(?:go|py|exs)|_spec\.rb|\.(?:test|spec|d)\.[cm]?[jt]s)$"
)
# As SQL has it, and as a tool's own operations do: `create_table`, `addColumn`.
_MENTIONS_DDL = (
    r"(?i)\b(?:create|alter|drop|add|rename)[\s_-]*(?:or\s+replace\s+|constraint\s+)?"
    r"(?:table|column|trigger|function|rule|view|domain|constraint|default)"
)
_SEARCHED_LENGTH = 1 << 16


def is_code(path: str) -> bool:
    return path.lower().endswith(_CODE_SUFFIXES)


def is_sql_like(path: str) -> bool:
    return re.search(_SQL_LIKE, os.path.basename(path)) is not None


def may_be_migration(path: str, present: Container[str]) -> bool:
    """Whether a file that is not a SQL script would change the schema, if its layout runs it."""
    if is_sql(path) or re.search(_BYSTANDER, os.path.basename(path)) or not os.path.isfile(path):
        return False
    stem = os.path.splitext(path)[0]
    folder, name = os.path.split(stem)
    is_rendered = is_sql(stem) and stem in present
    # db-migrate generates a script that only runs this SQL file.
    if is_rendered or os.path.join(folder, "sqls", f"{name}-up.sql") in present:
        return False
    return is_code(path) or is_sql_like(path) or bool(re.search(_MENTIONS_DDL, read_text(path, _SEARCHED_LENGTH)))
