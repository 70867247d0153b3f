"""Doubt may hide that a write batches. It never hides a rewrite or a blocker that was seen."""

import pytest

import pgmulti
from support.migrations import EARLIER, diagnostics, findings, trigger

G = trigger()
WIDEN = "ALTER TABLE t ALTER a TYPE bigint;"
UNSEEN_CALL = "SELECT housekeeping.refresh();"
VOLATILE = "CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';"
INLINED = "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1';"
PARTITIONED = "CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);"


def guarded(sql):
    return f"DO $$BEGIN IF EXISTS (SELECT FROM u) THEN {sql} END IF; END$$;"


def on_any_table(sql):
    return f"DO $$DECLARE n text; BEGIN SELECT c INTO n FROM t; EXECUTE format($q${sql}$q$, n); END$$;"


def warnings(sql, earlier="", **options):
    return [each.split(" ", 2)[2] for each in findings(sql, earlier, **options) if " note " not in each]


REWRITE, LOST = "table-rewrite public.", "lost-multi-insert public."
CASES = {
    "type change under a guard": ("", guarded(WIDEN), [REWRITE + "t"]),
    "harmless type change under a guard": ("", guarded("ALTER TABLE t ALTER c TYPE text;"), []),
    "under \\if": ("", f"\\if `true`\n{WIDEN}\n\\endif", [REWRITE + "t"]),
    "under a handler": ("", f"DO $$BEGIN {WIDEN} EXCEPTION WHEN others THEN NULL; END$$;", [REWRITE + "t"]),
    "under a guard that is false": ("", f"DO $$BEGIN IF false THEN {WIDEN} END IF; END$$;", []),
    "new table under a guard": ("", guarded("CREATE TABLE n (a int); ALTER TABLE n ALTER a TYPE bigint;"), []),
    "after an unseen call": (UNSEEN_CALL, WIDEN, [REWRITE + "t"]),
    "harmless after an unseen call": (UNSEEN_CALL, "ALTER TABLE t ALTER c TYPE varchar(20);", []),
    "unseen column": (UNSEEN_CALL, "ALTER TABLE t ALTER z TYPE bigint;", []),
    "repeated after a guard": (guarded(WIDEN), WIDEN, []),
    "partitioned after an unseen call": (PARTITIONED + UNSEEN_CALL, "ALTER TABLE p ADD z serial;", [REWRITE + "p"]),
    "unlogged after an unseen call": (UNSEEN_CALL, "ALTER TABLE t SET UNLOGGED;", [REWRITE + "t"]),
    "logged after an unseen call": (UNSEEN_CALL, "ALTER TABLE t SET LOGGED;", []),
    "own function after an unseen call": (
        VOLATILE + UNSEEN_CALL,
        "ALTER TABLE t ADD z int DEFAULT f();",
        [REWRITE + "t", LOST + "t"],
    ),
    "inlined function after an unseen call": (INLINED + UNSEEN_CALL, "ALTER TABLE t ADD z int DEFAULT f();", []),
    "domain after an unseen call": (
        "CREATE DOMAIN d AS int CHECK (VALUE > 0);" + UNSEEN_CALL,
        "ALTER TABLE t ADD z d;",
        [REWRITE + "t"],
    ),
    "IF NOT EXISTS, of a new column": (UNSEEN_CALL, "ALTER TABLE t ADD IF NOT EXISTS z serial;", [REWRITE + "t"]),
    "IF NOT EXISTS, of an old column": (UNSEEN_CALL, "ALTER TABLE t ADD IF NOT EXISTS a serial;", []),
    "unseen table": ("", "ALTER TABLE x ADD z uuid DEFAULT gen_random_uuid();", [REWRITE + "x", LOST + "x"]),
    "unseen table, identity": ("", "ALTER TABLE x ADD z int GENERATED ALWAYS AS IDENTITY;", [REWRITE + "x"]),
    "unseen table, USING": ("", "ALTER TABLE x ALTER z TYPE int USING length(z::text);", [REWRITE + "x"]),
    "unseen table, IF EXISTS": ("", "ALTER TABLE IF EXISTS x ADD z serial;", [REWRITE + "x"]),
    "unseen table, constant default": ("", "ALTER TABLE x ADD z int DEFAULT 1;", []),
    "unseen table, type change": ("", "ALTER TABLE x ALTER z TYPE bigint;", []),
    "unseen table, conversion": ("", "ALTER TABLE x ALTER z TYPE text USING z::text;", []),
    "unseen function": ("", "ALTER TABLE t ADD z int DEFAULT elsewhere();", []),
    "unknown time zone": ("ALTER TABLE t ADD z timestamp;", "ALTER TABLE t ALTER z TYPE timestamptz;", []),
    "table named at run time": ("", on_any_table("ALTER TABLE %I ADD z serial"), [REWRITE + "t public.u"]),
    "trigger under a guard": ("", guarded(G), [LOST + "t"]),
    "AFTER trigger under a guard": ("", guarded(G.replace("BEFORE", "AFTER")), []),
    "default under a guard": ("", guarded("ALTER TABLE t ALTER b SET DEFAULT random();"), [LOST + "t"]),
    "relabelled under a guard": (
        VOLATILE.replace(";", " STABLE;").replace("1 STABLE", "1") + "ALTER TABLE t ALTER b SET DEFAULT f();",
        guarded("ALTER FUNCTION f() VOLATILE;"),
        [LOST + "t"],
    ),
    "partition's trigger under a guard": (PARTITIONED, guarded(trigger("p1")), [LOST + "p"]),
    "trigger after an unseen call": (UNSEEN_CALL, G, [LOST + "t"]),
    "trigger before an unseen call": ("", G + UNSEEN_CALL, [LOST + "t"]),
    "only an unseen call": (G, UNSEEN_CALL, []),
    "already blocked": (G + UNSEEN_CALL, trigger(name="h"), []),
    "trigger again after a guard": (guarded(G), f"DROP TRIGGER IF EXISTS g ON t; {G}", []),
    "trigger on an unseen table": ("", trigger("x"), [LOST + "x"]),
    "trigger on a table named at run time": ("", on_any_table(trigger("%I")), [LOST + "t public.u"]),
    "trigger after one on a table named at run time": (on_any_table(trigger("%I", "h")), G, [LOST + "t"]),
    "change after one on a table named at run time": (on_any_table(trigger("%I")), "ALTER TABLE t ADD z int;", []),
    "COPY after an unseen call": (G + UNSEEN_CALL, "COPY t FROM 'f';", ["before-row-trigger public.t"]),
    "COPY that omits a column after an unseen call": (
        VOLATILE + "ALTER TABLE t ALTER b SET DEFAULT f();" + UNSEEN_CALL,
        "COPY t (a) FROM 'f'; COPY t FROM 'f';",
        ["volatile-default public.t"],
    ),
    "COPY with no blocker after an unseen call": (UNSEEN_CALL, "COPY t FROM 'f';", []),
    "COPY after a table named at run time": (on_any_table(trigger("%I")), "COPY t FROM 'f';", []),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_a_warning(name):
    earlier, sql, expected = CASES[name]
    assert sorted(warnings(sql, earlier)) == sorted(expected)


# The server rewrites these whatever else has run.
CERTAIN = ("under a handler", "partitioned after an unseen call")


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case[2] and name not in CERTAIN])
def test_the_warning_says_what_it_assumes(name):
    earlier, sql, _ = CASES[name]
    assert all("assum" in each.message for each in diagnostics(sql, earlier) if each.severity == "warning")


