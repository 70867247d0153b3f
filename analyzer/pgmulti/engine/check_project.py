"""Runs `check` on a project."""

from pgmulti.engine.check import Check, Filter
from pgmulti.engine.inputs import Progress
from pgmulti.engine.project.project import Project
from pgmulti.engine.results import Report
from pgmulti.engine.run import Run
from pgmulti.engine.script_check import Sink, WriteList
from pgmulti.engine.stored_check import StoredCheck


def check_project(
    project: Project, progress: Progress | None = None, is_changed: Filter | None = None, sink: Sink | None = None
) -> Report:
    """The report, before the configured severities are applied.

    With a `sink`, the writes go there to be counted, and not into the report: their number then costs no memory.
    """
    configuration, listed, run = project.configuration, WriteList(), Run(project.options)
    is_shown = configuration.without_excluded(is_changed)
    observer = StoredCheck if project.uses_cache else Check
    check = observer(run, sink or Sink(listed.add), is_shown, configuration.isolate)
    run.run_all(project.scripts, check, configuration.isolate, progress)
    diagnostics = tuple(dict.fromkeys((*project.notes, *check.diagnostics)))
    return Report(
        profile=project.options.profile.name, writes=tuple(listed.writes), diagnostics=diagnostics, tools=project.tools
    )
