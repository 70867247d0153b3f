"""The checks by which the server rejects a COPY, INSERT or other write."""

from collections.abc import Iterable, Iterator, Sequence

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.store import Catalog
from pgmulti.replay.ddl.foreign_tables import refusal
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.replay.new_relfilenodes import NewStorage
from pgmulti.semantics.names import find_relation
from pgmulti.source.placeholders import placeholders_in
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import ColumnRef, Expression, Modify, Name, Query, is_star
from pgmulti.syntax.walk import find_all

_NO_TABLES = ("matview", "sequence", "composite")


def validate_query(draft: Draft, node: Query | Modify) -> None:
    for common in node.common_tables:
        if isinstance(common.body, Modify):
            validate_modify(draft, common.body)


def validate_modify(draft: Draft, node: Modify) -> None:
    if node.command == "merge":
        draft.require(releases.MERGE, "MERGE")
    validate_query(draft, node)
    catalog = draft.catalog
    if node.command not in ("insert", "merge") or not (table := _certain_relation(catalog, node.table.name)):
        return
    if table.kind in _NO_TABLES:
        raise Rejected(f'cannot {node.command} into "{table.name}", which is not a table', "wrong_object_type")
    if node.command == "merge":
        _validate_merge(draft, node, table)
    elif generated := _generated_columns(catalog, table):
        for name in _given_columns(node, table, catalog.server):
            if name in generated:
                raise Rejected(f'cannot insert a value into generated column "{name}"', "generated_always")
    if node.inserts and (base := _under_views(catalog, table)):
        _validate_foreign(catalog, base)


def validate_copy(draft: Draft, node: s.Copy) -> None:
    if node.where:
        draft.require(releases.COPY_WHERE, "COPY ... WHERE")
    if node.default_option:
        draft.require(releases.COPY_DEFAULT_OPTION, "the DEFAULT option of COPY")
    if node.columns and len(set(node.columns)) < len(node.columns) and not draft.statement.placeholders:
        twice = next(name for name in node.columns if node.columns.count(name) > 1)
        raise Rejected(f'column "{twice}" is listed more than once', "duplicate_column")
    catalog = draft.catalog
    if not (table := _certain_relation(catalog, node.table.name)):
        return
    if table.kind == "foreign":
        draft.require(releases.FOREIGN_COPY, "COPY into a foreign table")
    if table.kind == "view" and not _has_instead_trigger(catalog, table) and not table.gaps:
        raise Rejected(
            f'cannot copy to view "{table.name}", which has no INSTEAD OF INSERT trigger', "wrong_object_type"
        )
    if table.kind in _NO_TABLES:
        raise Rejected(f'cannot copy to "{table.name}", which is not a table', "wrong_object_type")
    generated = _generated_columns(catalog, table)
    _refuse_generated(generated, node.columns or (), "the column list")
    if node.where and catalog.server >= releases.NO_GENERATED_COLUMNS_IN_COPY_WHERE:
        _refuse_generated(generated, _columns_read(node.where, table), "the WHERE clause")
    _validate_foreign(catalog, table)


def validate_freeze(draft: Draft, node: s.Copy, new_storage: NewStorage | None) -> None:
    """`new_storage` is None where it is not known what the transaction has done."""
    catalog = draft.catalog
    if not (table := _certain_relation(catalog, node.table.name)):
        return
    if table.kind == "partitioned" and catalog.server >= releases.NO_FREEZE_OF_PARTITIONED_TABLES:
        raise Rejected(f'cannot perform COPY FREEZE on partitioned table "{table.name}"')
    if table.kind == "foreign" and catalog.server >= releases.NO_FREEZE_OF_FOREIGN_TABLES:
        raise Rejected(f'cannot perform COPY FREEZE on foreign table "{table.name}"')
    if new_storage and not new_storage.may_have(table):
        raise Rejected(
            f'cannot perform COPY FREEZE, since "{table.name}" was not created or truncated in this transaction, '
            "or not since its last savepoint",
            "object_not_in_prerequisite_state",
        )


