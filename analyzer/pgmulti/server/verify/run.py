"""Runs scripts on a real server, and compares what its WAL shows with a profile's verdicts."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping

from pgmulti.engine.inputs import is_snapshot
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.profile_choice import nearest_profile, profile_named
from pgmulti.engine.project.project import Options, Project
from pgmulti.engine.verify_results import Verification
from pgmulti.replay.session import Cluster
from pgmulti.server.verify.connection import connected_anywhere, connected_exactly, dsn_like, is_pooled
from pgmulti.server.verify.guard import refuse_outside
from pgmulti.server.verify.scratch_database import retain_wal, scratch_database
from pgmulti.server.verify.script import Verifier
from pgmulti.server.verify.server_checks import ServerChecks
from pgmulti.server.verify.session import apply_settings
from pgmulti.server.verify.wal_reader import Connection, Wal, one_row
from pgmulti.source.errors import InputError
from pgmulti.source.reading.files import keep_whole

_FIXED_AT_START = ("wal_level", "shared_buffers")


def verify(dsn: str, project: Project, allow_outside: bool = False) -> Verification:
    """Runs all of the project's scripts, and compares those that are reported on. Raises InputError."""
    check_scripts(project, allow_outside)
    with connected_anywhere(dsn) as admin:
        wal = Wal(admin)
        options, result = start_verification(admin, project)
        for scripts in scripts_per_database(project):
            with scratch_verifier(admin, wal, options, allow_outside, result) as verifier:
                verifier.run(scripts)
    result.not_run = list(dict.fromkeys(result.not_run))
    return result


def check_scripts(project: Project, allow_outside: bool) -> None:
    """Raises InputError for scripts that cannot or must not run."""
    for source in project.sources:
        keep_whole(source)
        if is_snapshot(source):
            raise InputError(
                f"{source.path}: a server cannot run a snapshot; give the output of pg_dump --schema-only to --schema"
            )
    if not allow_outside:
        refuse_outside(project.sources, project.options.variables)


def start_verification(admin: Connection, project: Project) -> tuple[Options, Verification]:
    """The project's options with the profile for this server, and a result that is still empty."""
    profile = project.configuration.profile
    nearest, warning = nearest_profile(admin.info.server_version // 10000)
    chosen = profile_named(profile or nearest)
    result = Verification(chosen.name, admin.info.parameter_status("server_version") or "")
    result.version_note = "" if profile else warning
    Cluster(chosen, project.options.settings)  # Refuses an unknown setting.
    return project.options._replace(profile=chosen), result


@contextlib.contextmanager
def scratch_verifier(
    admin: Connection, wal: Wal | None, options: Options, allow_outside: bool, result: Verification
) -> Iterator[Verifier]:
    """A new scratch database, ready for scripts."""
    changeable = _changeable_settings(admin, options.settings)
    # A pooler refuses or ignores start-up options.
    start_up, late_settings = (None, changeable) if is_pooled(admin) else (_start_up_options(admin, changeable), {})
    with scratch_database(admin) as name, _in_scratch(admin, name, start_up) as flusher:
        apply_settings(flusher, late_settings)
        if wal:
            retain_wal(flusher)
        yield Verifier(
            dsn=dsn_like(flusher),
            wal=wal,
            flusher=flusher,
            options=options._replace(settings={**server_settings(flusher), **options.settings}),
            fence=None if allow_outside else ServerChecks(flusher),
            result=result,
            late_settings=late_settings,
        )


def scripts_per_database(project: Project) -> list[list[Script]]:
    """A server cannot undo a script, so under --isolate each gets a database of its own, with the schema in it."""
    is_excluded = project.configuration.is_excluded
    scripts = [each._replace(is_reported=False) if is_excluded(each.source.path) else each for each in project.scripts]
    if not project.configuration.isolate:
        return [scripts]
    schema = [each for each in scripts if each.is_schema]
    uncompared = [each._replace(is_reported=False, is_transaction=False) for each in schema]
    isolated = [[*uncompared, each] for each in scripts if each.is_reported and not each.is_schema]
    return [schema, *isolated] if schema != uncompared else isolated


def server_settings(connection: Connection) -> dict[str, str]:
    """What the analyzer would otherwise have to be told with --set."""
    names = ("timezone", "search_path", "default_table_access_method", "session_replication_role", *_FIXED_AT_START)
    values = one_row(connection, "SELECT " + ", ".join(f"current_setting('{name}', true)" for name in names))
    return {name: value for name, value in zip(names, values, strict=True) if value is not None}


@contextlib.contextmanager
def _in_scratch(admin: Connection, name: str, options: str | None) -> Iterator[Connection]:
    with contextlib.ExitStack() as stack:
        try:
            connection = stack.enter_context(connected_exactly(dsn_like(admin, dbname=name, options=options)))
        except InputError as error:
            advice = " (a pooler must pass on every database name unchanged)" if is_pooled(admin) else ""
            raise InputError(f"cannot enter the scratch database{advice}: {error}") from None
        yield connection


def _changeable_settings(admin: Connection, given: Mapping[str, str]) -> dict[str, str]:
    for name, value in given.items():
        if name in _FIXED_AT_START and (actual := server_settings(admin)[name]).lower() != value.lower():
            raise InputError(f"--set {name}={value}: the server has {actual}, and only a restart changes that")
    return {name: value for name, value in given.items() if name not in _FIXED_AT_START}


def _start_up_options(admin: Connection, settings: Mapping[str, str]) -> str:
    """RESET comes back to a setting that is given in this way."""
    options = [f"-c {name}=" + re.sub(r"[\s\\]", r"\\\g<0>", value) for name, value in settings.items()]
    return " ".join([admin.info.options or os.environ.get("PGOPTIONS", ""), *options])
