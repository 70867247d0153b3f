"""CREATE for tables, views, materialized views, sequences and composite types."""

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import UNSEEN, BoundQuery, Id, Variable, modifiers_of, references, walk
from pgmulti.catalog.notes import MayNotExist
from pgmulti.replay.ddl import columns, indexes
from pgmulti.replay.ddl.managed_tables import manager_named_by
from pgmulti.replay.ddl.options import access_method, merged, merged_reloptions
from pgmulti.replay.ddl.tablespaces import initial_tablespace
from pgmulti.replay.draft import Draft
from pgmulti.replay.uncertain.taint import named_objects, taint
from pgmulti.semantics.binding.expressions import output_type
from pgmulti.semantics.names import TEMPORARY, find_relation, find_schema, may_mean_another
from pgmulti.semantics.output_typmods import OutputDoubts
from pgmulti.semantics.settings import current_database
from pgmulti.source.placeholders import placeholders_in
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import Name, Query
from pgmulti_rules.facts import Unknown


def _begin(draft: Draft, node: s.CreateTable, kind: o.RelationKind) -> o.Relation | None:
    """The new relation, still empty; None where IF NOT EXISTS finds one."""
    catalog = draft.catalog
    schema_id = draft.schema_for(node.name, node.persistence == "temporary")
    existing = catalog.named(o.Relation, schema_id, node.name[-1])
    # A table whose CREATE did not parse is also "unseen", but it does exist.
    is_only_named = existing and existing.kind == "unseen" and existing.doubt and existing.doubt.rule == "unknown-table"
    if existing and node.if_not_exists and not is_only_named:
        if doubt := catalog.absence_doubt(existing.id):
            taint(catalog, [existing], doubt)
        return None
    draft.claim(existing, "relation", "duplicate_table")
    draft.claim(catalog.named(o.Type, schema_id, node.name[-1]), "type")
    is_temporary = schema_id == find_schema(catalog, TEMPORARY)
    return o.Relation(
        catalog.new_id(),
        schema_id,
        node.name[-1],
        kind,
        draft.at(node.at),
        persistence="temporary" if is_temporary else node.persistence,
        drop_on_commit=node.drop_on_commit and is_temporary,
        options=merged_reloptions(draft, (), node.options) if node.options else (),
        access_method=access_method(draft, node.access_method)
        if kind in ("table", "matview") or node.access_method
        else "",
        tablespace=initial_tablespace(catalog, node.tablespace),
        managed_by=manager_named_by(node.options) if node.options else "",
    )


def create_table(draft: Draft, node: s.CreateTable) -> None:
    kind: o.RelationKind = (
        "composite" if node.composite else "foreign" if node.server else "partitioned" if node.partitioned else "table"
    )
    table = _begin(draft, node, kind)
    if table is None:
        return
    parents = [_parent(draft, name) for name in node.parents]
    if parents:
        table = table._replace(parents=tuple(parent.id for parent in parents), is_partition=node.is_partition)
    if node.server:
        table = table._replace(server=_server(draft, node.server), foreign_options=merged((), node.foreign_options))
    if node.is_partition and not node.access_method and parents[0].access_method:
        table = table._replace(access_method=parents[0].access_method)
    inherits_tablespace = node.is_partition and draft.catalog.server >= releases.PARTITIONS_INHERIT_TABLESPACE
    if inherits_tablespace and not node.tablespace and parents[0].tablespace:
        table = table._replace(tablespace=parents[0].tablespace)
    if node.of_type:
        parents.append(draft.relation(node.of_type.name))
        table = table._replace(of_type=parents[-1].id)
    for parent in parents:
        table = _copy_columns(draft, table, parent, frozenset({"defaults", "generated", "constraints"}), inherited=True)
    by_name = {column.name: column for column in table.columns}
    defaults: list[s.ColumnDefinition] = []
    of_columns: list[s.Constraint] = []
    of_table: list[s.Constraint] = []
    sources: dict[Name, o.Relation] = {}
    for element in node.elements:
        if isinstance(element, s.ColumnDefinition):
            by_name[element.name] = _defined_column(draft, table, element, by_name.get(element.name))
            of_columns += element.constraints
            if element.default:
                defaults.append(element)
        elif isinstance(element, s.Like):
            table = table._replace(columns=tuple(by_name.values()))
            sources[element.table] = draft.relation(element.table)
            table = _copy_columns(draft, table, sources[element.table], element.including, inherited=False)
            by_name = {column.name: column for column in table.columns}
        else:
            of_table.append(element)
    # A default or a constraint may name the table itself.
    table = draft.catalog.put(table._replace(columns=tuple(by_name.values())))
    for definition in defaults:
        by_name[definition.name] = columns.with_default(draft, table, by_name[definition.name], definition.default)
    if defaults:
        table = table._replace(columns=tuple(by_name.values()))
    named = [each for each in of_columns if each.name or each.kind != "not null"] + of_table
    for constraint in sorted(_without_repeated_keys(named), key=lambda constraint: constraint.kind == "foreign key"):
        table = columns.with_constraint(draft, table, constraint)
    draft.created = draft.catalog.put(table)
    for element in node.elements:
        if isinstance(element, s.Like) and "indexes" in element.including:
            indexes.copy_indexes(draft.catalog, table, sources[element.table])


