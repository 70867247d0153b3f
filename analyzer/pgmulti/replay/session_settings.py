"""The session's state: which database it is connected to, its settings, and what ends with a transaction."""

from collections.abc import Mapping

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.notes import UNTIL_COMMIT, Connection, Setting
from pgmulti.catalog.store import Catalog
from pgmulti.replay.cascade import drop_objects
from pgmulti.replay.draft import Draft
from pgmulti.semantics.names import TEMPORARY, find_schema, search_path
from pgmulti.semantics.settings import (
    SESSION_SETTINGS,
    clear_settings,
    current_database,
    put_setting,
    setting,
    settings_in,
)
from pgmulti.source.errors import InputError
from pgmulti.source.placeholders import placeholders_in
from pgmulti.syntax import statements as s
from pgmulti_rules.facts import Unknown

SETTINGS = (
    *SESSION_SETTINGS,
    "wal_level",
    "shared_buffers",
    "pglogical.batch_inserts",
    "pglogical.conflict_resolution",
)
_TRACKED = (*SESSION_SETTINGS, "role", "session_authorization")


def new_database(catalog: Catalog, name: str) -> o.Database:
    database = catalog.put(o.Database(catalog.new_id(), "", name))
    catalog.put(o.Schema(catalog.new_id(), database.id, "public"))
    return database


def start_cluster(draft: Draft, settings: Mapping[str, str]) -> None:
    """Create one database, with no name yet. The schemas of a given search path are assumed to exist."""
    catalog = draft.catalog
    for name, value in settings.items():
        if name.lower() not in SETTINGS:
            raise InputError(f'unknown setting "{name}"; choose from {", ".join(SETTINGS)}')
        put_setting(catalog, "given", name.lower(), value)
    start_session(draft, new_database(catalog, "").id)
    for name in search_path(catalog):
        if name != "$user":
            draft.schema(name)


def start_session(draft: Draft, database: Id) -> None:
    catalog = draft.catalog
    catalog.put_note(Connection(database))
    _clear_transaction_notes(catalog)
    for scope in ("session", "start"):
        clear_settings(catalog, scope)
    for scope in ("server", "given", "all databases", database):
        for found in settings_in(catalog, scope):
            if found.value is not None:
                put_setting(catalog, "start", found.name, found.value)


def suspend_session(catalog: Catalog, tool: str) -> None:
    """Keep the session's settings for the tool's next migration, which runs on the same connection.

    A pasted dump empties the search path. Nothing could be created after that, so the next must have been a new run.
    """
    clear_settings(catalog, f"kept by {tool}")
    for found in settings_in(catalog, "session"):
        if found.name != "search_path" or found.value not in ("", '""', "''"):
            put_setting(catalog, f"kept by {tool}", found.name, found.value)


def resume_session(catalog: Catalog, tool: str) -> None:
    for found in settings_in(catalog, f"kept by {tool}"):
        put_setting(catalog, "session", found.name, found.value)


def connect(draft: Draft, name: str | None, created_here: bool) -> None:
    """Switch to a database. The unnamed first one takes the name, unless the script has created tables in it."""
    catalog = draft.catalog
    discard(draft, s.Discard(False))
    current = catalog.get(o.Database, current_database(catalog))
    target = current if name is None else catalog.named(o.Database, "", name)
    if target is None and current and not current.name and not created_here:
        target = catalog.put(current._replace(name=name or ""))
    start_session(draft, (target or new_database(catalog, name or "")).id)


def default_database(catalog: Catalog) -> Id:
    """Where the next file starts: in the only database that has tables, as after a dump, or else in the first."""
    databases = catalog.all(o.Database) or [new_database(catalog, "")]
    if len(databases) == 1:
        return databases[0].id
    in_use = [d for d in databases if any(catalog.all(o.Relation, schema.id) for schema in catalog.all(o.Schema, d.id))]
    return (in_use if len(in_use) == 1 else databases)[0].id


def create_database(draft: Draft, node: s.CreateDatabase) -> None:
    """Create an empty database. The template's objects are not copied."""
    if not draft.catalog.named(o.Database, "", node.name):
        new_database(draft.catalog, node.name)


def set_value(draft: Draft, node: s.Set, doubt: Unknown | None = None) -> None:
    """SET or RESET. If the value was computed and is not known, `doubt` is stored in its place."""
    catalog = draft.catalog
    if not node.name:
        for name in SESSION_SETTINGS:
            set_value(draft, s.Set(name, None))
    elif node.name in _TRACKED and node.value != s.FROM_CURRENT:
        value = doubt if doubt and placeholders_in(node.value or "") else node.value
        put_setting(catalog, "local" if node.local else "session", node.name, value)
        if not node.local:
            catalog.remove_note(catalog.note(Setting, "local", node.name))
        if node.name == "session_authorization" and setting(catalog, "role"):
            set_value(draft, s.Set("role", None, node.local))


def set_default(draft: Draft, node: s.SetDefault) -> None:
    catalog = draft.catalog
    current = catalog.get(o.Database, current_database(catalog))
    database = catalog.named(o.Database, "", node.database) or (current if current and not current.name else None)
    scope = "all databases" if not node.database else database.id if database else None
    if scope and not node.setting.name:
        clear_settings(catalog, scope)
    elif scope and node.setting.name in _TRACKED and node.setting.value != s.FROM_CURRENT:
        put_setting(catalog, scope, node.setting.name, node.setting.value)


def discard(draft: Draft, node: s.Discard) -> None:
    if schema := find_schema(draft.catalog, TEMPORARY):
        drop_objects(draft, [schema], cascade=True)
    if node.settings_too:
        clear_settings(draft.catalog, "session")


def end_transaction(draft: Draft) -> None:
    """SET LOCAL and ON COMMIT DROP last until here."""
    _clear_transaction_notes(draft.catalog)
    drop_objects(draft, [table.id for table in draft.catalog.dropped_on_commit()], cascade=True)


def _clear_transaction_notes(catalog: Catalog) -> None:
    clear_settings(catalog, "local")
    for kind in UNTIL_COMMIT:
        for note in catalog.notes(kind):
            catalog.remove_note(note)