def _certain_relation(catalog: Catalog, name: Name) -> o.Relation | None:
    table = find_relation(catalog, name)
    return None if table is None or table.doubt else table


def _has_instead_trigger(catalog: Catalog, view: o.Relation) -> bool:
    return any(t.timing == "INSTEAD OF" and "insert" in t.events for t in catalog.all(o.Trigger, view.id))


def _under_views(catalog: Catalog, table: o.Relation) -> o.Relation | None:
    """The table that an INSERT reaches for certain. A rule or an INSTEAD OF trigger may send the rows elsewhere."""
    seen = set()
    while not (table.id in seen or table.gap("rules") or catalog.all(o.RewriteRule, table.id)):
        if table.kind != "view":
            return table
        base = table.query and catalog.get(o.Relation, table.query.base)
        if not base or table.gaps or _has_instead_trigger(catalog, table):
            break
        seen.add(table.id)
        table = base
    return None


def _generated_columns(catalog: Catalog, table: o.Relation) -> set[str]:
    generated = [column for column in table.columns if column.generated and not column.doubt]
    if not generated or table.gap("columns") or any(catalog.absence_doubt(column.id) for column in table.columns):
        return set()
    return {column.name for column in generated}


def _refuse_generated(generated: set[str], names: Iterable[str], place: str) -> None:
    for name in names:
        if name in generated:
            raise Rejected(f'generated column "{name}" cannot be in {place} of COPY', "invalid_column_reference")


def _columns_read(condition: Expression, table: o.Relation) -> Iterator[str]:
    for reference in find_all(ColumnRef, condition):
        is_whole_row = reference.star or (reference.name == (table.name,) and not table.column(table.name))
        yield from [column.name for column in table.columns] if is_whole_row else reference.name[-1:]


def _given_columns(node: Modify, table: o.Relation, server: int) -> Sequence[str]:
    """Those that an INSERT certainly gives another value than DEFAULT."""
    query = node.query
    names = node.columns or [column.name for column in table.columns]
    if any(placeholders_in("".join(each.name)) for each in find_all(ColumnRef, (query.rows, query.outputs))):
        return ()  # A placeholder may stand for DEFAULT, or for several values.
    if len(query.rows) > 1 and server < releases.MANY_DEFAULTS_FOR_GENERATED_COLUMNS:
        return names[: len(query.rows[0])]  # Even DEFAULT counts as a value.
    if query.rows:
        return [name for row in query.rows for name, value in zip(names, row, strict=False) if not _is_default(value)]
    while query.arms:
        query = query.arms[0]
    return node.columns or names[: sum(not is_star(output.value) for output in query.outputs)]


def _is_default(value: Expression) -> bool:
    return getattr(value, "kind", "") == "default"


def _leaves(catalog: Catalog, table: o.Relation) -> list[o.Relation]:
    """The tables that hold its rows, or none where there may be others."""
    family = catalog.family(table) if table.kind == "partitioned" else [table]
    if any(member.gap("children") for member in family):
        return []
    return [member for member in family if member.kind != "partitioned"]


def _validate_foreign(catalog: Catalog, table: o.Relation) -> None:
    """Rows are not read, so a write into a partitioned table is refused only if every partition refuses it."""
    leaves = _leaves(catalog, table) if catalog.by_name[o.Server] else []
    if leaves and all(refusal(catalog, leaf, table) for leaf in leaves):
        raise Rejected(refusal(catalog, leaves[0], table))


def _validate_merge(draft: Draft, node: Modify, table: o.Relation) -> None:
    catalog = draft.catalog
    if table.kind == "view":
        draft.require(releases.MERGE_INTO_VIEWS, "MERGE into a view")
    if any(rule.enabled == "origin" and not rule.doubt for rule in catalog.all(o.RewriteRule, table.id)):
        raise Rejected(f'cannot execute MERGE on "{table.name}", which has rules')
    leaves = _leaves(catalog, _under_views(catalog, table) or table)
    # Among local partitions, the planner may prune a foreign one.
    if leaves and all(leaf.kind == "foreign" for leaf in leaves):
        raise Rejected(f'cannot execute MERGE on foreign table "{leaves[0].name}"')
