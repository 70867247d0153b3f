"""A real migration tool leaves on a server the catalog that pgmulti gets by replaying the same folder.

This runs only on request: PGMULTI_TEST_TOOLS is `all`, or names such as "flyway goose".
"""

import os
import re
import secrets
import socket
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

import pgmulti
from pgmulti.catalog import objects as o
from pgmulti.engine.inputs import each_input
from pgmulti.engine.project.configuration import from_arguments
from pgmulti.engine.project.project import open_project
from pgmulti.engine.run import Observer, Run
from support.command_line import run
from support.migration_tools import TOOLS
from support.postgres import SUPERUSER, as_cluster_owner, running
from support.tool_packages import installed

REQUESTED = os.environ.get("PGMULTI_TEST_TOOLS", "").split()
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "REDGATE_DISABLE_TELEMETRY": "true", "LIQUIBASE_ANALYTICS_ENABLED": "false"}

pytestmark = pytest.mark.skipif(not REQUESTED, reason="the real migration tools run only with PGMULTI_TEST_TOOLS")


@pytest.fixture(scope="module")
def new_database(installations):
    """Makes a database, and gives its URL and JDBC URL. JDBC needs TCP, so the cluster is on loopback."""
    with running(installations[-1]) as server:
        password = secrets.token_hex()
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        server.psql(f"ALTER ROLE {SUPERUSER} PASSWORD '{password}'")
        (server.datadir / "pg_hba.conf").write_text("host all all 127.0.0.1/32 md5\n")
        options = ["-w", "-D", server.datadir, "-l", server.home / "log", "-o", f"-h 127.0.0.1 -p {port}"]
        server.run("pg_ctl", "restart", *options, **as_cluster_owner())
        cluster = f"postgres://{SUPERUSER}:{password}@127.0.0.1:{port}"

        def create(name):
            with psycopg.connect(f"{cluster}/postgres", autocommit=True) as connection:
                connection.execute(f'CREATE DATABASE "{name}"')
            jdbc = f"jdbc:postgresql://127.0.0.1:{port}/{name}?user={SUPERUSER}&password={password}"
            return f"{cluster}/{name}?sslmode=disable", jdbc

        yield create


def catalog_of(profile, own_tables, paths=(), schema=()):
    """Each table's verdict and reasons, columns and triggers. A default is compared by its presence and its verdict."""
    configuration = from_arguments(profile, None, None, isolate=False, single_transaction=None)
    project = open_project(configuration, each_input(paths), each_input(schema))
    replay = Run(project.options)
    replay.run_all(project.scripts, Observer())
    catalog = replay.catalog
    relations = {catalog.qualified(relation): relation for relation in catalog.all(o.Relation)}
    return {
        table.target: (
            table.verdict,
            sorted(reason.rule for reason in table.reasons),
            [(each.name, each.type, each.modifiers, bool(each.default)) for each in relations[table.target].columns],
            [
                (each.name, each.timing, each.events, each.per_row)
                for each in catalog.all(o.Trigger, relations[table.target].id)
            ],
        )
        for table in pgmulti.tables(paths, schema=schema, profile=profile).tables
        if not re.fullmatch(own_tables, table.target)
    }


def test_the_request_names_known_tools():
    assert set(REQUESTED) <= {"all", *(tool.name for tool in TOOLS)}


@pytest.mark.parametrize(
    "tool",
    [tool for tool in TOOLS if not REQUESTED or {"all", tool.name} & set(REQUESTED)],
    ids=lambda tool: tool.name,
)
def test_the_replay_leaves_what_the_tool_does(tool, new_database, installations, tmp_path):
    project, runner, snapshot = tmp_path / "project", tmp_path / "runner", tmp_path / "snapshot.json"
    for path, text in tool.project.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text)
    runner.write_text(tool.runner)
    url, jdbc_url = new_database(tool.name)
    # Nothing else is inherited, so that no variable or file of the user's leads the tool to another database.
    environment = NO_TELEMETRY | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], str(installations[-1].bindir)]),
        "HOME": str(tmp_path),
        "TOOL": str(installed(tool.name, tool.version, tool.install)),
        "RUNNER": str(runner),
        "DATABASE_URL": url,
        "JDBC_URL": jdbc_url,
    }
    done = subprocess.run(
        tool.command, shell=True, cwd=project, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert run("snapshot", url, "--output", snapshot).returncode == 0

    profile = f"pg{installations[-1].major}"
    on_server = catalog_of(profile, tool.own_tables, schema=snapshot)
    assert on_server["public.parcel"][:2] == ("single", ["before-row-trigger"])
    replayed = catalog_of(profile, tool.own_tables, paths=project)
    differing = [table for table in sorted(replayed | on_server) if replayed.get(table) != on_server.get(table)]
    assert differing == sorted(tool.differs), "\n".join(
        f"{table}: replayed {replayed.get(table)}, on the server {on_server.get(table)}" for table in differing
    )
    assert [
        each.message for each in pgmulti.check(project, profile=profile).diagnostics if each.severity == "error"
    ] == []
