"""Find installed PostgreSQL servers, and run throwaway clusters that only a private Unix socket reaches."""

import itertools
import os
import pwd
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

MAJORS = range(10, 19)
SUPERUSER = "postgres"
PORT = 5432  # Only names the socket file.
PROGRAMS = ("postgres", "initdb", "pg_ctl", "psql", "pg_dump", "pg_waldump")
SYSTEM_BINDIRS = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql@*/bin")
SETTINGS = {
    "autovacuum": "off",
    "fsync": "off",
    "full_page_writes": "off",
    "min_wal_size": "32MB",
    "shared_buffers": "16MB",  # Every checkpoint and DROP DATABASE scans them all.
    "timezone": "UTC",
}
# Waits for its input to close, which happens however the tests end, SIGKILL included.
JANITOR = 'read -r _; "$1" -D "$2/data" -m immediate stop; rm -rf "$2"'


class ServerError(Exception):
    """A server is missing, or one of its programs failed."""


@dataclass(frozen=True)
class Installation:
    major: int
    version: str
    bindir: Path


def servers_folder() -> Path:
    """The folder that holds <major>/bin."""
    if named := os.environ.get("PGMULTI_TEST_SERVERS"):
        return Path(named).resolve()
    if os.geteuid() == 0:
        # Root's home is usually closed to the unprivileged user that runs the server.
        return Path("/var/cache/pgmulti-tests")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pgmulti-tests"


def demanded_majors() -> list[int]:
    words = os.environ.get("PGMULTI_TEST_VERSIONS", "").split()
    if words == ["all"]:
        return list(MAJORS)
    if not set(words) <= set(map(str, MAJORS)):
        raise ServerError(f"PGMULTI_TEST_VERSIONS takes 'all' or majors from {MAJORS[0]} to {MAJORS[-1]}, not {words}")
    return sorted(set(map(int, words)))


def find_installations() -> dict[int, Installation]:
    """One installation per supported major, preferring the servers folder to the system's."""
    bindirs = sorted(servers_folder().glob("*/bin"))
    bindirs += [bindir for pattern in SYSTEM_BINDIRS for bindir in sorted(Path("/").glob(pattern))]
    if on_path := shutil.which("postgres"):
        bindirs.append(Path(on_path).resolve().parent)
    found: dict[int, Installation] = {}
    for bindir in bindirs:
        if all(os.access(bindir / program, os.X_OK) for program in PROGRAMS):
            banner = subprocess.run([bindir / "postgres", "--version"], capture_output=True, text=True).stdout
            version = re.search(r"\(PostgreSQL\) ((\d+)\S*)", banner)
            if version and (major := int(version[2])) in MAJORS:
                found.setdefault(major, Installation(major, version[1], bindir))
    return found


@cache
def majors_under_test() -> tuple[int, ...]:
    """Those demanded, installed or not, or else all that are installed; oldest first."""
    return tuple(demanded_majors() or sorted(find_installations()))


@cache
def installations_under_test() -> tuple[Installation, ...]:
    """One for each major under test, and never none."""
    found, majors = find_installations(), majors_under_test()
    missing = [str(major) for major in majors if major not in found]
    if missing or not majors:
        wanted = " ".join(missing) or "server"
        raise ServerError(
            f"no PostgreSQL {wanted} on this system. tests/run installs it with micromamba, mamba, conda or apt; "
            f"without those, install it with contrib as {servers_folder()}/<major>/bin/postgres"
        )
    return tuple(found[major] for major in majors)


