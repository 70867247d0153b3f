"""The session's configuration parameters (GUCs), and the database that it is connected to.

A value belongs to a scope. The session reads "local" (SET LOCAL), then "session" (SET), then "start" (what RESET
gives). "start" is filled when a session begins, from "server" (a snapshot), "given" (--set), "all databases" and the
database's id (ALTER DATABASE SET), where a later one wins.
"""

import contextlib
from collections.abc import Iterator, Mapping

from pgmulti.catalog.bound import Id
from pgmulti.catalog.notes import Connection, Setting
from pgmulti.catalog.store import Catalog
from pgmulti_rules.facts import Unknown

SESSION_SETTINGS = (
    "timezone",
    "search_path",
    "default_table_access_method",
    "default_tablespace",
    "session_replication_role",
)


def setting(catalog: Catalog, name: str) -> str | Unknown | None:
    """The current value, or None if the input has given none."""
    found = catalog.note(Setting, "local", name) or catalog.note(Setting, "session", name)
    if found is None or found.value is None:
        found = catalog.note(Setting, "start", name)
    return found.value if found else None


def put_setting(catalog: Catalog, scope: str, name: str, value: str | Unknown | None) -> None:
    catalog.put_note(Setting(scope, name, value))


def settings_in(catalog: Catalog, scope: str) -> list[Setting]:
    return [each for each in catalog.notes(Setting) if each.scope == scope]


def clear_settings(catalog: Catalog, scope: str) -> None:
    for found in settings_in(catalog, scope):
        catalog.remove_note(found)


@contextlib.contextmanager
def local_settings(catalog: Catalog, values: Mapping[str, str | Unknown]) -> Iterator[None]:
    """Set the values for the length of the block, as a function's SET clauses do."""
    outer = {name: catalog.note(Setting, "local", name) for name in values}
    for name, value in values.items():
        put_setting(catalog, "local", name, value)
    yield
    for name, previous in outer.items():
        if previous:
            catalog.put_note(previous)
        else:
            catalog.remove_note(catalog.note(Setting, "local", name))


def current_database(catalog: Catalog) -> Id:
    connection = catalog.note(Connection)
    assert connection
    return connection.database