def test_the_verdict_stays_unknown_and_needs_no_note():
    report = pgmulti.check(pgmulti.Source("m.sql", WIDEN), schema=pgmulti.Source("s.sql", EARLIER + UNSEEN_CALL))
    assert [write.verdict for write in report.writes] == ["unknown"]
    [found] = report.diagnostics
    assert 'column "a" changes from int4 to int8 (assuming that all is as it was last seen' in found.title


def test_an_assumed_loss_is_an_error_for_a_bulk_loaded_table():
    assert "1 error lost-multi-insert public.t" in findings(guarded(G), bulk_loaded=["t"])


def test_the_audit_shows_a_blocker_that_is_in_doubt():
    report = pgmulti.tables(pgmulti.Source("s.sql", EARLIER + G + UNSEEN_CALL))
    assert {table.verdict for table in report.tables} == {"unknown"}
    loud = [(each.rule, each.tables) for each in report.diagnostics if each.severity == "warning"]
    assert loud == [("before-row-trigger", ("public.t",))]


def test_posix_zones_are_utc():
    sql = "SET timezone = '{}'; ALTER TABLE t ALTER z TYPE timestamptz;"
    for zone, expected in (("posix/UTC", []), ("posix/Etc/GMT+0", []), ("posix/Europe/London", [REWRITE + "t"])):
        assert warnings(sql.format(zone), "ALTER TABLE t ADD z timestamp;") == expected
