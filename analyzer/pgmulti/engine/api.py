"""The public entry points."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from pgmulti.engine.inputs import Files, Inputs, choose_profile_with_notes, list_files
from pgmulti.engine.project.order import Turn, in_order_with_includes
from pgmulti.engine.results import Diagnostic, Report, Table, Write
from pgmulti.engine.run import Options, Run
from pgmulti.engine.script_check import Sink, WriteList
from pgmulti.engine.starting_state import list_schema, refuse_other_content
from pgmulti.engine.wal.estimate import check_sizes
from pgmulti.source.layouts.unread import Unread
from pgmulti_rules.facts import Location
from pgmulti_rules.profile import Profile

# Called before each file, with how many are done, how many there are, and its path.
Progress = Callable[[int, int, str], None]
_BLOCKED_FIRST = ("single", "mixed", "unknown", "multi")


def profile_for(name: str | os.PathLike[str] | None, schema: Files, files: Files) -> tuple[Profile, list[Diagnostic]]:
    """The profile, and a note if the input comes from a version that has none."""
    return choose_profile_with_notes(None if name is None else os.fspath(name), schema.scripts + files.first_read())


def _each_turn(run: Run, turns: list[Turn], isolate: bool, progress: Progress | None) -> Iterator[Turn]:
    start = run.catalog.mark()
    for done, turn in enumerate(turns):
        if progress:
            progress(done, len(turns), turn.source.path)
        run.catalog.forget(start)
        yield turn
        if isolate and not turn.is_schema:
            run.catalog.undo(start)


def check(
    paths: Inputs,
    *,
    schema: Inputs = (),
    profile: str | os.PathLike[str] | None = None,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    isolate: bool = False,
    single_transaction: bool = False,
    rows: int | None = None,
    row_bytes: int | None = None,
    bulk_loaded: Iterable[str] = (),
    progress: Progress | None = None,
) -> Report:
    """Judge every write in the files, folders or `Source` texts, and lint each as a migration.

    The arguments are the command line's options. Raises InputError where the run cannot go on; a fault in the SQL
    is a diagnostic.
    """
    check_sizes(rows, row_bytes)
    files, start = list_files(paths), list_schema(schema)
    chosen, notes = profile_for(profile, start, files)
    options = Options(chosen, settings or {}, variables or {}, single_transaction, tuple(bulk_loaded), rows, row_bytes)
    return check_files(files, start, options, isolate, progress, notes)


def check_files(
    files: Files,
    start: Files,
    options: Options,
    isolate: bool,
    progress: Progress | None = None,
    notes: Sequence[Diagnostic] = (),
    is_shown: Callable[[str, str], bool] | None = None,
    sink: Sink | None = None,
) -> Report:
    """The report starts with the `notes`. `is_shown` is asked with the running script and the file of a result.

    With a `sink`, the writes go there to be counted, and not into the report: their number then costs no memory.
    """
    start, turns = in_order_with_includes(start, files, options.variables)
    run = Run(start, options)
    listed = WriteList()
    sink = sink or Sink(listed.add)

    def shows(script: str, path: str) -> bool:
        return is_shown is None or is_shown(script, path)

    def take_shown(script: str, write: Write, at: Location) -> object:
        return shows(script, at.path) and sink.on_write(write, at)

    diagnostics = [*notes, *run.missed]
    # What was missed in a script that is not reported on. It is said once a script that is reported on follows.
    missed: list[Diagnostic] = []
    for source, is_reported, is_schema, only in _each_turn(run, turns, isolate, progress):
        is_unread = isinstance(source, Unread)
        if is_reported:
            filtered = Sink(functools.partial(take_shown, source.path), sink.with_wal) if is_shown else sink
            found = run.check_included(source, only, filtered) if only else run.check_each(source, filtered)
            shown = [each for each in found if shows(source.path, each.path)]
            if shown or shows(source.path, source.path):
                diagnostics += (*missed, *shown)
                missed.clear()
            elif is_unread and not isolate:
                missed += found
        elif is_schema:
            missed += run.extend_schema([source])
        elif not isolate:
            refuse_other_content(source)
            found = run.replay(source)
            missed += found if is_unread else ()
    return Report(
        profile=options.profile.name, writes=tuple(listed.writes), diagnostics=tuple(dict.fromkeys(diagnostics))
    )


def tables(
    paths: Inputs = (),
    *,
    schema: Inputs = (),
    profile: str | os.PathLike[str] | None = None,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    isolate: bool = False,
    single_transaction: bool = False,
    rows: int | None = None,
    row_bytes: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Judge, for each table that the input leaves, a COPY that omits every column with a default."""
    check_sizes(rows, row_bytes)
    files, start = list_files(paths), list_schema(schema)
    chosen, notes = profile_for(profile, start, files)
    options = Options(chosen, settings or {}, variables or {}, single_transaction, (), rows, row_bytes)
    return audit_files(files, start, options, isolate, progress, notes)


def audit_files(
    files: Files,
    start: Files,
    options: Options,
    isolate: bool,
    progress: Progress | None = None,
    notes: Sequence[Diagnostic] = (),
) -> Report:
    start, turns = in_order_with_includes(start, files, options.variables)
    run = Run(start, options)
    audited: dict[Table, list[Diagnostic]] = {}
    diagnostics = [*notes, *run.missed]
    for source, is_reported, is_schema, _ in _each_turn(run, turns, isolate, progress):
        diagnostics += run.extend_schema([source]) if is_schema and not is_reported else run.replay(source)
        if isolate and not is_schema:
            audited.update(run.audit())
    if not isolate or all(turn.is_schema for turn in turns):
        audited.update(run.audit())
    diagnostics += (diagnostic for found in audited.values() for diagnostic in found)
    ordered = sorted(audited, key=lambda table: (_BLOCKED_FIRST.index(table.verdict), table.target))
    return Report(profile=options.profile.name, tables=tuple(ordered), diagnostics=tuple(dict.fromkeys(diagnostics)))
