"""A table made from a query has the server's column names, types and modifiers, which later statements rely on."""

import contextlib

import psycopg
import pytest

from pgmulti.catalog.objects import Relation
from pgmulti.replay.session import Cluster
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti_rules.profile import load_profile
from support.postgres import MAJORS, Server
from support.sections import Sections

SECTIONS = Sections("output_types.txt")
SCHEMA = SECTIONS.text("schema")
_TYPES = """
SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
FROM pg_attribute WHERE attrelid = 'made'::regclass AND attnum > 0
"""


def queries(section: str) -> list[str]:
    parts = SECTIONS.items(section)
    return [each if each.startswith(("SELECT", "WITH", "VALUES")) else f"SELECT {each} AS c FROM s" for each in parts]


def replay(script: str, major: int = 18) -> dict[str, Relation]:
    cluster = Cluster(load_profile(f"pg{major}"), {})
    cluster.run(read_script(Source("types.sql", script), {}), lambda step: None)
    return {table.name: table for table in cluster.catalog.all(Relation)}


def outcomes(server: Server, selects: list[str]) -> dict[str, str]:
    """An older version may lack what a query uses. The newest takes them all."""
    script, accepted = SCHEMA, {}
    with server.scratch() as database, psycopg.connect(server.dsn(database), autocommit=True) as connection:
        connection.execute(SCHEMA)
        for n, select in enumerate(selects):
            passed_over = () if server.major == MAJORS[-1] else (psycopg.ProgrammingError, psycopg.DataError)
            with contextlib.suppress(*passed_over), connection.transaction(force_rollback=True):
                connection.execute(f"CREATE TABLE made AS {select}")
                [(columns,)] = connection.execute(_TYPES)
                script += f"CREATE TABLE made_{n} AS {select}; CREATE TABLE told_{n} ({columns});"
                accepted[n] = select
    assert len(accepted) > 0.7 * len(selects)
    tables = replay(script, server.major)
    return {select: outcome(tables[f"made_{n}"], tables[f"told_{n}"]) for n, select in accepted.items()}


def outcome(made: Relation, told: Relation) -> str:
    if made.gap("columns"):
        return "unknown"
    if [column.name for column in made.columns] != [column.name for column in told.columns]:
        return "wrong"
    pairs = [pair for pair in zip(made.columns, told.columns, strict=True) if pair[0].type and not pair[0].doubt]
    if any((ours.type, ours.modifiers) != (theirs.type, theirs.modifiers) for ours, theirs in pairs):
        return "wrong"
    return "right" if len(pairs) == len(made.columns) else "unknown"


def test_columns_are_those_that_the_server_gives(server: Server) -> None:
    unplanned = [f"{select} WITH NO DATA" for select in queries("up to the planner")]
    found = outcomes(server, queries("known") + unplanned)
    assert found == dict.fromkeys(found, "right")


def test_the_others_are_never_wrong(server: Server) -> None:
    found = outcomes(server, queries("up to the planner") + queries("not followed"))
    assert [select for select in found if found[select] == "wrong"] == []


@pytest.mark.parametrize("select", ["SELECT v FROM s", "SELECT coalesce(v, v) FROM s", "SELECT * FROM (TABLE s) q"])
def test_the_copy_of_a_column_whose_type_is_in_doubt_is_in_doubt(select: str) -> None:
    script = f"""CREATE TABLE s (v varchar(5));
    DO $$ BEGIN IF random() < 0.5 THEN ALTER TABLE s ALTER v TYPE varchar(9); END IF; END $$;
    CREATE TABLE made AS {select};"""
    tables = replay(script)
    assert tables["made"].columns[0].doubt == tables["s"].columns[0].doubt is not None
