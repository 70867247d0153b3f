"""DROP ... CASCADE takes the defaults and views that it takes on the server, and no others."""

import contextlib

import psycopg

from pgmulti.catalog.bound import Either
from pgmulti.catalog.objects import Relation
from pgmulti.replay.session import Cluster
from pgmulti.source.files import Source
from pgmulti.source.script import read_script
from pgmulti_rules.profile import load_profile
from support.postgres import MAJORS, Server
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
