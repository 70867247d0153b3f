"""Every type change between many types, and every time zone, against the server's own choice of a new file."""

import itertools

import psycopg

import pgmulti

SETUP = """
CREATE EXTENSION citext;
CREATE DOMAIN plain AS varchar(10);
CREATE DOMAIN wider AS varchar(20);
CREATE DOMAIN checked AS text CHECK (VALUE <> '');
CREATE DOMAIN stamp AS timestamp(3);
SET timezone = 'UTC';
"""
FAMILIES = [
    "text; varchar; varchar(10); varchar(20); char(10); char(20); bpchar; name; citext; plain; wider; checked; xml",
    "int2; int4; int8; oid; regclass; numeric; numeric(8); numeric(8,0); numeric(9,2); numeric(12,2); float8",
    "date; timestamp; timestamp(3); timestamp(6); timestamptz; timestamptz(3); timestamptz(6); stamp",
    "time; time(2); time(4); timetz; timetz(2)",
    "interval; interval(3); interval year; interval day; interval day to second(2); interval minute; interval second",
    "bit(4); bit(8); varbit; varbit(4); varbit(8)",
    "text[]; varchar[]; varchar(10)[]; varchar(20)[]; int4[]",
    "inet; cidr",
]


def rewrites_on(connection, create, alter):
    """None where the server refuses the change."""
    try:
        with connection.transaction(force_rollback=True):
            connection.execute(create)
            before = connection.execute("SELECT pg_relation_filenode('t')").fetchone()
            connection.execute(alter)
            return connection.execute("SELECT pg_relation_filenode('t')").fetchone() != before
    except psycopg.errors.ProgrammingError:
        return None


def disagreements(server, changes):
    with server.scratch() as database, psycopg.connect(server.dsn(database), autocommit=True) as connection:
        connection.execute(SETUP)
        observed = {change: rewrites_on(connection, *change) for change in changes}
    accepted = [change for change in changes if observed[change] is not None]
    assert len(accepted) > len(changes) / 2
    script = SETUP.replace("\n", " ") + "".join(f"BEGIN; {create}; {alter}; ROLLBACK;\n" for create, alter in accepted)
    report = pgmulti.check(pgmulti.Source("changes.sql", script), profile=f"pg{server.major}")
    verdicts = {accepted[write.line - 1]: write.verdict for write in report.writes}
    return [change for change in accepted if verdicts.get(change) != ("single" if observed[change] else None)]


def test_type_changes(server):
    changes = [
        (f"CREATE TABLE t (c {old})", f"ALTER TABLE t ALTER c TYPE {new}{using}")
        for family in FAMILIES
        for old, new in itertools.product(family.split("; "), repeat=2)
        for using in ("", f" USING c::{new.partition('(')[0]}")
    ]
    assert disagreements(server, changes) == []


def test_time_zones(newest_server):
    zones = [name for (name,) in newest_server.execute("SELECT name FROM pg_timezone_names WHERE utc_offset = '0'")]
    zones += ["Asia/Tokyo", "utc0", "UTC+1", "0", "+00:00", "-0", "1", "<+00>0", "GMT0BST", "Etc/GMT-0", "Etc/GMT+1"]
    change = "ALTER TABLE t ALTER c TYPE timestamptz"
    changes = [
        (f"SET timezone = '{zone}'; CREATE TABLE t (c timestamp)", change) for zone in zones if "localtime" not in zone
    ]
    assert disagreements(newest_server, changes) == []
