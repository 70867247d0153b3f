"""What each of Liquibase's declarative changes does to the catalog, as far as is known without its SQL."""

import re
from collections.abc import Iterator

from pgmulti.source.changelog_events import NamedTables
from pgmulti.source.events import Event, Unfollowable
from pgmulti.source.layouts.liquibase.names import Names

_ADVICE = (
    "check the SQL that Liquibase prints: "
    "liquibase update-sql --url=offline:postgresql --default-schema-name=public --changelog-file=MASTER > all.sql"
)
_CODE_ADVICE = (
    "if this file's changes alter no table, trigger, default or function, put the comment `pgmulti: harmless` in it; "
    "otherwise pass a snapshot of a migrated database with --schema"
)
_HARMLESS = (
    "createIndex dropIndex insert update delete loadData loadUpdateData setTableRemarks setColumnRemarks "
    "alterSequence tagDatabase output empty stop"
)
# In these templates, {a.b} is the dotted name in the attributes a and b.
_TABLE = "{schemaName.tableName}"
_BASE_TABLE = "{baseTableSchemaName.baseTableName}"
# Changes that only say which names exist. Later SQL depends on that, and their own SQL leaves no choice.
_EXACT = {
    "dropTable": f"DROP TABLE IF EXISTS {_TABLE}",
    "renameTable": "ALTER TABLE {schemaName.oldTableName} RENAME TO {newTableName}",
    "renameColumn": f"ALTER TABLE {_TABLE} RENAME {{oldColumnName}} TO {{newColumnName}}",
    "createSequence": "CREATE SEQUENCE IF NOT EXISTS {schemaName.sequenceName}",
    "dropSequence": "DROP SEQUENCE IF EXISTS {schemaName.sequenceName} CASCADE",
    "renameSequence": "ALTER SEQUENCE {schemaName.oldSequenceName} RENAME TO {newSequenceName}",
    "dropView": "DROP VIEW IF EXISTS {schemaName.viewName}",
    "renameView": "ALTER TABLE {schemaName.oldViewName} RENAME TO {newViewName}",
    "dropProcedure": "DROP PROCEDURE IF EXISTS {schemaName.procedureName}",
    "addNotNullConstraint": f"ALTER TABLE {_TABLE} ALTER {{columnName}} SET NOT NULL",
    "dropNotNullConstraint": f"ALTER TABLE {_TABLE} ALTER {{columnName}} DROP NOT NULL",
    "dropUniqueConstraint": f"ALTER TABLE {_TABLE} DROP CONSTRAINT IF EXISTS {{constraintName}}",
    "dropForeignKeyConstraint": f"ALTER TABLE {_BASE_TABLE} DROP CONSTRAINT IF EXISTS {{constraintName}}",
}
_ADD_CONSTRAINTS = ("addPrimaryKey", "addUniqueConstraint", "addForeignKeyConstraint", "addCheckConstraint")
_CHANGED = (
    _TABLE,
    _BASE_TABLE,
    "{existingTableSchemaName.existingTableName}",
    "{referencedTableSchemaName.referencedTableName}",
)
_CREATED = {"createTable": _TABLE, "addLookupTable": "{newTableSchemaName.newTableName}"}


def declarative_events(names: Names) -> Iterator[Event]:
    """A change that names no table, such as a customChange, may change any."""
    node = names.node
    if node.name in _HARMLESS.split():
        return
    if node.name in _EXACT:
        cascades = node.name == "dropTable" and names.properties.flag(node, "cascadeConstraints")
        sql = _filled(_EXACT[node.name], names) + (" CASCADE" if cascades else "")
        yield node.as_statement(sql)
        return
    created = _filled(_CREATED.get(node.name, ""), names)
    changed = tuple(name for each in _CHANGED if (name := _filled(each, names)) and name != created)
    tables = NamedTables(changed, created, only_adds_constraint=node.name in _ADD_CONSTRAINTS)
    yield Unfollowable(
        f"Liquibase's {node.name} is not SQL",
        node.at,
        advice=_ADVICE if changed or created else _CODE_ADVICE,
        tables=tables,
    )


def _filled(template: str, names: Names) -> str:
    def name(found: re.Match[str]) -> str:
        attributes = found[1].split(".")
        return names.sql(*attributes) if names.stored(attributes[-1]) else ""

    return re.sub(r"\{([\w.]+)\}", name, template)
