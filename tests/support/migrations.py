"""Check one migration on top of an earlier one."""

from typing import Any

import pgmulti

EARLIER = """
CREATE TABLE t (a int, b int, c varchar(10));
CREATE TABLE u (a int);
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
"""


def trigger(table: str = "t", name: str = "g") -> str:
    return f"CREATE TRIGGER {name} BEFORE INSERT ON {table} FOR EACH ROW EXECUTE PROCEDURE stamp();"


def diagnostics(sql: str, earlier: str = "", **options: Any) -> tuple[pgmulti.Diagnostic, ...]:
    schema = pgmulti.Source("earlier.sql", EARLIER + earlier)
    assert "rejected-statement" not in [each.rule for each in pgmulti.check(schema, **options).diagnostics]
    return pgmulti.check(pgmulti.Source("migration.sql", sql), schema=schema, **options).diagnostics


def findings(sql: str, earlier: str = "", **options: Any) -> list[str]:
    """Each as `line severity rule tables`."""
    found = diagnostics(sql, earlier, **options)
    return [" ".join((str(each.line), each.severity, each.rule, *each.tables)) for each in found]