def _without_repeated_keys(constraints: list[s.Constraint]) -> list[s.Constraint]:
    """The server builds one index for keys on the same columns, as in transformIndexConstraints.

    The primary key wins, and takes the name of a unique constraint if it has none.
    """
    keys = [each for each in constraints if each.kind in ("primary key", "unique")]
    if len(keys) < 2:
        return constraints
    kept: dict[tuple[tuple[str, ...], bool], s.Constraint] = {}
    for key in sorted(keys, key=lambda each: each.kind != "primary key"):
        first = kept.get((key.columns, key.deferrable), key)
        kept[key.columns, key.deferrable] = first._replace(name=first.name or key.name)
    return [*kept.values(), *(each for each in constraints if each not in keys)]


def _parent(draft: Draft, name: Name) -> o.Relation:
    """Under a search path that is not known, the name may mean any table that has it."""
    catalog = draft.catalog
    if find_relation(catalog, name) or not may_mean_another(catalog, o.Relation, name):
        return draft.relation(name)
    same_named = [each for each in named_objects(catalog, name) if isinstance(each, o.Relation)]
    if len(same_named) == 1:
        return same_named[0]
    assumed = draft.relation(name)
    if assumed.doubt:
        taint(catalog, same_named, assumed.doubt)
    return assumed


def _server(draft: Draft, name: str) -> Id:
    catalog, database = draft.catalog, current_database(draft.catalog)
    message, advice = f"server {name} has not been seen", "pass its CREATE SERVER with --schema"
    doubt = Unknown("unknown-wrapper", message, advice, draft.statement.location())
    found = catalog.named(o.Server, database, name)
    return (found or catalog.put(o.Server(catalog.new_id(), database, name, "", (), None, doubt))).id


def _defined_column(
    draft: Draft, table: o.Relation, definition: s.ColumnDefinition, inherited: o.Column | None
) -> o.Column:
    if definition.type is None:
        column = inherited or o.Column(columns.new_column_id(draft, table), definition.name, "")
        not_null = column.not_null or columns.is_not_null(definition)
        return column._replace(generated=definition.generated or column.generated, not_null=not_null)
    column = columns.new_column(draft, table, definition)
    if inherited is None:
        return column
    return column._replace(
        default=column.default or inherited.default, generated=column.generated or inherited.generated
    )


def _copy_columns(
    draft: Draft, table: o.Relation, source: o.Relation, including: frozenset[str], inherited: bool
) -> o.Relation:
    by_name = {column.name: column for column in table.columns}
    for original in source.columns:
        column = by_name.get(original.name)
        if column is None:
            copy_id = _id_of_copy(draft, table, original.id)
            column = original._replace(id=copy_id, default=None, generated="", identity=False, is_local=not inherited)
        if original.identity and "identity" in including:
            column = column._replace(identity=True)
            columns.own_sequence(draft, table, column)
        by_name[original.name] = column
    table = table._replace(columns=tuple(by_name.values()))
    for original in source.columns:
        if original.default and ("generated" if original.generated else "defaults") in including:
            default = columns.copied_default(original.default, source, table)
            by_name[original.name] = by_name[original.name]._replace(default=default, generated=original.generated)
    table = table._replace(columns=tuple(by_name.values()))
    kinds = {"check"} if "constraints" in including else set()
    kinds |= {"primary key", "unique", "exclusion"} if "indexes" in including else set()
    copied = [c for c in source.constraints if c.kind in kinds and (c.inheritable or not inherited)]
    if not inherited:
        copied = [
            c._replace(name=c.name.replace(source.name, table.name, 1)) if c.kind != "check" else c for c in copied
        ]
    table = columns.with_copied_constraints(table, source, copied)
    # Without defaults, only a domain among the unknown columns could matter.
    gap = source.gap("columns")
    return table.with_gap("columns", gap) if gap else table


