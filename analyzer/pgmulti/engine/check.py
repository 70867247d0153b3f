"""`check`: a verdict for each write, and the lints for each migration."""

from collections.abc import Callable
from dataclasses import replace

from pgmulti.engine.findings import of_problem
from pgmulti.engine.lints.lost_batching import LostBatching
from pgmulti.engine.lints.suppressions import unsuppressed
from pgmulti.engine.project.history import Script
from pgmulti.engine.results import Diagnostic, Write
from pgmulti.engine.run import Migration, Observer, Run, notes_on_unread
from pgmulti.engine.script_check import ScriptCheck, Sink
from pgmulti.replay.draft import Problem
from pgmulti.replay.steps import Recurring, Step
from pgmulti.source.layouts.unread import Unread
from pgmulti.syntax.stack import with_deep_stack
from pgmulti_rules.facts import Location

# Whether to report a result, given the path of the running script and that of the file with the statement.
Filter = Callable[[str, str], bool]


class Check(Observer):
    """The observer that hands each write to the sink, and collects the `diagnostics`."""

    needs_undo_log = True

    def __init__(self, run: Run, sink: Sink, is_shown: Filter | None = None, isolate: bool = False) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._run = run
        self._sink = sink
        self._is_shown = is_shown
        self._isolate = isolate
        # Of the running script: the findings with their statements' places, and the migrations that have ended.
        self._found: list[tuple[Diagnostic, Location]] = []
        self._ended: dict[tuple[str, str | None], Migration] = {}
        self._is_past_schema = False
        self._has_recurring = False
        # Notes on earlier scripts that could not be read. They matter only if a script that is shown follows.
        self._pending: list[Diagnostic] = []

    def migration_starts(self, migration: Migration) -> None:
        run, sink = self._run, self._sink

        def take_if_shown(write: Write, at: Location) -> object:
            return self._shows(migration.path_of(at.path), at.path) and self._sink.on_write(write, at)

        if self._is_shown:
            sink = Sink(take_if_shown, sink.with_wal)
        self._mark = run.catalog.mark()
        self._writes = ScriptCheck(run.catalog, run.options.profile, run.costs, sink, migration.directives)

    def step(self, step: Step) -> None:
        if type(step) is Recurring:
            if self._has_recurring or not self._shows(step.at.path, step.at.path):
                return
            self._has_recurring = True
        self._writes.observe(step)

    @with_deep_stack
    def migration_ends(self, migration: Migration) -> None:
        options, path = self._run.options, migration.path
        lost = LostBatching(self._run.catalog, options.profile, options.bulk_loaded).since(self._mark)
        # A COPY's own warning says all that the note on a new table would.
        warned = self._writes.slow_copies
        worth_saying = (pair for pair in lost if pair[0].severity != "note" or not warned.issuperset(pair[0].tables))
        found = [*self._writes.diagnostics(), *worth_saying]
        found.sort(key=lambda pair: pair[1][1:3] if pair[1].path == path else (0, 0))
        self._found += ((replace(each, script=migration.path_of(at.path)), at) for each, at in found)
        self._ended[path, migration.included_path] = migration
        self._ended |= {(each, migration.included_path and each): migration for each in migration.files}

    def _take_unsuppressed(self, path: str) -> list[Diagnostic]:
        """Comments are applied when the script ends, since `ignore-file` covers all of a file's migrations."""
        found, ended, self._found, self._ended = self._found, self._ended, [], {}
        if not ended:
            return []
        paths, included = map(set, zip(*ended, strict=True))
        written = next(iter(ended.values())).directives.found
        kept = unsuppressed(found, [each for each in written if None in included or each.at.path in included])
        return [
            each if each.script else replace(each, script=each.path if each.path in paths else path)
            for each in dict.fromkeys(kept)
        ]

    def script_ends(self, script: Script, problems: list[Problem]) -> None:
        path, self._has_recurring = script.source.path, False
        shown = [each for each in self._take_unsuppressed(path) if self._shows(each.script or path, each.path)]
        if script.is_starting_state:
            (self._pending if self._is_past_schema else self.diagnostics).extend(notes_on_unread(script, problems))
            return
        self._is_past_schema = True
        if script.is_reported and (shown or self._shows(path, path)):
            self.diagnostics += (*self._pending, *shown)
            self._pending.clear()
        elif isinstance(script.source, Unread) and not self._isolate:
            self._pending += (replace(of_problem(each), script=path) for each in problems)

    def _shows(self, script: str, path: str) -> bool:
        return self._is_shown is None or self._is_shown(script, path)
