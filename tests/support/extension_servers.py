"""Throwaway clusters of an installation that has extensions from outside contrib."""

import subprocess
from contextlib import AbstractContextManager
from pathlib import Path

from support.postgres import Installation, Server, running

PRELOADED = ("pg_cron", "timescaledb")


def extension_server(prefix: str) -> AbstractContextManager[Server]:
    """A cluster of the installation whose programs are in `prefix`/bin, with the libraries that it must preload."""
    bindir = Path(prefix, "bin")
    answers = subprocess.check_output([bindir / "pg_config", "--version", "--sharedir"], text=True)
    banner, share = answers.splitlines()
    version = banner.split()[1]
    preloaded = [name for name in PRELOADED if Path(share, "extension", f"{name}.control").exists()]
    settings = {"shared_preload_libraries": ",".join(preloaded), "timescaledb.telemetry_level": "off"}
    return running(Installation(int(version.partition(".")[0]), version, bindir), settings)
