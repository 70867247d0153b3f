"""The system catalogs and views that are modelled, with their modelled columns."""

from typing import NamedTuple

from pgmulti.syntax.expressions import Name


class View(NamedTuple):
    """A system catalog or view. `name`, `table` and `member` are the columns by which its rows can be looked up."""

    title: str
    columns: frozenset[str]
    name: str = ""
    table: str = ""
    member: str = ""


def _view(title: str, others: str, name: str = "", table: str = "", member: str = "") -> tuple[str, View]:
    return title, View(title, frozenset(filter(None, (*others.split(), name, table, member))), name, table, member)


_OF_A_COLUMN = "table_catalog table_schema column_name data_type udt_name character_maximum_length column_default"
_OF_A_TRIGGER = "event_object_schema trigger_schema event_manipulation action_timing action_statement"
_OF_A_CONSTRAINT = "table_catalog table_schema constraint_schema constraint_type"
_VIEWS = dict(
    (
        _view("pg_class", "relnamespace relkind relispartition relpersistence", "relname", "oid"),
        _view("pg_tables", "schemaname", "tablename"),
        _view("information_schema.tables", "table_catalog table_schema table_type", "table_name"),
        _view("pg_views", "schemaname", "viewname"),
        _view("information_schema.views", "table_catalog table_schema", "table_name"),
        _view("pg_matviews", "schemaname", "matviewname"),
        _view("pg_partitioned_table", "", table="partrelid"),
        _view("timescaledb_information.hypertables", "hypertable_schema", "hypertable_name"),
        _view("pg_attribute", "attname attnum atttypid attisdropped atthasdef", table="attrelid"),
        _view("information_schema.columns", _OF_A_COLUMN, "table_name"),
        _view("pg_trigger", "tgisinternal tgfoid", table="tgrelid", member="tgname"),
        _view("information_schema.triggers", _OF_A_TRIGGER, "event_object_table", member="trigger_name"),
        _view("pg_constraint", "contype connamespace", table="conrelid", member="conname"),
        _view("information_schema.table_constraints", _OF_A_CONSTRAINT, "table_name", member="constraint_name"),
        _view("pg_namespace", "oid nspname"),
        _view("information_schema.schemata", "schema_name"),
        _view("pg_type", "oid typnamespace typtype", "typname"),
        _view("pg_proc", "oid pronamespace provolatile", "proname"),
        _view("information_schema.routines", "routine_schema", "routine_name"),
        _view("pg_extension", "extname"),
        _view("pg_policies", "schemaname policyname", "tablename"),
        _view("pg_inherits", "inhrelid inhparent"),
        _view("pg_indexes", "indexdef"),
    )
)


def view_named(name: Name) -> View | None:
    return _VIEWS.get(".".join(name).removeprefix("pg_catalog."))