def _id_of_copy(draft: Draft, table: o.Relation, original: Id) -> Id:
    """The copy of a column that may not be there may not be there either."""
    copy_id = columns.new_column_id(draft, table)
    if doubt := draft.catalog.absence_doubt(original):
        draft.catalog.put_note(MayNotExist(copy_id, doubt))
    return copy_id


def _with_query(
    draft: Draft, relation: o.Relation, query: BoundQuery, names: tuple[str, ...], is_planned: bool = False
) -> o.Relation:
    """The relation with the query's outputs as its columns. A column of a name that it had keeps its id and default."""
    if query.outputs is None:
        unseen = (
            ", ".join(name for part in walk(query) if isinstance(part, BoundQuery) for name, _ in part.unseen)
            or "what it selects from"
        )
        message = f"the columns of {relation.name} come from {unseen}, which has not been seen"
        return relation.with_gap("columns", Unknown("unknown-table", message, at=draft.statement.location()))
    built, doubts = [], OutputDoubts(draft.catalog, query, is_planned, draft.at())
    for position, (label, value) in enumerate(query.outputs):
        name = names[position] if position < len(names) else label
        source = value.column if isinstance(value, Variable) else ""
        type_id, modifiers, doubt = output_type(value), modifiers_of(value), doubts.of(name, value)
        if column := relation.column(name):
            built.append(column._replace(type=type_id, modifiers=modifiers, doubt=doubt))
        else:
            column_id = _id_of_copy(draft, relation, source)
            built.append(o.Column(column_id, name, type_id, modifiers, origin=relation.origin, doubt=doubt))
    return relation._replace(columns=tuple(built))


def _query_uses(draft: Draft, query: BoundQuery) -> frozenset[Id]:
    """A relation that has not been seen may be a known one under a placeholder."""
    unseen = (name for part in walk(query) if type(part) is BoundQuery for name, _ in part.unseen)
    return (
        references(query) | {UNSEEN}
        if draft.definition.placeholders and any(map(placeholders_in, unseen))
        else references(query)
    )


def create_as(draft: Draft, node: s.CreateAs) -> None:
    assert isinstance(node.query, Query)
    query = draft.binder.query(node.query)
    if table := _begin(draft, node.table, "matview" if node.materialized else "table"):
        table = _with_query(draft, table, query, node.column_names, is_planned=node.with_data)
        if node.materialized:
            table = table._replace(query=query, query_uses=_query_uses(draft, query))
        draft.created = draft.catalog.put(table)


def create_view(draft: Draft, node: s.CreateView) -> None:
    catalog = draft.catalog
    query = draft.binder.query(node.query)
    used = _query_uses(draft, query)
    on_temporary = any(found.persistence == "temporary" for each in used if (found := catalog.get(o.Relation, each)))
    table = node.table._replace(persistence="temporary") if on_temporary else node.table
    existing = catalog.named(o.Relation, draft.schema_for(table.name, table.persistence == "temporary"), table.name[-1])
    if node.replace and existing and existing.kind == "view":
        view: o.Relation | None = existing._replace(
            options=merged((), table.options), gaps=_without(existing, "columns")
        )
    else:
        view = _begin(draft, table, "view")
    assert view
    catalog.put(_with_query(draft, view, query, node.column_names)._replace(query=query, query_uses=used - {view.id}))


def _without(relation: o.Relation, aspect: o.Aspect) -> tuple[tuple[o.Aspect, Unknown], ...]:
    return tuple(gap for gap in relation.gaps if gap[0] != aspect)


def create_sequence(draft: Draft, node: s.CreateSequence) -> None:
    if sequence := _begin(draft, node.table, "sequence"):
        draft.catalog.put(sequence._replace(owned_by=_owning_column(draft, node.owned_by or ())))


def alter_sequence(draft: Draft, node: s.AlterSequence) -> None:
    if sequence := find_relation(draft.catalog, node.name):
        draft.catalog.put(sequence._replace(owned_by=_owning_column(draft, node.owned_by)))


def _owning_column(draft: Draft, name: Name) -> Id:
    table = find_relation(draft.catalog, name[:-1]) if len(name) > 1 else None
    column = table and table.column(name[-1])
    return column.id if column else UNSEEN if len(name) > 1 else ""
