"""Analyzes the editor's open files, and caches the results. One thread uses it; it knows nothing of the protocol."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from pgmulti.engine.check import Check
from pgmulti.engine.checkpoints import Checkpoints
from pgmulti.engine.findings import of_problem
from pgmulti.engine.project.disk import Disk, Version
from pgmulti.engine.results import Diagnostic, Write
from pgmulti.engine.run import Run
from pgmulti.engine.script_check import Sink, WriteList
from pgmulti.lsp.half_typed import Completion, completed
from pgmulti.lsp.plan import Plan, make_plan
from pgmulti.lsp.text import start_of
from pgmulti.replay.draft import Problem
from pgmulti.replay.uncertain.unread_migrations import UNREAD_ADVICE
from pgmulti.source.errors import InputError
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.reading.files import Source, open_text
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import Profile


class Analysis(NamedTuple):
    """The results for one open file. `source` is its text with unfinished statements completed."""

    plan: Plan
    source: Source
    writes: list[Write]
    diagnostics: list[Diagnostic]


class Workspace:
    """The open files' plans and results, and the checkpoints of their histories."""

    def __init__(self, uses_cache: bool = False) -> None:
        self.disk = Disk()
        self._uses_cache = uses_cache
        # Called between scripts. It raises to give up work that an edit has made useless.
        self.pause: Callable[[], None] = lambda: None
        self._plans: dict[str, Plan] = {}
        # For each open file and profile, with the files that went in.
        self._analyses: dict[tuple[str, str], tuple[Analysis, dict[str, Version]]] = {}
        self._checkpoints: dict[tuple[str, int, tuple[str, ...]], Checkpoints] = {}

    def set_buffers(self, buffers: Mapping[str, str]) -> None:
        self.disk.buffers = buffers
        if closed := self._plans.keys() - buffers.keys():
            for path in closed:
                del self._plans[path]
            self._analyses = {key: each for key, each in self._analyses.items() if key[0] not in closed}
            roots = {plan.root for plan in self._plans.values()}
            # The newest stays, since an editor often closes one file just before it opens the next.
            roots.update(key[0] for key in list(self._checkpoints)[-1:])
            self._checkpoints = {key: each for key, each in self._checkpoints.items() if key[0] in roots}

    def look_at_disk(self, was_told: bool) -> bool:
        """Whether anything may have changed. With `was_told`, the client has said so, and there is no need to look."""
        if was_told:
            self.disk.forget()
        elif not self.disk.has_changed():
            return False
        self._plans.clear()
        self._analyses.clear()
        for checkpoints in self._checkpoints.values():
            checkpoints.retry_unreadable()
        return True

    def plan(self, path: str) -> Plan:
        if path not in self._plans:
            self._plans[path] = make_plan(path, self.disk)
        return self._plans[path]

    def rank(self, path: str) -> int:
        """How far along its history a file lies, if that is known."""
        return len(self._plans[path].earlier) if path in self._plans else 0

    @contextlib.contextmanager
    def before(self, plan: Plan, read: dict[str, Version] | None = None) -> Iterator[Run]:
        # Profiles with one base server build the same catalog.
        profile = plan.options.profile
        key = plan.root, profile.server, profile.reloptions
        checkpoints = self._checkpoints.get(key)
        if checkpoints is None or checkpoints.options._replace(profile=profile) != plan.options:
            checkpoints = self._checkpoints[key] = Checkpoints(plan.options, self.disk, self._uses_cache)
        with checkpoints.after(plan.earlier, plan.options, self.pause, {} if read is None else read) as run:
            yield run

    def analyze(self, path: str, text: str | None = None, profile: Profile | None = None) -> Analysis:
        """An open file as it is, or as it would be with another text or profile. Raises InputError."""
        plan, key = self.plan(path), (path, profile.name if profile else "")
        if profile:
            plan = plan.under(profile)
        if text is not None:
            return self._analyze(plan, text, {})
        if key not in self._analyses or not self.disk.is_unchanged(self._analyses[key][1]):
            read = {path: self.disk.version(path)}
            self._analyses[key] = self._analyze(plan, self.disk.buffers[path], read), read
        return self._analyses[key][0]

    def _analyze(self, plan: Plan, text: str, read: dict[str, Version]) -> Analysis:
        if not plan.script:
            return Analysis(plan, Source(plan.path, text), [], [])
        with self.before(plan, read) as run:
            source, completions = completed(plan.path, text, plan.options)
            listed = WriteList()
            check = Check(run, Sink(listed.add))
            plan.run_file(run, source, check)
        found = plan.project.configuration.apply(
            [*_notes_on_history(plan), *_with_completions(check.diagnostics, completions)]
        )
        own = [write for write in listed.writes if write.path == plan.path]
        return Analysis(plan, source, own, plan.baseline.new(found) if plan.baseline else found)

    def text(self, path: str) -> str | None:
        """None for a file that cannot be read."""
        try:
            with open_text(Source(path, self.disk.unsaved(path))) as stream:
                return stream.read()
        except (InputError, OSError):
            return None


def _notes_on_history(plan: Plan) -> list[Diagnostic]:
    """What `check` says of other files. It stands at the top of this one, since those may not be open."""
    top = Location(plan.path, 1, 1, 1, 1, "")
    notes = [dataclasses.replace(each, location=top) for each in plan.project.notes]
    paths = dict.fromkeys(each.source.path for each in plan.earlier if isinstance(each.source, Unread))
    if unread := [path for path in paths if not plan.project.configuration.is_excluded(path)]:
        more = f" and {len(unread) - 1} more" if unread[1:] else ""
        message = f"tables may be unknown here, after a migration that is not read as SQL: {unread[-1]}{more}"
        notes.append(of_problem(Problem("not-analyzed", message, top, UNREAD_ADVICE)))
    return notes


def _with_completions(found: list[Diagnostic], completions: list[Completion]) -> list[Diagnostic]:
    """Each completion is one syntax error, in place of those that the added text caused."""
    for completion in completions:
        title = completion.message
        for each in list(found):
            is_caused = (
                each.path == completion.at.path and start_of(completion.at) <= start_of(each.location) <= completion.end
            )
            if each.rule == "syntax-error" and is_caused:
                found.remove(each)
                title = title if completion.closes_quote else "the statement is not finished"
        found.append(
            dataclasses.replace(of_problem(Problem("syntax-error", title, completion.at)), script=completion.at.path)
        )
    return found
