"""DROP ... CASCADE takes the defaults and views that it takes on the server, and no others."""

import contextlib

import psycopg
import pytest

from pgmulti.catalog.bound import Either
from pgmulti.catalog.objects import Relation
from pgmulti.replay.session import Cluster
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti_rules.profile import load_profile
from support.postgres import MAJORS, Server
from support.scripts import check
from support.sections import Sections

SECTIONS = Sections("dependencies.txt")
_LEFT = """
SELECT relname FROM pg_class WHERE relname ~ '^holder_' AND (relkind = 'v' OR oid IN (SELECT adrelid FROM pg_attrdef))
"""


def holders() -> dict[str, str]:
    forms = [f"TABLE {{}} (c text DEFAULT ({expression})::text)" for expression in SECTIONS.items("expressions")]
    forms += (f"VIEW {{}} AS {query}" for query in SECTIONS.items("queries"))
    return {f"holder_{n}": "CREATE " + form.replace("{}", f"holder_{n}", 1) for n, form in enumerate(forms)}


def left_on_server(server: Server) -> tuple[dict[str, str], dict[str, set[str]]]:
    """An older version may lack what a holder uses. The newest takes them all."""
    accepted, left = {}, {}
    with server.scratch() as database, psycopg.connect(server.dsn(database), autocommit=True) as connection:
        connection.execute(SECTIONS.text("schema"))
        for name, statement in holders().items():
            with contextlib.suppress(*() if server.major == MAJORS[-1] else (psycopg.ProgrammingError,)):
                connection.execute(statement)
                accepted[name] = statement
        for drop in SECTIONS.items("drops"):
            with connection.transaction(force_rollback=True):
                connection.execute(f"{drop} CASCADE")
                left[drop] = {name for (name,) in connection.execute(_LEFT)}
    assert len(accepted) > 0.9 * len(holders())
    return accepted, left


def fate(holder: Relation | None) -> str:
    if holder is None:
        return "gone"
    default = holder.columns[0].default if holder.columns else None
    if holder.doubt or (default and isinstance(default.expression, Either)):
        return "unknown"
    return "kept" if holder.kind == "view" or default else "gone"


def test_a_cascade_reaches_what_it_reaches_on_the_server(server: Server) -> None:
    accepted, left = left_on_server(server)
    cluster = Cluster(load_profile(f"pg{server.major}"), {}, keep_history=True)

    def run(script: str) -> None:
        cluster.run(read_script(Source("drops.sql", script), {}), lambda step: None)

    run(SECTIONS.text("schema") + ";\n" + ";\n".join(accepted.values()))
    differing = []
    for drop, kept in left.items():
        mark = cluster.catalog.mark()
        run(f"{drop} CASCADE")
        tables = {table.name: table for table in cluster.catalog.all(Relation)}
        for name, statement in accepted.items():
            if (ours := fate(tables.get(name))) != ("kept" if name in kept else "gone"):
                differing.append(f"{statement}: {ours} after {drop}")
        cluster.catalog.undo(mark)
    assert not differing, "\n".join(sorted(differing))


def test_the_server_s_own_text_search_objects_outlive_any_cascade(server: Server) -> None:
    calls = "SELECT format('to_tsvector(%L, timeofday())', cfgname) FROM pg_ts_config UNION ALL "
    calls += "SELECT format('ts_lexize(%L, timeofday())', 'pg_catalog.' || dictname) FROM pg_ts_dict"
    defaults = [call for (call,) in server.execute(calls)]
    script = "".join(f"CREATE TABLE t{n} (a int, b text DEFAULT {call});" for n, call in enumerate(defaults))
    script += "DROP SCHEMA aside CASCADE;" + "".join(f"COPY t{n} (a) FROM 'f';" for n in range(len(defaults)))
    assert [write.verdict for write in check(script).writes] == ["single"] * len(defaults)


@pytest.mark.parametrize(
    ("language", "extension", "verdict"),
    [
        ("plv8", "plv8", "unknown"),
        ("plcoffee", "plv8", "unknown"),
        ("plv8", "postgis", "single"),
        ("plcoffee", "hstore", "single"),
        ("plpgsql", "postgis", "single"),
        ("PLpgSQL", "plv8", "single"),
        ("c", "plv8", "single"),
    ],
)
def test_an_extension_may_take_only_the_functions_in_a_language_that_it_may_hold(language, extension, verdict):
    script = f"""CREATE EXTENSION plv8; CREATE EXTENSION postgis; CREATE EXTENSION hstore;
    CREATE FUNCTION f() RETURNS trigger LANGUAGE {language} AS 'body';
    CREATE TRIGGER g BEFORE INSERT ON crate FOR EACH ROW EXECUTE FUNCTION f();
    CREATE FUNCTION standard() RETURNS float8 RETURN random(); CREATE TABLE t (a int, b float8 DEFAULT standard());
    DROP EXTENSION {extension} CASCADE; COPY crate FROM 'f'; COPY t (a) FROM 'f';"""
    assert [write.verdict for write in check(script).writes] == [verdict, "single"]


@pytest.mark.parametrize(
    ("placed", "verdict"),
    [
        ('CREATE COLLATION aside.c FROM "C"', "unknown"),
        ('SET search_path = aside; CREATE COLLATION c FROM "C"; RESET search_path', "unknown"),
        ('CREATE COLLATION c FROM "C"; ALTER COLLATION c SET SCHEMA aside', "unknown"),
        ('CREATE COLLATION c FROM "C"; ALTER COLLATION c RENAME TO d', "single"),
    ],
)
def test_only_a_schema_with_a_collation_puts_other_schemas_tables_in_doubt(placed, verdict):
    script = f"CREATE SCHEMA aside; {placed}; DROP SCHEMA aside CASCADE; COPY slow FROM 'f';"
    assert [write.verdict for write in check(script).writes] == [verdict]
