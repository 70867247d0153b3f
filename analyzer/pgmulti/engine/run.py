"""The run loop of every command: it runs scripts on one catalog, and tells an observer what happens."""

import contextlib
import functools
import gc
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from pgmulti.engine.findings import of_problem
from pgmulti.engine.inputs import Progress, is_snapshot
from pgmulti.engine.project.history import Script
from pgmulti.engine.project.project import Options
from pgmulti.engine.project.schema_inputs import refuse_other_content
from pgmulti.engine.results import Diagnostic
from pgmulti.engine.wal.estimate import Costs
from pgmulti.replay.draft import Problem
from pgmulti.replay.session import Cluster, SharedSession
from pgmulti.replay.steps import Recurring, Step
from pgmulti.replay.uncertain.unread_migrations import assume_changes
from pgmulti.source.directives import Directives
from pgmulti.source.events import Event, MigrationStart, Unfollowable
from pgmulti.source.layouts.liquibase import is_changelog
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.lexer import split_names
from pgmulti.source.psql.live import Live
from pgmulti.source.reading.files import Source, keep_whole
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement

if TYPE_CHECKING:
    from pgmulti.engine.cache.stored_history import StoredHistory

# Reads a script, with the server that it is being sent to, if any.
Reader = Callable[[Live | None], Iterator[Event]]


class Migration(NamedTuple):
    """What is reported on and linted as one: a script, a part of one, or the file at `included_path` that it includes.

    It belongs to the file at `path`. The reader adds the script's `pgmulti:` comments to `directives` as it meets them.
    """

    script: Script
    path: str
    directives: Directives
    included_path: str | None = None
    files: tuple[str, ...] = ()

    def path_of(self, statement_path: str) -> str:
        """The file that a statement's findings belong to: its own, if that is one of the migration's `files`."""
        return statement_path if statement_path in self.files else self.path


class Observer:
    """What a command does while scripts run. Each command overrides the methods that it needs."""

    needs_undo_log = False  # It asks the catalog what a migration changed.
    reads_in_step = False  # Each event of `read` must run before the next is read.
    results_kind = ""  # If set, the results are kept in checkpoints on disk, through the next two methods.

    def take_results(self) -> Any:
        """The results since the last call, as plain records, or None if they cannot be kept."""

    def restore_results(self, results: Any) -> bool:
        """Takes the results of scripts that then do not run. Returns False if they no longer hold."""
        return False

    def read(self, script: Script, read: Reader) -> Iterator[Event]:
        """The statements and psql commands that are to run."""
        return read(None)

    def migration_starts(self, migration: Migration) -> None:
        """Called before a migration's first statement."""

    def step(self, step: Step) -> None:
        """Called for each write and each problem in a migration, with the catalog as the statement left it."""

    def migration_ends(self, migration: Migration) -> None:
        """Called after a migration's last statement."""

    def script_ends(self, script: Script, problems: list[Problem]) -> None:
        """Called after every script, whether it is reported on or not, and before --isolate undoes it."""


