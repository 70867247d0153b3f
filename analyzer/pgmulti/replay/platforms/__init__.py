"""What a hosting platform puts into a database before a project's first migration.

A platform is two files in this folder: NAME.sql declares its objects, and NAME.toml has its settings.
"""

import tomllib
from pathlib import Path

from pgmulti.catalog.notes import Platform
from pgmulti.replay.session import Cluster
from pgmulti.replay.steps import Step
from pgmulti.semantics.settings import put_setting
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script


def start_platform(cluster: Cluster, name: str) -> list[Step]:
    """Put the platform's objects into a new cluster, for good. Returns what its script reported."""
    catalog, files = cluster.catalog, Path(__file__).with_name(name)
    steps: list[Step] = []
    script = Source(f"<{name}>", files.with_suffix(".sql").read_text(encoding="utf-8"))
    cluster.run(read_script(script, {}), steps.append)
    for setting, value in tomllib.loads(files.with_suffix(".toml").read_text(encoding="utf-8")).items():
        put_setting(catalog, "server", setting, value)
    catalog.put_note(Platform(catalog.new_id(), script.path))
    catalog.forget(0)
    return steps
