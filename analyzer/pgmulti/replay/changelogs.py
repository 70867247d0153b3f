"""Replays what a changelog has besides SQL: preconditions, and declarative changes."""

from pgmulti.catalog import objects as o
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.replay.executor import Executor
from pgmulti.replay.routines import Routines
from pgmulti.replay.routines.interpreter import StepLimitReached
from pgmulti.replay.routines.values import truth
from pgmulti.replay.routines.variables import Context
from pgmulti.replay.steps import Recurring
from pgmulti.replay.uncertain.taint import named_objects, taint, taint_everything
from pgmulti.semantics.names import creation_schema, find_relation, note_ambiguous_name
from pgmulti.source.changelog_events import NamedTables
from pgmulti.source.events import Unfollowable
from pgmulti.source.lexer import split_names
from pgmulti.source.statement import Statement
from pgmulti.syntax.expressions import Query
from pgmulti.syntax.parser import Parsed, parse
from pgmulti_rules.facts import Unknown


def answer(routines: Routines, query: Statement) -> bool | None:
    """The boolean that a query returns, if the catalog decides it."""
    parsed = list(parse(query, routines.catalog.server))
    if len(parsed) != 1 or not isinstance(parsed[0], Parsed) or not isinstance(parsed[0].node, Query):
        return None
    routines.restart()
    try:
        rows = routines.select(parsed[0].node, Context(query, {}))
    except (Rejected, StepLimitReached, RecursionError):
        return None
    values = [value for row in rows if row.certain for value in row.fields.values()]
    return truth(values[0]) if len(values) == 1 else None


def assume_change(executor: Executor, change: Unfollowable, tables: NamedTables) -> None:
    """Put in doubt the tables that a declarative change names."""
    catalog, at = executor.catalog, change.at
    doubt = Unknown("not-analyzed", f"{change.message} ({at.path}:{at.line})", change.advice, at)
    if not (tables.changed or tables.created):
        taint_everything(catalog, doubt)
    for name in map(split_names, tables.changed):
        found = find_relation(catalog, name)
        subjects = [found] if found else named_objects(catalog, name[-1:])
        relations = [each for each in subjects if isinstance(each, o.Relation)]
        if tables.only_adds_constraint:
            for relation in relations:
                catalog.put(relation.with_gap("constraints", doubt))
        else:
            taint(catalog, relations, doubt)
            note_ambiguous_name(catalog)
    if tables.created:
        line = at.source_line
        place = Statement(at.path, at.line, line[: at.column - 1], line[at.column - 1 :])
        _assume_table(executor.draft(place), split_names(tables.created), doubt)
    message = "Liquibase's declarative changes, such as this one, are not SQL, so the tables that they name are unknown"
    # Without its line's text, the note is the same finding for a baseline whichever change of the file it is on.
    executor.observer(Recurring(doubt.rule, message, at._replace(source_line=""), doubt.advice))


def _assume_table(draft: Draft, name: tuple[str, ...], doubt: Unknown) -> None:
    catalog = draft.catalog
    if not (name[1:] or creation_schema(catalog)):
        return
    schema_id = draft.schema_for(name, temporary=False)
    if existing := catalog.named(o.Relation, schema_id, name[-1]):
        taint(catalog, [existing], doubt)
    else:
        catalog.put(o.Relation(catalog.new_id(), schema_id, name[-1], "table", draft.at(), doubt=doubt))
    note_ambiguous_name(catalog)
