"""The SQL that adds pg_stat_statements to a snapshot. The server removes literals and comments, so none leaves it."""

import os
import re

from pgmulti.server.snapshot.masks import BLOCK_COMMENT, DOLLAR_STRING, DOLLAR_TAG, ESCAPE_STRING, TAG

# The columns that the extension gained with 13 and 14. Its version may be older than the server's.
_NEWER_COLUMNS = {"wal_bytes": "numeric", "wal_records": "bigint", "wal_fpi": "bigint", "toplevel": "boolean"}
_VIEW = """FROM pg_extension e JOIN pg_class c ON relnamespace = extnamespace AND relname = 'pg_stat_statements'
        JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = c.oid AND refobjid = e.oid AND deptype = 'e'
        WHERE extname = 'pg_stat_statements'"""
_MAY_READ = """has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AND NOT EXISTS (
            SELECT FROM pg_proc p WHERE (pronamespace, proname) = (relnamespace, relname)
                AND NOT has_function_privilege(p.oid, 'EXECUTE'))"""


def _up_to(keyword: str) -> str:
    return rf'(?:"[^"]*"|(?!(?<!\$)\m{keyword}\M(?!\$))[^"])*'


_PATTERNS = {
    "may_write": r"copy|insert|merge|refresh|into|create",
    "literal_or_comment": rf"""--[^\n\r]*|{BLOCK_COMMENT}|"[^"]*"|{ESCAPE_STRING}"""
    r"|(?:\m(?:[bBxXnN]|[uU]&))?'(?:[^']|'')*'",
    "dollar_tag": DOLLAR_TAG,
    "dollar_string": DOLLAR_STRING,
    "number": r"(^|[^\w$\u0080-\U0010ffff])\.?\d(?:[\w.]|[eE][-+]\d)*",
    "left_open": rf"""['"]|/\*|\Y\${TAG}\$""",
    # With standard_conforming_strings off, which the statistics do not record, this quote did not end the string.
    "may_go_on": r"^[nN]?'(?:[^\\]|\\[^'])*\\'",
    "copy_target": rf"(?i)^copy\M(?!\s*\(){_up_to('from')}",
    "before_where": rf"(?i)^{_up_to('where')}",
    "copied_query": r"(?i)^(.*\))\s*to\M",
    "writes": r"^(?:insert|merge|refresh)\M|^(?:\(|(?:with|select|prepare|explain)\M).*\m(?:into|create)\M"
    r"|^copy\s*\(.*\minto\M.*\)\s*to\M"
    r"|^create\s+(?:(?:global|local)\s+)?temp(?:orary)?\s+table\M"
    r"|^create\s+(?:unlogged\s+)?(?:table|materialized\s+view)\M.*\mas\M[\s(]*(?:select|with|values|table|execute)\M",
}


def fragment_columns() -> list[str]:
    """Whether this role can read the statistics, and the query for them, which gives no rows if it cannot."""
    nulls = ", ".join(f"NULL::{kind} AS {name}" for name, kind in _NEWER_COLUMNS.items())
    present = ", ".join(
        f"coalesce((SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attname = '{name}'),\n"
        f"            'NULL::{kind} AS {name}')"
        for name, kind in _NEWER_COLUMNS.items()
    )
    return [
        f"""quote_literal(coalesce((SELECT CASE WHEN {_MAY_READ} THEN 'granted' ELSE 'denied' END
        {_VIEW}), 'not installed')) AS pgss_access""",
        f"""coalesce((SELECT format('SELECT dbid, query, calls, rows, %s FROM %s', concat_ws(', ', {present}),
            c.oid::regclass)
        {_VIEW} AND {_MAY_READ}
            AND EXISTS (SELECT FROM pg_settings WHERE name = 'pg_stat_statements.max')),
        'SELECT 0::oid AS dbid, NULL::text AS query, 0 AS calls, 0 AS rows, {nulls} WHERE false') AS pgss_rows""",
    ]


def entries() -> str:
    """More branches for the main query's list of objects."""
    with open(os.path.join(os.path.dirname(__file__), "workload.sql"), encoding="utf-8") as file:
        return re.sub(r"@(\w+)@", lambda name: f"$pattern${_PATTERNS[name[1]]}$pattern$", file.read())
