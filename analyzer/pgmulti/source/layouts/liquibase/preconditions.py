"""Turns preconditions into queries on the system catalogs, which replay answers where it can."""

from collections.abc import Container

from pgmulti.source.changelog_events import Condition, Connective, decide
from pgmulti.source.layouts.liquibase.names import Names
from pgmulti.source.layouts.liquibase.nodes import Node
from pgmulti.source.placeholders import quote_literal

_OPTIONS = ("onFail", "onError", "onFailMessage", "onErrorMessage", "onSqlOutput", "onUpdateSQL", "onUpdateSql")
_SKIPS = ("MARK_RAN", "CONTINUE")
_CONSTRAINT = "information_schema.table_constraints WHERE constraint_schema = {schema} AND constraint_type = "
# For each precondition, the rows that make it hold, and the attribute that each column must equal if it is given.
_LOOKUPS: dict[str, tuple[str, dict[str, str]]] = {
    "tableExists": ("pg_tables WHERE schemaname = {schema}", {"tablename": "tableName"}),
    "viewExists": (
        "information_schema.tables WHERE table_schema = {schema} AND table_type = 'VIEW'",
        {"table_name": "viewName"},
    ),
    "columnExists": (
        "information_schema.columns WHERE table_schema = {schema}",
        {"table_name": "tableName", "column_name": "columnName"},
    ),
    "sequenceExists": (
        "pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = {schema} AND relkind = 'S'",
        {"relname": "sequenceName"},
    ),
    "foreignKeyConstraintExists": (
        _CONSTRAINT + "'FOREIGN KEY'",
        {"table_name": "foreignKeyTableName", "constraint_name": "foreignKeyName"},
    ),
    "primaryKeyExists": (
        _CONSTRAINT + "'PRIMARY KEY'",
        {"table_name": "tableName", "constraint_name": "primaryKeyName"},
    ),
}


def condition_to_run(names: Names, earlier: Container[tuple[str, str]]) -> Condition:
    """When a changeset with these preConditions runs. `earlier` has the id and author of those before it.

    A precondition that would halt the update is taken to hold, unless it is for another database.
    """
    node, properties = names.node, names.properties
    condition, on_fail = _condition(names, earlier), properties.get(node, "onFail").upper()
    if (known := decide(condition)) is not None:
        condition = known
    if on_fail in _SKIPS or (condition is False and on_fail != "WARN"):
        return condition
    if properties.get(node, "onError").upper() in _SKIPS and condition is not True:
        # It runs if the check passes. If that is not certain, the check may have ended in an error.
        return Connective("any", (condition, None))
    return True


def _condition(names: Names, earlier: Container[tuple[str, str]]) -> Condition:
    node, properties = names.node, names.properties
    if node.name in ("preConditions", "and", "or", "not"):
        parts = tuple(_condition(names._replace(node=each), earlier) for each in _operands(node))
        return Connective("any" if node.name == "or" else "none" if node.name == "not" else "all", parts)
    if node.name == "dbms":
        return properties.is_for_postgresql(node, "type")
    if node.name == "changeSetExecuted":
        return (properties.get(node, "id"), properties.get(node, "author")) in earlier or None
    if node.name == "changeLogPropertyDefined":
        reference = f"${{{properties.get(node, 'property')}}}"
        value = properties.expand(reference, node.place)
        # It may be set on Liquibase's command line.
        return None if value == reference else properties.get(node, "value", value) == value
    query = _query(names)
    return node.as_statement(query) if query and "${" not in query else None


def _operands(node: Node) -> list[Node]:
    return [each for each in node.children if each.name not in _OPTIONS]


def _query(names: Names) -> str | None:
    node, properties = names.node, names.properties
    if node.name == "sqlCheck":
        sql = properties.get(node, "sql") or properties.expand(node.value.text, node.place)
        expected = properties.get(node, "expectedResult")
        # The driver gives a boolean as t or f.
        texts = [expected, *{"t": ["true"], "f": ["false"]}.get(expected, [])]
        return f"SELECT ({sql.strip().rstrip(';')}\n)::text IN ({', '.join(map(quote_literal, texts))})"
    if node.name not in _LOOKUPS:
        return None
    rows, columns = _LOOKUPS[node.name]
    schema = quote_literal(names.stored("schemaName") or properties.expand("${database.defaultSchemaName}", node.place))
    given = {column: names.stored(attribute) for column, attribute in columns.items()}
    tests = "".join(f" AND {column} = {quote_literal(name)}" for column, name in given.items() if name)
    return f"SELECT EXISTS (SELECT FROM {rows.format(schema=schema)}{tests})"
