"""Run a throwaway PgBouncer in front of a test cluster."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.conninfo import make_conninfo

from support.postgres import PORT, SUPERUSER, Server, ServerError, as_cluster_owner

POOLER_PORT = 6432  # Only names the socket file.
NO_PGBOUNCER = "PgBouncer is missing. tests/run installs it with apt; elsewhere, put pgbouncer on PATH"


def find_pgbouncer() -> str | None:
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


@contextmanager
def pooling(program: str, server: Server, mode: str, entries: dict[str, str]) -> Iterator[str]:
    """The DSN, without a database, of a pooler. `entries` gives each database name's options, such as `dbname=app`."""
    home = server.home
    databases = "".join(f"{name} = host={home} port={PORT} {options}\n" for name, options in entries.items())
    (home / "pooler-users").write_text(f'"{SUPERUSER}" ""\n')
    (home / "pooler.ini").write_text(
        f"[databases]\n{databases}[pgbouncer]\npool_mode = {mode}\nlisten_addr =\nlisten_port = {POOLER_PORT}\n"
        f"unix_socket_dir = {home}\nauth_type = trust\nauth_file = {home}/pooler-users\n"
    )
    socket, log = home / f".s.PGSQL.{POOLER_PORT}", home / "pooler.log"
    socket.unlink(missing_ok=True)
    with (
        log.open("w") as output,
        subprocess.Popen([program, "pooler.ini"], cwd=home, stderr=output, **as_cluster_owner()) as process,
    ):
        try:
            while not socket.exists():
                if process.poll() is not None:
                    raise ServerError(f"PgBouncer did not start:\n{log.read_text()}")
                time.sleep(0.02)
            yield make_conninfo(host=os.fspath(home), port=POOLER_PORT, user=SUPERUSER)
        finally:
            process.kill()
