"""Loading a snapshot into the catalog.

Objects depend on each other in cycles, so they are not sorted but loaded in passes: all names first, then types and
signatures, and expressions last.
"""

import itertools
from collections.abc import Callable, Iterable

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.replay import connection, taint
from pgmulti.replay import snapshot_objects as objects
from pgmulti.replay import snapshot_relations as relations
from pgmulti.replay.draft import Draft, Problem, Rejected
from pgmulti.replay.drops import drop_objects
from pgmulti.replay.snapshot_context import Context
from pgmulti.replay.snapshot_file import Entry, Snapshot
from pgmulti.replay.snapshot_objects import Fields
from pgmulti.replay.steps import Observer
from pgmulti.semantics.settings import clear_settings, current_database, put_setting
from pgmulti.source.errors import InputError
from pgmulti.source.statement import Statement
from pgmulti_rules.facts import Unknown

# Besides SQL that cannot be followed, a field that is missing or has the wrong type.
_FAILURES = (Rejected, RecursionError, LookupError, TypeError, ValueError, AttributeError, AssertionError)


def load_snapshot(catalog: Catalog, reloptions: tuple[str, ...], snapshot: Snapshot, observer: Observer) -> None:
    draft = Draft(catalog, Statement("", 1, "", ""), reloptions)
    _enter_database(draft, snapshot)
    # The server printed every name as seen from this path.
    put_setting(catalog, "local", "search_path", o.PG_CATALOG)
    loader = _Loader(Context(catalog, reloptions), snapshot)
    loader.load()
    loader.spread_doubts(observer)
    clear_settings(catalog, "local")


def _enter_database(draft: Draft, snapshot: Snapshot) -> None:
    """The snapshot replaces whatever earlier input put into the schemas that it has."""
    catalog = draft.catalog
    clear_settings(catalog, "server")
    for fields, _ in snapshot.all("setting"):
        put_setting(catalog, "server", fields["name"], fields["value"])
    connection.start_session(draft, connection.home_database(catalog))
    connection.connect(draft, snapshot.database, created_here=False)
    database = current_database(catalog)
    names = {fields["name"] for fields, _ in snapshot.all("schema")}
    for schema in catalog.all(o.Schema, database):
        if schema.name in names or (schema.name == "public" and not catalog.users(schema.id)):
            drop_objects(draft, [schema.id], cascade=True)
    for fields, _ in snapshot.all("schema"):
        catalog.put(o.Schema(catalog.new_id(), database, fields["name"]))
        if "is_user" in fields:
            put_setting(catalog, "server", "session_authorization", fields["name"])


class _Loader:
    def __init__(self, context: Context, snapshot: Snapshot) -> None:
        self._context = context
        self._snapshot = snapshot
        self._failures: dict[int, tuple[Entry, str]] = {}

    def load(self) -> None:
        self._each("extension", objects.extension)
        self._each("extension", objects.requirements)
        self._each("access_method", objects.wrapper_or_access_method)
        self._each("wrapper", objects.wrapper_or_access_method)
        self._each("server", objects.server)
        self._each("type", objects.type_name)
        self._each("relation", relations.name)

        self._each("type", objects.type_base)
        self._parts(self._snapshot.all("column"), relations.column)
        self._each("relation", relations.traits)
        self._each("function", objects.function_signature)
        self._each("operator", objects.operator)
        self._each("cast", objects.cast)

        self._each("domain_constraint", objects.domain_constraint)
        self._each("type", objects.type_details)
        self._each("function", objects.function_expressions)
        self._parts((entry for entry in self._snapshot.all("column") if "default" in entry.fields), relations.default)
        self._parts(self._snapshot.all("constraint"), relations.constraint)
        self._each("relation", relations.query)
        self._each("trigger", relations.trigger)
        self._each("rule", relations.rule)
        self._each("policy", relations.policy)
        self._each("event_trigger", objects.event_trigger)
        self._each("publication", objects.publication)
        self._each("published_table", objects.published_table)

    def _each(self, kind: str, load: Callable[[Context, Fields], None]) -> None:
        context = self._context
        for entry in self._snapshot.all(kind):
            context.entry, context.text = entry, ""
            try:
                load(context, entry.fields)
            except _FAILURES as error:
                self._fail(entry, error)

    def _parts(self, entries: Iterable[Entry], load: Callable[[Context, Fields, o.Relation], o.Relation]) -> None:
        """A relation is stored once per pass, not once per column."""
        context = self._context
        for _, group in itertools.groupby(entries, lambda entry: (entry.fields["schema"], entry.fields["relation"])):
            table = None
            for entry in group:
                context.entry, context.text = entry, ""
                try:
                    table = load(context, entry.fields, table or context.relation())
                except _FAILURES as error:
                    self._fail(entry, error)
            if table:
                context.catalog.put(table)

    def _fail(self, entry: Entry, error: Exception) -> None:
        cause = str(error) if isinstance(error, Rejected) else f"it is malformed ({error!r})"
        self._failures.setdefault(id(entry), (entry, cause))

    def spread_doubts(self, observer: Observer) -> None:
        context = self._context
        for entry, cause in self._failures.values():
            context.entry, kind, at = entry, entry.fields["object"], entry.at
            if kind == "relation" and entry.fields.get("kind") not in ("view", "matview"):
                # Nothing says which tables it is a partition of.
                raise InputError(f"{at.path}:{at.line}: the snapshot is damaged: {cause}")
            message = f"the {kind.replace('_', ' ')} at {at.path}:{at.line} cannot be loaded: {cause}"
            doubt = Unknown("not-analyzed", message, "take the snapshot again, and check --profile", at)
            _doubt(context, doubt)
            observer(Problem(doubt.rule, message, at, doubt.advice))


def _doubt(context: Context, doubt: Unknown) -> None:
    """Put in doubt what the current entry bears on."""
    catalog, fields = context.catalog, context.entry.fields
    try:
        match fields["object"]:
            case "relation" | "column" | "constraint" | "trigger" | "rule" | "policy":
                taint.taint(catalog, [context.relation()], doubt)
            case "type" | "domain_constraint":
                catalog.put(context.named_type()._replace(doubt=doubt))
            case "function":
                # Calls of it are unknown, unless they were bound to another overload.
                taint.taint(catalog, [f for f in catalog.all(o.Function) if f.name == fields["name"]], doubt)
            case _:
                taint.taint_everything(catalog, doubt)
    except Rejected:
        taint.taint_everything(catalog, doubt)