class Server:
    """A running cluster; `running` makes one."""

    def __init__(self, installation: Installation, home: Path) -> None:
        self.installation = installation
        self.major = installation.major
        self.bindir = installation.bindir
        self.home = home
        self.datadir = home / "data"
        # The server gets this too, so that postgres_fdw without a host loops back to this cluster and no other.
        self.environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "LC_ALL": "C",
            "PGCLIENTENCODING": "UTF8",
            "PGHOST": str(home),
            "PGPORT": str(PORT),
            "PGUSER": SUPERUSER,
        }
        self._admin: psycopg.Connection | None = None
        self._scratch_names: set[str] = set()

    def dsn(self, database: str = "postgres") -> str:
        return make_conninfo(host=str(self.home), port=PORT, user=SUPERUSER, dbname=database)

    def run(
        self, program: str, *arguments: str | Path, check: bool = True, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        """Run one of this version's programs, such as pg_dump, against this cluster."""
        done = subprocess.run(
            [self.bindir / program, *arguments],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            **{"cwd": self.home, "env": self.environment, "input": "", "timeout": 120} | options,
        )
        if check and done.returncode:
            raise ServerError(f"{program} {self.installation.version} failed: {done.stderr.strip()}")
        return done

    def psql(self, script: str, database: str = "postgres", *, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Run a script up to its first error. `stdout` holds the bare rows, with '|' between columns."""
        return self.run("psql", "-XqAt", "--set=ON_ERROR_STOP=1", "--dbname", database, input=script, check=check)

    def execute(self, statement: str | sql.Composed) -> psycopg.Cursor:
        """Run one statement in the database `postgres`, without the cost of a new process and connection."""
        if self._admin is None:
            self._admin = psycopg.connect(self.dsn(), autocommit=True)
        return self._admin.execute(statement)

    @contextmanager
    def scratch(self) -> Iterator[str]:
        """An empty database, dropped afterwards with the roles made meanwhile: `scratch`, or `scratch_2` in that."""
        names = itertools.chain(["scratch"], (f"scratch_{number}" for number in itertools.count(2)))
        name = next(name for name in names if name not in self._scratch_names)
        roles_before = self._roles()
        # The default from 15 on writes the whole template to the WAL, which is slower.
        strategy = "STRATEGY file_copy" if self.major >= 15 else ""
        self.execute(f"CREATE DATABASE {name} TEMPLATE template0 {strategy}")
        self._scratch_names.add(name)
        try:
            yield name
        finally:
            self.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")
            self.execute(f"DROP DATABASE {name}")
            self._scratch_names.remove(name)
            for role in self._roles() - roles_before:
                self.execute(sql.SQL("DROP OWNED BY {0}; DROP ROLE {0}").format(sql.Identifier(role)))

    def close(self) -> None:
        if self._admin is not None:
            self._admin.close()

    def _roles(self) -> set[str]:
        return {name for (name,) in self.execute("SELECT rolname FROM pg_authid")}


@contextmanager
def running(installation: Installation, settings: Mapping[str, str] | None = None) -> Iterator[Server]:
    """A new cluster, stopped and removed afterwards. `settings` go into its postgresql.conf."""
    owner = as_cluster_owner()
    home = Path(tempfile.mkdtemp(prefix="pgmulti-", dir=_memory_folder()))
    janitor = subprocess.Popen(
        ["/bin/sh", "-c", JANITOR, "janitor", installation.bindir / "pg_ctl", home],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
        **owner,
    )
    with janitor, closing(Server(installation, home)) as server:
        if owner:
            os.chown(home, owner["user"], owner["group"])
        _create_cluster(server, owner, SETTINGS | dict(settings or {}))
        log = home / "log"
        started = server.run("pg_ctl", "start", "-w", "-D", server.datadir, "-l", log, check=False, **owner)
        if started.returncode:
            raise ServerError(f"PostgreSQL {installation.version} did not start:\n{started.stderr}{log.read_text()}")
        yield server


def _create_cluster(server: Server, owner: dict[str, Any], settings: dict[str, str]) -> None:
    try:
        server.run("initdb", "-N", "-A", "trust", "-E", "UTF8", "--locale=C", "-U", SUPERUSER, server.datadir, **owner)
    except PermissionError as error:
        raise ServerError(
            f"the server's user cannot reach {server.bindir} or {server.home}. Under root it is 'nobody': "
            "point PGMULTI_TEST_SERVERS and TMPDIR at folders that everyone can enter"
        ) from error
    # Trusting every connection is safe because there is no TCP and only its owner can enter the socket's folder.
    private = {"listen_addresses": "", "unix_socket_directories": str(server.home), "port": str(PORT)}
    with (server.datadir / "postgresql.conf").open("a") as configuration:
        for name, value in (settings | private).items():
            escaped = value.replace("'", "''")
            configuration.write(f"{name} = '{escaped}'\n")


def as_cluster_owner() -> dict[str, Any]:
    """Arguments for subprocess that drop root's privileges, with which PostgreSQL refuses to run."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _memory_folder() -> str | None:
    """A tmpfs with room for a run's clusters. A container's is often only 64 MB."""
    folder = "/dev/shm"
    return folder if os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > 2 * 1024**3 else None
