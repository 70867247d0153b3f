"""Loading a snapshot into the catalog.

Objects depend on each other in cycles, so they are not sorted but loaded in passes: all names first, then types and
signatures, and expressions last.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from pgmulti.catalog import objects as o
from pgmulti.catalog.notes import Platform, UnparsedFunction
from pgmulti.catalog.store import Catalog
from pgmulti.replay import session_settings
from pgmulti.replay.cascade import drop_objects
from pgmulti.replay.ddl.indexes import add_indexes
from pgmulti.replay.draft import Draft, Problem, Rejected
from pgmulti.replay.snapshot import dependencies as supports
from pgmulti.replay.snapshot import objects, relations
from pgmulti.replay.snapshot.context import Context, Misplaced
from pgmulti.replay.snapshot.format import Fields
from pgmulti.replay.snapshot.read import Entry, Snapshot, damaged
from pgmulti.replay.steps import Observer
from pgmulti.replay.uncertain import taint
from pgmulti.semantics.ownership import is_provided
from pgmulti.semantics.settings import clear_settings, current_database, put_setting
from pgmulti.source.statement import Statement
from pgmulti.syntax.stack import with_deep_stack
from pgmulti_rules.facts import Unknown

Loaded = TypeVar("Loaded")


@with_deep_stack
def load_snapshot(catalog: Catalog, reloptions: tuple[str, ...], snapshot: Snapshot, observer: Observer) -> None:
    draft = Draft(catalog, Statement("", 1, "", ""), reloptions)
    _enter_database(draft, snapshot)
    # The server printed every name as seen from this path.
    put_setting(catalog, "local", "search_path", o.PG_CATALOG)
    loader = _Loader(Context(catalog, reloptions, snapshot.path), snapshot)
    loader.load()
    loader.spread_doubts(observer)
    clear_settings(catalog, "local")


def _enter_database(draft: Draft, snapshot: Snapshot) -> None:
    """The snapshot replaces whatever earlier input put into the schemas that it has, and all of a platform."""
    catalog = draft.catalog
    if platform := catalog.note(Platform):
        provided: list[o.Object] = [*catalog.all(o.Schema), *catalog.all(o.Extension), *catalog.all(o.Publication)]
        ids = [each.id for each in provided if is_provided(catalog, each.id) and each.name != "public"]
        drop_objects(draft, ids, cascade=True)
        catalog.remove_note(platform)
    clear_settings(catalog, "server")
    for fields, line, fault in snapshot.all("setting") + snapshot.all("schema"):
        if fault or (fields["object"] == "setting" and "value" not in fields):
            raise damaged(snapshot.path, line, fault or 'this setting has no "value"')
    for fields, *_ in snapshot.all("setting"):
        put_setting(catalog, "server", fields["name"], fields["value"])
    session_settings.start_session(draft, session_settings.default_database(catalog))
    session_settings.connect(draft, snapshot.database, created_here=False)
    database = current_database(catalog)
    names = {fields["name"] for fields, *_ in snapshot.all("schema")}
    for schema in catalog.all(o.Schema, database):
        if schema.name in names or (schema.name == "public" and not catalog.users(schema.id)):
            drop_objects(draft, [schema.id], cascade=True)
    for fields, *_ in snapshot.all("schema"):
        catalog.put(o.Schema(catalog.new_id(), database, fields["name"]))
        if "is_user" in fields:
            put_setting(catalog, "server", "session_authorization", fields["name"])


class _Loader:
    def __init__(self, context: Context, snapshot: Snapshot) -> None:
        self._context = context
        self._snapshot = snapshot
        self._failures = {
            id(entry): (entry, Rejected(entry.fault))
            for entries in snapshot.entries.values()
            for entry in entries
            if entry.fault
        }

    def load(self) -> None:
        self._each("extension", objects.extension)
        self._each("extension", objects.requirements)
        self._each("access_method", objects.wrapper_or_access_method)
        self._each("wrapper", objects.wrapper_or_access_method)
        self._each("server", objects.server)
        self._each("type", objects.type_name)
        self._each("relation", relations.name)

        self._each("type", objects.type_base)
        self._columns(self._snapshot.all("column"), relations.column)
        self._each("relation", relations.traits)
        self._each("builtin_function", objects.builtin_signature)
        self._each("function", objects.function_signature)
        self._each("operator", objects.operator)
        self._each("cast", objects.cast)

        self._each("domain_constraint", objects.domain_constraint)
        self._each("type", objects.type_details)
        self._each("builtin_function", objects.builtin_expressions)
        self._each("function", objects.function_expressions)
        self._each("function", supports.aggregate)
        self._each("type", supports.range_type)
        self._each("schema", supports.schema)
        self._columns((entry for entry in self._snapshot.all("column") if "default" in entry.fields), relations.default)
        self._constraints()
        self._indexes()
        self._each("relation", relations.query)
        self._each("trigger", relations.trigger)
        self._each("rule", relations.rule)
        self._each("policy", relations.policy)
        self._each("event_trigger", objects.event_trigger)
        self._each("publication", objects.publication)
        self._each("published_table", objects.published_table)

    def _each(self, kind: str, load: Callable[[Context, Fields], None]) -> None:
        for entry in self._snapshot.all(kind):
            self._attempt(entry, load)

    def _columns(self, entries: Iterable[Entry], load: Callable[[Context, Fields, o.Relation], o.Column]) -> None:
        for table, group in self._by_relation(entries):
            columns = {column.name: column for column in table.columns}
            for entry in group:
                if column := self._attempt(entry, load, table):
                    columns[column.name] = column
            self._context.catalog.put(table._replace(columns=tuple(columns.values())))

    def _constraints(self) -> None:
        for table, group in self._by_relation(self._snapshot.all("constraint")):
            for entry in group:
                table = self._attempt(entry, relations.constraint, table) or table
            self._context.catalog.put(table)

    def _indexes(self) -> None:
        for table, group in self._by_relation(self._snapshot.all("index")):
            if found := [index for entry in group if (index := self._attempt(entry, relations.index, table))]:
                add_indexes(self._context.catalog, table, found)

    def _by_relation(self, entries: Iterable[Entry]) -> Iterator[tuple[o.Relation, list[Entry]]]:
        """A relation is stored once per pass, not once per column."""
        for _, run in itertools.groupby(entries, lambda entry: (entry.fields["schema"], entry.fields["relation"])):
            group = list(run)
            if table := self._attempt(group[0], lambda context, _: context.relation()):
                yield table, group

    def _attempt(self, entry: Entry, load: Callable[..., Loaded], *arguments: object) -> Loaded | None:
        """An entry that fails leaves nothing half done."""
        context = self._context
        context.entry, context.text, mark = entry, "", context.catalog.mark()
        try:
            return load(context, entry.fields, *arguments)
        except Rejected as error:
            failure = error
        except RecursionError:
            failure = Rejected("it is nested too deeply")
        except KeyError as error:
            failure = Rejected(f'it has no "{error.args[0]}"')
        context.catalog.undo(mark)
        self._failures.setdefault(id(entry), (entry, failure))
        return None

    def spread_doubts(self, observer: Observer) -> None:
        context, has_doubted_all = self._context, False
        for entry, failure in self._failures.values():
            context.entry, kind = entry, entry.fields["object"]
            at = context.location()
            if kind == "relation" and entry.fields.get("kind") not in ("view", "matview"):
                # Nothing says which tables it is a partition of.
                raise damaged(at.path, at.line, str(failure))
            message = f"the {kind.replace('_', ' ')} at {at.path}:{at.line} cannot be loaded: {failure}"
            doubt = Unknown("not-analyzed", message, "take the snapshot again, and check --profile", at)
            if not has_doubted_all and (isinstance(failure, Misplaced) or not _doubt_own(context, doubt)):
                has_doubted_all = True
                taint.taint_everything(context.catalog, doubt)
            observer(Problem(doubt.rule, message, at, doubt.advice))


def _doubt_own(context: Context, doubt: Unknown) -> bool:
    """Put in doubt what the current entry bears on. False if that could be anything."""
    catalog, fields = context.catalog, context.entry.fields
    try:
        match fields["object"]:
            case "relation" | "column" | "constraint" | "trigger" | "rule" | "policy":
                taint.taint(catalog, [context.relation()], doubt)
            case "index":
                pass  # No verdict depends on one.
            case "type" | "domain_constraint":
                catalog.put(context.named_type()._replace(doubt=doubt))
            case "function" | "builtin_function":
                catalog.put_note(UnparsedFunction(fields["name"], doubt))
                taint.taint(catalog, catalog.anywhere(o.Function, fields["name"]), doubt)
            case _:
                return False
    except Misplaced:
        return False
    return True
