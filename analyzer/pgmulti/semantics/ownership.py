"""Tells the project's tables from those of an extension or a platform, and finds the extension that manages one.

A dump or a snapshot does not say all of this, so each extension has a description of the traces that it leaves.
"""

import re
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.notes import Platform
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.names import find_schema
from pgmulti.semantics.volatility import planned_calls


class Traces(NamedTuple):
    """How an extension shows in a database, besides its members.

    `schemas` hold nothing of the project's. `tables` are members that scripts refer to without defining them.
    On a table that it manages, it creates `triggers`, and chunks: inheritance children whose qualified names fit
    `chunk`. `template` is the name of a table that it creates in its own schema for each partitioned table.
    `registry` is its list of the tables that it manages, with the columns for their schemas and names.
    `options` make CREATE TABLE hand it the table.
    """

    extension: str
    schemas: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    chunk: str = ""
    template: str = ""
    registry: tuple[str, str, str] | None = None
    options: tuple[str, ...] = ()


TRACES = (
    Traces(
        "timescaledb",
        schemas=("_timescaledb_cache", "_timescaledb_catalog", "_timescaledb_config", "_timescaledb_internal"),
        triggers=("ts_insert_blocker", "ts_cagg_invalidation_trigger"),
        chunk=r"_timescaledb_internal\..*|.*\._hyper_\d+_\d+_chunk",
        registry=("_timescaledb_catalog.hypertable", "schema_name", "table_name"),
        options=("tsdb.hypertable", "timescaledb.hypertable"),
    ),
    Traces("pg_partman", tables=("part_config", "part_config_sub"), template="template_{schema}_{table}"),
    Traces("pg_cron", tables=("cron.job", "cron.job_run_details")),
    Traces("postgis", tables=("spatial_ref_sys",)),
    Traces("postgis_topology", tables=("topology.topology", "topology.layer")),
    Traces(
        "postgis_tiger_geocoder",
        tables=("tiger.geocode_settings", "tiger.pagc_gaz", "tiger.pagc_lex", "tiger.pagc_rules"),
    ),
    Traces("address_standardizer_data_us", tables=("us_gaz", "us_lex", "us_rules")),
    Traces("pgsodium", tables=("pgsodium.key",)),
)
# Migration tools create these themselves, to record what has run.
_HISTORY_TABLES = {
    "schema_migrations",
    "schema_migration",
    "schema_version",
    "flyway_schema_history",
    "databasechangelog",
    "databasechangeloglock",
    "goose_db_version",
    "gorp_migrations",
    "alembic_version",
    "django_migrations",
    "ar_internal_metadata",
    "__EFMigrationsHistory",
    "_prisma_migrations",
    "_sqlx_migrations",
    "__diesel_schema_migrations",
    "__drizzle_migrations",
    "refinery_schema_history",
    "atlas_schema_revisions",
    "pgmigrations",
    "play_evolutions",
    "_yoyo_migration",
}
_SCHEMAS = {schema for each in TRACES for schema in each.schemas}
_TABLES = {table for each in TRACES for table in each.tables}
_BY_TRIGGER = {trigger: each.extension for each in TRACES for trigger in each.triggers}
_WITH_CHUNKS = {each.extension: each.chunk for each in TRACES if each.chunk}
_TEMPLATES = {each.extension: each.template for each in TRACES if each.template}
_LONGEST_NAME = 63


def manager(catalog: Catalog, table: o.Relation) -> str:
    """The name of the extension that creates the table's partitions or chunks, if any."""
    if table.managed_by or table.kind not in ("table", "unseen"):
        return table.managed_by
    for trigger in catalog.all(o.Trigger, table.id):
        if trigger.name in _BY_TRIGGER and not table.parents:
            return _BY_TRIGGER[trigger.name]
    # Such a table can have no other children, so one tells.
    for child in catalog.children(table)[:1]:
        for extension, chunk in _WITH_CHUNKS.items():
            if re.fullmatch(chunk, catalog.qualified(child)):
                return extension
    return ""


def _is_chunk(catalog: Catalog, table: o.Relation) -> bool:
    parent = catalog.get(o.Relation, table.parents[0]) if table.parents and not table.is_partition else None
    return parent is not None and manager(catalog, parent) in _WITH_CHUNKS


def chunks(catalog: Catalog, table: o.Relation) -> list[o.Relation]:
    """The tables that hold a hypertable's rows, as far as the input has them."""
    return catalog.children(table) if manager(catalog, table) in _WITH_CHUNKS else []


def is_extension_trigger(trigger: o.Trigger) -> bool:
    return trigger.name in _BY_TRIGGER


def is_provided(catalog: Catalog, object_id: Id) -> bool:
    """Whether the object came with the platform."""
    platform = catalog.note(Platform)
    return platform is not None and o.is_user_object(object_id) and object_id < platform.next_id


def is_projects_name(catalog: Catalog, qualified: str) -> bool:
    """Whether a table that the input does not define is the project's, going by its name."""
    schema, _, name = qualified.rpartition(".")
    is_extensions = name in _TABLES or qualified in _TABLES or schema in _SCHEMAS
    return not (is_extensions or name in _HISTORY_TABLES or _is_platform_schema(catalog, schema))


def _is_platform_schema(catalog: Catalog, name: str) -> bool:
    return name != "public" and is_provided(catalog, find_schema(catalog, name) or "")


def is_internal(catalog: Catalog, subject: o.Object) -> bool:
    """Whether it is a chunk or another relation that an extension creates and drops as needed, or is part of one."""
    table = subject if isinstance(subject, o.Relation) else catalog.get(o.Relation, subject.owner)
    schema = catalog.get(o.Schema, table.owner) if table else None
    return bool(table and schema and (schema.name in _SCHEMAS or _is_chunk(catalog, table)))


def is_projects(catalog: Catalog, table: o.Relation) -> bool:
    """Whether the project answers for how the table is written. Other tables are not listed, judged or linted."""
    if table.extension or is_internal(catalog, table) or _is_template(catalog, table):
        return False
    if table.kind == "unseen" and not is_projects_name(catalog, name := catalog.qualified(table)):
        return _is_platform_schema(catalog, name.rpartition(".")[0]) and _loads_differently(catalog, table)
    return not is_provided(catalog, table.id) or _loads_differently(catalog, table)


def _is_template(catalog: Catalog, table: o.Relation) -> bool:
    for extension, template in _TEMPLATES.items():
        if table.name.startswith(template.partition("{")[0]) and any(
            each.name == extension and each.schema == table.owner for each in catalog.all(o.Extension)
        ):
            return any(
                template.format(schema=schema.name, table=parent.name)[:_LONGEST_NAME] == table.name
                for schema in catalog.all(o.Schema)
                for parent in catalog.all(o.Relation, schema.id)
                if parent.kind == "partitioned"
            )
    return False


def _loads_differently(catalog: Catalog, table: o.Relation) -> bool:
    """Whether the project has given a platform's table a volatile default or a BEFORE INSERT row trigger.

    A trigger whose function is undefined is the platform's own: schema diffs repeat those in migrations.
    """
    platform, triggers = catalog.note(Platform), catalog.all(o.Trigger, table.id)
    assert platform
    if any(t.function and t.timing == "BEFORE" and t.per_row and "insert" in t.events for t in triggers):
        return True
    defaults = (column.default.expression for column in table.columns if column.default)
    places = (call.at for default in defaults for call in planned_calls(catalog, default) if not call.is_nextval)
    return any(at and at.path != platform.path for at in places)
