"""Reading and writing settings. A scope is "local", "session", "start" (what RESET gives), or one of a default."""

import contextlib
from collections.abc import Iterator, Mapping

from pgmulti.catalog.bound import Id
from pgmulti.catalog.objects import Setting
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
    found = catalog.get(Setting, f"local:{name}") or catalog.get(Setting, f"session:{name}")
    if found is None or found.value is None:
        found = catalog.get(Setting, f"start:{name}")
    return found.value if found else None


def put_setting(catalog: Catalog, scope: str, name: str, value: str | Unknown | None) -> None:
    catalog.put(Setting(f"{scope}:{name}", scope, name, value))


def clear_settings(catalog: Catalog, scope: str) -> None:
    for found in catalog.all(Setting, scope):
        catalog.remove(found.id)


@contextlib.contextmanager
def local_settings(catalog: Catalog, values: Mapping[str, str | Unknown]) -> Iterator[None]:
    """Set the values for the length of the block, as a function's SET clauses do."""
    outer = {name: catalog.get(Setting, f"local:{name}") for name in values}
    for name, value in values.items():
        put_setting(catalog, "local", name, value)
    yield
    for name, previous in outer.items():
        catalog.remove(f"local:{name}")
        if previous:
            catalog.put(previous)


def current_database(catalog: Catalog) -> Id:
    found = catalog.get(Setting, "connection:database")
    assert found and isinstance(found.value, str)
    return found.value
