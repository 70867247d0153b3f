"""The extensions outside contrib whose functions are recognized. Only those in `RUN_DDL` change a user's table."""

import functools
from fnmatch import fnmatchcase
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.builtins import WITH_DISTINCT_NAMES, Package
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.names import visible_functions
from pgmulti.semantics.settings import current_database
from pgmulti.semantics.undefined import unread_function
from pgmulti.source.placeholders import placeholders_in
from pgmulti.syntax.expressions import Name


class Known(NamedTuple):
    """How to tell an extension's functions, in any release. Lists are split at spaces, and `*` is a wildcard.

    Every function in one of `schemas` is the extension's, and so is one of `names`. Names that a project could well
    give its own helpers are in `once_created`: they count only after CREATE EXTENSION. The names that were read off
    a server count at once for the extensions of `WITH_DISTINCT_NAMES`.
    """

    schemas: str = ""
    names: str = ""
    once_created: str = ""


KNOWN = {
    "postgis": Known(names="st_* postgis_*"),
    "postgis_raster": Known(),
    "postgis_topology": Known("topology", "addtopogeometrycolumn droptopogeometrycolumn createtopology"),
    "postgis_tiger_geocoder": Known("tiger"),
    "vector": Known(),
    "timescaledb": Known(
        "_timescaledb_* timescaledb_experimental",
        "timescaledb_* hypertable_* *_chunks_policy",
    ),
    "pg_partman": Known(
        "partman pg_partman", "create_parent create_sub_parent", "create_partition create_sub_partition config_cleanup"
    ),
    "pg_cron": Known("cron"),
    # These were not read off a server. A table that is given to Citus's other functions becomes unknown.
    "citus": Known(
        names="citus_version citus_*_node citus_set_* citus_rebalance_* master_*_node rebalance_table_shards"
    ),
    "http": Known(once_created="http http_* urlencode"),
    "hypopg": Known(names="hypopg hypopg_*"),
    "pg_graphql": Known("graphql graphql_public"),
    "pg_net": Known("net"),
    "pgjwt": Known(once_created="sign verify url_encode url_decode algorithm_sign"),
    "pgmq": Known("pgmq"),
    "pgsodium": Known("pgsodium"),
    "pgtap": Known(
        once_created="plan no_plan finish ok is isnt pass fail diag skip todo matches alike cmp_ok has_* hasnt_* is_* "
        "isnt_* col_* *_are *_eq *_ne *_has *_hasnt *_is fk_ok function_returns"
    ),
    "supabase_vault": Known("vault"),
}


class Ddl(NamedTuple):
    """What a function does to the table that it is given: `action` is a method of `ExtensionCall`.

    `former_name` is the function's name in the release whose signatures were read.
    """

    extension: str
    action: str
    former_name: str = ""


RUN_DDL = {
    "addgeometrycolumn": Ddl("postgis", "add_geometry_column"),
    "dropgeometrycolumn": Ddl("postgis", "drop_column"),
    "dropgeometrytable": Ddl("postgis", "drop_table"),
    "updategeometrysrid": Ddl("postgis", "update_srid"),
    "addtopogeometrycolumn": Ddl("postgis_topology", "add_topology_column"),
    "droptopogeometrycolumn": Ddl("postgis_topology", "drop_column"),
    "renametopogeometrycolumn": Ddl("postgis_topology", "rename_column"),
    "create_hypertable": Ddl("timescaledb", "create_hypertable"),
    "create_parent": Ddl("pg_partman", "create_partitions"),
    "create_partition": Ddl("pg_partman", "create_partitions", "create_parent"),
    "drop_partition_column": Ddl("pg_partman", "drop_column"),
    "undo_partition": Ddl("pg_partman", "undo_partitions"),
    "undo_partition_proc": Ddl("pg_partman", "undo_partitions"),
}


def is_described(catalog: Catalog, function: o.Function) -> bool:
    """Whether the function is a member of a known extension. Its body, which a snapshot may have, is not followed."""
    extension = catalog.get(o.Extension, function.extension)
    return extension is not None and extension.name in KNOWN


def extension_of(catalog: Catalog, name: Name) -> str | None:
    """The known extension whose function a call means, whether or not the input creates it."""
    if functions := visible_functions(catalog, name):
        extension = catalog.get(o.Extension, functions[0].extension)
        return extension.name if extension and all(is_described(catalog, each) for each in functions) else None
    own, schema = name[-1], "".join(name[-2:-1])
    if placeholders_in(own) or unread_function(catalog, own):
        return None
    if any(not each.extension for each in catalog.anywhere(o.Function, own)):
        return None
    for created in catalog.all(o.Extension, current_database(catalog)):
        if known := KNOWN.get(created.name):
            home = catalog.get(o.Schema, created.schema)
            is_at_home = not schema or (home is not None and home.name == schema)
            is_member = any(each.extension == created.id for each in catalog.anywhere(o.Function, own))
            if is_member or (is_at_home and _is_listed(own, known.once_created)):
                return created.name
    return _by_name_alone(schema, own, catalog.server)


@functools.lru_cache(maxsize=512)
def _by_name_alone(schema: str, name: str, server: int) -> str | None:
    for extension, known in KNOWN.items():
        if _is_listed(schema, known.schemas) or _is_listed(name, known.names):
            return extension
    for extension in WITH_DISTINCT_NAMES:
        if any(each.owner == o.PG_CATALOG for each in Package(extension, server).functions(name)):
            return extension
    return None


def _is_listed(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, each) if "*" in each else name == each for each in patterns.split())