class Run:
    """A catalog, and the means to run scripts on it."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._cluster = Cluster(options.profile, options.settings, keep_history=True)
        self.catalog = self._cluster.catalog
        if options.platform:
            from pgmulti.replay.platforms import start_platform

            start_platform(self._cluster, options.platform)
        self.costs = Costs(self.catalog, options.rows, options.row_bytes)
        self._migration: Migration | None = None

    def run_all(
        self, scripts: Sequence[Script], observer: Observer, isolate: bool = False, progress: Progress | None = None
    ) -> None:
        """Run a history. With `isolate`, each script that is not part of the schema is undone before the next."""
        start = len(list(itertools.takewhile(lambda script: script.is_starting_state, scripts)))
        stored, restored = self._restore(scripts, observer, isolate) if observer.results_kind else (None, 0)
        for position, script in enumerate(scripts[restored:], restored):
            if progress and position >= start:
                progress(position - start, len(scripts) - start, script.source.path)
            if not (script.is_reported or script.is_schema):
                refuse_other_content(script.source)
            is_undone = isolate and not script.is_schema
            self._cluster.keep_history = is_undone or (script.is_reported and observer.needs_undo_log)
            self.catalog.forget(0)
            with stored.running(position, self.catalog, observer.take_results) if stored else contextlib.nullcontext():
                self.run_script(script, observer)
            if is_undone:
                self.catalog.undo(0)

    def _restore(self, scripts: Sequence[Script], observer: Observer, isolate: bool) -> tuple["StoredHistory", int]:
        """Takes the catalog and the results from checkpoints, and says how many scripts those cover."""
        from pgmulti.engine.cache.stored_history import StoredHistory

        lasting = list(itertools.takewhile(lambda script: script.is_schema or not isolate, scripts))
        stored = StoredHistory(lasting, self.options, f"{observer.results_kind} {isolate}")
        if not (stretches := stored.restore(observer.restore_results)):
            return stored, 0
        self.catalog.restore({slot: value for each in stretches for slot, value in each.changes.items()})
        self.catalog.last_id = stretches[-1].last_id
        return stored, stretches[-1].end

    def run_script(self, script: Script, observer: Observer | None = None) -> list[Problem]:
        """Run one script, in a session of its own. Outside `run_all`, the caller can undo it to a mark."""
        observer, source = observer or Observer(), script.source
        problems: dict[Problem, None] = {}

        def on_step(step: Step) -> None:
            if isinstance(step, Problem) and not (type(step) is Recurring and Recurring in map(type, problems)):
                problems[step] = None
            if self._migration:
                observer.step(step)

        def next_migration(start: MigrationStart) -> None:
            if start.files and script.reported_includes:
                self._turn_to(_if_named(whole, start), observer)
            elif self._migration:
                self._turn_to(self._migration._replace(path=start.path, files=start.files), observer)

        whole, self._migration = Migration(script, source.path, Directives()), None
        if script.is_reported and not script.reported_includes:
            self._turn_to(whole, observer)
        if isinstance(source, Unread):
            on_step(assume_changes(self.catalog, source))
        elif is_snapshot(source):
            for problem in self._load_snapshot(source):
                on_step(problem)
        else:
            events = observer.read(script, functools.partial(self._read, script, whole.directives))
            if script.harmless_files:
                events = (each for each in events if not _is_harmless(each, script))
            if script.reported_includes and not is_changelog(source):
                events = self._split_at_includes(events, whole, observer)
            in_step = observer.reads_in_step or bool(script.reported_includes)
            self._cluster.run(events, on_step, script.is_transaction, in_step, next_migration, shared_session(script))
        self._turn_to(None, observer)
        observer.script_ends(script, list(problems))
        return list(problems)

    def _turn_to(self, migration: Migration | None, observer: Observer) -> None:
        if self._migration:
            observer.migration_ends(self._migration)
        self._migration = migration
        if migration:
            observer.migration_starts(migration)

    def _read(self, script: Script, directives: Directives, live: Live | None = None) -> Iterator[Event]:
        given = {name.lower(): value for name, value in self.options.settings.items()}.get("search_path", "")
        schema = next((name for name in split_names(given) if name not in ("$user", "user")), "public")
        return read_script(script.source, self._variables(script), live, directives, script.tool, schema)

    def _variables(self, script: Script) -> Mapping[str, str]:
        """A dump has no COMMIT, so with AUTOCOMMIT off all of the schema would be rolled back."""
        given = self.options.variables
        return {name: given[name] for name in given if name != "AUTOCOMMIT"} if script.is_starting_state else given

    def _split_at_includes(self, events: Iterable[Event], whole: Migration, observer: Observer) -> Iterator[Event]:
        """Passes the events on. A reported include is a migration from its first statement to its last."""
        script, real_path = whole.script, functools.cache(os.path.realpath)
        statements = (each for each in self._read(script, Directives()) if isinstance(each, Statement))
        last = {real_path(statement.path): count for count, statement in enumerate(statements, 1)}
        count = end = 0
        for event in events:
            if isinstance(event, Statement):
                count += 1
                if not self._migration and real_path(event.path) in script.reported_includes:
                    end = last[real_path(event.path)]
                    self._turn_to(whole._replace(included_path=event.path), observer)
            yield event
            if self._migration and count == end:
                self._turn_to(None, observer)

    def _load_snapshot(self, source: Source) -> list[Step]:
        from pgmulti.replay.snapshot.load import load_snapshot
        from pgmulti.replay.snapshot.read import read_snapshot

        problems: list[Step] = []
        keep_whole(source)
        # All that is built here stays, so looking for garbage among it only costs time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            load_snapshot(self.catalog, self._cluster.reloptions, read_snapshot(source), problems.append)
        finally:
            if was_collecting:
                gc.enable()
        if not self._cluster.keep_history:
            self.catalog.forget(0)
        return problems


def shared_session(script: Script) -> SharedSession | None:
    tool, name = script.tool, os.path.basename(script.source.path)
    if not tool.keeps_session:
        return None
    return SharedSession(tool.name, tool.restores_session and re.fullmatch(tool.names, name) is not None)


def _is_harmless(event: Event, script: Script) -> bool:
    """Whether it is a declarative change in a changelog that the configuration calls harmless."""
    if not isinstance(event, Unfollowable) or event.tables is None:
        return False
    return os.path.realpath(event.at.path) in script.harmless_files


def _if_named(whole: Migration, changeset: MigrationStart) -> Migration | None:
    """A changeset is reported on if one of its files is. Those are listed from the innermost out."""
    for count, path in reversed(list(enumerate(changeset.files, 1))):
        if os.path.realpath(path) in whole.script.reported_includes:
            return whole._replace(path=changeset.path, included_path=path, files=changeset.files[:count])
    return None


def notes_on_unread(script: Script, problems: list[Problem]) -> list[Diagnostic]:
    """Notes on what could not be read in a script that is not being checked. Its faults fail no run."""
    unread = (each for each in problems if isinstance(script.source, Unread) or each.rule == "unreadable-input")
    return [replace(of_problem(each), severity="note") for each in unread]
