"""Finds the tables that a database's triggers can insert into. The WAL does not say who wrote a record."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pgmulti.server.verify.wal_reader import Connection

# Objects with lower ids come with the server.
FIRST_USER_ID = 16384
# Each user function, view and rule with its text, and whether a trigger calls it. Bytes suit any client encoding.
_DEFINITIONS = f"""
WITH called AS (
  SELECT tgfoid FROM pg_catalog.pg_trigger WHERE NOT tgisinternal AND tgenabled <> 'D'
  UNION SELECT evtfoid FROM pg_catalog.pg_event_trigger WHERE evtenabled <> 'D'
), definitions (name, body, is_called, is_readable) AS (
  SELECT proname, prosrc, p.oid IN (TABLE called), lanname IN ('plpgsql', 'sql') AND prosrc <> ''
  FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang WHERE p.oid >= {FIRST_USER_ID}
  UNION ALL
  SELECT c.relname, used.relname::text, false, true
  FROM pg_catalog.pg_rewrite r JOIN pg_catalog.pg_class c ON c.oid = ev_class
  JOIN pg_catalog.pg_depend ON classid = r.tableoid AND objid = r.oid AND refclassid = c.tableoid
  JOIN pg_catalog.pg_class used ON used.oid = refobjid WHERE r.oid >= {FIRST_USER_ID}
)
SELECT pg_catalog.convert_to(name::text, 'UTF8'), pg_catalog.convert_to(body, 'UTF8'), is_called, is_readable
FROM definitions WHERE EXISTS (TABLE called)
"""


def _mentions(text: str, name: str) -> bool:
    spelled = re.escape(name).replace('"', '"{1,2}')
    return bool(re.search(rf"(?i)(?<![\w$]){spelled}(?![\w$])", text))


class TriggerCode(NamedTuple):
    """The text that triggers can run. With `is_open_ended`, some of it is dynamic SQL or in another language."""

    text: str = ""
    is_open_ended: bool = False

    def may_write(self, qualified_names: Iterable[str]) -> bool:
        # An UPDATE inserts too, when it moves a row to another partition.
        writes = any(_mentions(self.text, command) for command in ("insert", "merge", "copy", "update", "create"))
        named = any(_mentions(self.text, name.partition(".")[2]) for name in qualified_names)
        return self.is_open_ended or (writes and named)


def trigger_code(session: Connection) -> TriggerCode:
    """The functions of the enabled triggers, with the functions, views and rules that those name."""
    rows = [(name.decode(), body.decode(), *flags) for name, body, *flags in session.execute(_DEFINITIONS)]
    text, is_open_ended = "", False
    while reached := {(name, body, *flags) for name, body, *flags in rows if flags[0] or _mentions(text, name)}:
        rows = [row for row in rows if row not in reached]
        text += "".join(f"\n{body}" for _, body, _, _ in reached)
        is_open_ended |= not all(is_readable for *_, is_readable in reached)
    return TriggerCode(text, is_open_ended or _mentions(text, "execute"))
