"""Runs scripts on a real server, and compares what its WAL shows with a profile's verdicts."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping

from pgmulti.engine.inputs import Files, Inputs, choose_profile, list_files, nearest_profile
from pgmulti.engine.project.order import Turn, in_order
from pgmulti.engine.starting_state import list_schema
from pgmulti.engine.verify_results import Verification
from pgmulti.replay.session import Cluster
from pgmulti.server.verify.connection import connected_anywhere, connected_exactly, dsn_like, is_pooled
from pgmulti.server.verify.guard import refuse_outside
from pgmulti.server.verify.scratch_database import retain_wal, scratch_database
from pgmulti.server.verify.script import Bench
from pgmulti.server.verify.server_checks import Fence
from pgmulti.server.verify.session import apply_settings
from pgmulti.server.verify.wal_reader import Connection, Wal, one_row
from pgmulti.source.errors import InputError
from pgmulti.source.reading.files import Source, open_text

_FIXED_AT_START = ("wal_level", "shared_buffers")


def verify(
    dsn: str,
    paths: Inputs,
    *,
    schema: Inputs = (),
    profile: str | None = None,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    isolate: bool = False,
    single_transaction: bool = False,
    allow_outside: bool = False,
) -> Verification:
    """The arguments are the command line's options. Raises InputError where the run cannot go on."""
    files, schema_files = list_files(paths, read_twice=True), list_schema(schema, read_twice=True)
    given, variables = {name.lower(): value for name, value in (settings or {}).items()}, variables or {}
    for source in schema_files.scripts + files.scripts:
        _refuse_snapshot(source)
    if not allow_outside:
        refuse_outside(schema_files.scripts + files.scripts, variables)
    with connected_anywhere(dsn) as admin:
        wal = Wal(admin)
        nearest, warning = nearest_profile(admin.info.server_version // 10000)
        chosen = choose_profile(profile or nearest, ())
        result = Verification(chosen.name, admin.info.parameter_status("server_version") or "")
        result.version_note = "" if profile else warning
        Cluster(chosen, given)  # Refuses an unknown setting.
        changeable = _changeable_settings(admin, given)
        # A pooler refuses or ignores start-up options.
        options, late_settings = (None, changeable) if is_pooled(admin) else (_start_up_options(admin, changeable), {})
        for turns in _turns_per_database(schema_files, files, isolate):
            with scratch_database(admin) as name, _in_scratch(admin, name, options) as flusher:
                apply_settings(flusher, late_settings)
                retain_wal(flusher)
                bench = Bench(
                    dsn=dsn_like(flusher),
                    wal=wal,
                    flusher=flusher,
                    cluster=Cluster(chosen, server_settings(flusher) | given),
                    profile=chosen,
                    variables=variables,
                    fence=None if allow_outside else Fence(flusher),
                    result=result,
                    late_settings=late_settings,
                )
                for turn in turns:
                    bench.run(turn.source, turn.is_reported, single_transaction and turn.is_reported)
    result.not_run = list(dict.fromkeys(result.not_run))
    return result


def _turns_per_database(schema: Files, files: Files, isolate: bool) -> list[list[Turn]]:
    """A file that is also part of the schema runs once, in its place there."""
    start, rest = in_order(schema, files)
    turns = [*(Turn(source, is_reported=False, is_schema=True) for source in start.scripts), *rest]
    if not isolate:
        return [turns]
    history = [turn for turn in turns if turn.is_schema]
    uncompared = [turn._replace(is_reported=False) for turn in history]
    isolated = [[*uncompared, turn] for turn in turns if not turn.is_schema]
    return [history, *isolated] if history != uncompared else isolated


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


def _refuse_snapshot(source: Source) -> None:
    with open_text(source) as stream:
        try:
            head = stream.read(200)
        except Exception:  # The reader reports a damaged file, with its place.
            return
    if re.match(r'\s*\{\s*"', head):
        raise InputError(f"{source.path}: a server cannot run a snapshot; give the output of pg_dump --schema-only")
