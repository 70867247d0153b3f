"""Runs scripts on two servers, and runs them again to see whether a difference holds."""

import contextlib
from collections.abc import Iterator

from pgmulti.engine.differences import Difference, Differences
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.profile_choice import nearest_profile, profile_named
from pgmulti.engine.project.project import Options, Project
from pgmulti.engine.verify_results import Verification
from pgmulti.server.differences.bench import Bench
from pgmulti.server.differences.compare import Comparer
from pgmulti.server.differences.noise import wording_differences
from pgmulti.server.differences.transcript import Key, Recorder, Transcript
from pgmulti.server.verify.connection import connected_anywhere
from pgmulti.server.verify.guard import refuse_outside
from pgmulti.server.verify.run import check_scripts, scripts_per_database, start_verification
from pgmulti.server.verify.wal_reader import one_row
from pgmulti.source.errors import InputError
from pgmulti.source.reading.files import Source

# Each round's seed for random(), and the order of the servers. The second round is inside the first, so that a clock
# that reads the same in both of the first server's runs reads the same on the other server too.
_ROUNDS = ((0.25, (0, 1)), (-0.5, (1, 0)), (0.75, (0, 1)))
# The second server takes these from the first, since they shape a query's result.
_OUTPUT_SETTINGS = ("timezone", "datestyle", "intervalstyle", "bytea_output")
# No trigger can stop these from batching.
_FILLS_NEW_TABLE = ("create-table-as", "create-matview", "refresh-matview")
_IDENTITY = "SELECT extract(epoch FROM pg_postmaster_start_time())::text, pg_is_in_recovery(), " + ", ".join(
    f"current_setting('{name}')" for name in _OUTPUT_SETTINGS
)


class ServerPair:
    """Two servers, each with a scratch database that is emptied between scripts. `server_pair` makes one."""

    def __init__(self, dsn: str, against: str, allow_outside: bool, stack: contextlib.ExitStack) -> None:
        self._allow_outside = allow_outside
        self.server_version, self._major, started, defaults = _describe(dsn, "--dsn")
        self.against_version, self._against_major, against_started, _ = _describe(against, "--against")
        self.is_same_server = started == against_started
        if min(self._major, self._against_major) < 12:
            # From 12 on, floating-point numbers are printed with more digits by default.
            defaults["extra_float_digits"] = "0"
        self._benches = [
            stack.enter_context(contextlib.closing(Bench(each, allow_outside, defaults))) for each in (dsn, against)
        ]

    def compare(self, script: str | Project, path: str = "script.sql") -> list[Difference]:
        """The differences of a psql script's text, which is then called `path`, or of a project."""
        if isinstance(script, str):
            options = Options(profile_named(nearest_profile(self._major)[0]))
            script = Project(Configuration(), [Script(Source(path, script))], options)
        return self.compare_project(script).found

    def compare_project(self, project: Project, verification: Verification | None = None) -> Differences:
        """A `verification` gets the comparison of the first server's WAL with the project's profile."""
        check_scripts(project, self._allow_outside)
        runs_once = self._allow_outside and _reaches_outside(project)
        if runs_once and self.is_same_server:
            raise InputError(
                "--dsn and --against reach the same server, where the second run would meet what the first one did"
                " outside its scratch database"
            )
        result = Differences(self.server_version, self.against_version, self.is_same_server)
        for scripts in scripts_per_database(project):
            self._compare(scripts, project.options, runs_once, verification, result)
        result.found = list(dict.fromkeys(result.found))
        return result

    def _compare(
        self,
        scripts: list[Script],
        options: Options,
        runs_once: bool,
        verification: Verification | None,
        result: Differences,
    ) -> None:
        runs: tuple[list[Transcript], list[Transcript]] = ([], [])
        found: dict[Key, Difference] = {}
        crash: Key | None = None
        for seed, order in _ROUNDS[: 1 if runs_once else None]:
            for side in order:
                recorder = Recorder(seed, crash)
                runs[side].append(self._benches[side].run(scripts, options, recorder, verification))
                verification = None
            found = dict(Comparer(*runs, runs_once).differences())
            # A server is made to crash only once.
            crash = next((key for key, each in found.items() if each.kind == "crash"), None)
            if all(each.kind == "crash" for each in found.values()):
                break
        worded = [key for key, each in found.items() if each.kind == "error-context"]
        if self._major == self._against_major:
            worded = [key for key in worded if found[key].operation not in _FILLS_NEW_TABLE]
        elif runs_once:
            # Nothing can tell the versions' wording from the patch's.
            found = {key: each for key, each in found.items() if key not in worded}
        if worded and not runs_once:
            unbatched = [self._unbatched_runs(bench, scripts, options, crash) for bench in self._benches]
            for key in worded:
                if _wording(key, *runs) <= _wording(key, *unbatched):
                    del found[key]
        compared = [entry for key, entry in runs[0][0].items() if entry.sql and key in runs[1][0]]
        result.statements += len(compared)
        result.accepted += sum(entry.error is None for entry in compared)
        result.found += found.values()

    def _unbatched_runs(
        self, bench: Bench, scripts: list[Script], options: Options, crash: Key | None
    ) -> list[Transcript]:
        return [bench.run(scripts, options, Recorder(seed, crash, unbatched=True)) for seed, _ in _ROUNDS[:2]]


@contextlib.contextmanager
def server_pair(dsn: str, against: str, allow_outside: bool = False) -> Iterator[ServerPair]:
    """For many scripts, one after the other. The scratch databases are dropped however it ends."""
    with contextlib.ExitStack() as stack:
        yield ServerPair(dsn, against, allow_outside, stack)


def verify_against(
    dsn: str, against: str, project: Project, allow_outside: bool = False
) -> tuple[Verification, Differences]:
    """What `verify` gives for the first server, and where the second behaves differently. Raises InputError."""
    check_scripts(project, allow_outside)
    with server_pair(dsn, against, allow_outside) as pair:
        with connected_anywhere(dsn) as admin:
            options, verification = start_verification(admin, project)
        differences = pair.compare_project(project._replace(options=options), verification)
    verification.not_run = list(dict.fromkeys(verification.not_run))
    return verification, differences


def _describe(dsn: str, option: str) -> tuple[str, int, float, dict[str, str]]:
    """A server's version, major version, start time and output settings."""
    try:
        with connected_anywhere(dsn) as connection:
            started, is_standby, *settings = one_row(connection, _IDENTITY)
            version, major = connection.info.parameter_status("server_version"), connection.info.server_version // 10000
    except InputError as error:
        raise InputError(f"{option}: {error}") from None
    if major < 10 or is_standby:
        raise InputError(f"{option}: the server must be a primary of PostgreSQL 10 or later")
    return version or "", major, float(started), dict(zip(_OUTPUT_SETTINGS, settings, strict=True))


def _reaches_outside(project: Project) -> bool:
    try:
        refuse_outside(project.sources, project.options.variables)
    except InputError:
        return True
    return False


def _wording(key: Key, ours: list[Transcript], theirs: list[Transcript]) -> set[tuple[int, str]]:
    errors = [[error for run in runs if key in run and (error := run[key].error)] for runs in (ours, theirs)]
    return wording_differences(*errors) if all(errors) else set()
