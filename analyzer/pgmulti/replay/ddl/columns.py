"""Builds columns and constraints, for both CREATE TABLE and ALTER TABLE."""

from __future__ import annotations

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Apply, Const, Id, Stored, Value
from pgmulti.catalog.table_indexes import copied
from pgmulti.replay.ddl.generated_names import choose_name
from pgmulti.replay.ddl.indexes import bound_index, take_index
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.semantics.binding.coercion import coerce
from pgmulti.semantics.binding.scope import NO_SCOPE, Entry, Scope, column_variables
from pgmulti.semantics.folding.summary import NEXTVAL
from pgmulti.semantics.names import resolve_type
from pgmulti.source.placeholders import placeholders_in
from pgmulti.source.statement import Origin
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import ColumnRef, Expression, Name

_SERIALS: dict[Name, Id] = {
    (name,): f"int{size}"
    for size, word in ((2, "smallserial"), (4, "serial"), (8, "bigserial"))
    for name in (word, f"serial{size}")
}
_FORBID_NULL = ("not null", "primary key")
_LABELS = {"check": "check", "primary key": "pkey", "unique": "key", "foreign key": "fkey", "exclusion": "excl"}


def row_scope(table: o.Relation, *names: str) -> Scope:
    """The table's columns, under its own name or under `names`."""
    columns = column_variables(table)
    return Scope(tuple([Entry(name, columns, table.id) for name in names or (table.name,)]))


def new_column_id(draft: Draft, table: o.Relation) -> Id:
    return f"{table.id}.{draft.catalog.new_id()}"


def is_not_null(definition: s.ColumnDefinition) -> bool:
    return any(constraint.kind in _FORBID_NULL for constraint in definition.constraints)


def new_column(draft: Draft, table: o.Relation, definition: s.ColumnDefinition) -> o.Column:
    """The column with its sequence, if it has one, but without the default that its definition gives."""
    name, written, _, generated, identity, sequence_name, _, at = definition
    assert written
    if generated:
        since = releases.VIRTUAL_COLUMNS if generated == "virtual" else releases.GENERATED_COLUMNS
        draft.require(since, f"a {generated} generated column")
    serial = _SERIALS.get(written.name)
    type_id, modifiers = (serial, ()) if serial else resolve_type(draft.catalog, written)
    origin, not_null = Origin(draft.statement, at), is_not_null(definition)
    column_id = new_column_id(draft, table)
    column = o.Column(column_id, name, type_id, modifiers, None, generated, identity, True, origin, not_null=not_null)
    if serial or identity:
        sequence = own_sequence(draft, table, column, sequence_name)
        if serial:
            call = Apply("int8", "nextval", (NEXTVAL,), (Const("regclass", Value.NOT_NULL, sequence.id),), origin)
            return column._replace(default=Stored.of(call))
    return column


def own_sequence(draft: Draft, table: o.Relation, column: o.Column, name: Name = ()) -> o.Relation:
    catalog = draft.catalog
    chosen = (
        name[-1]
        if name
        else choose_name(table.name, column.name, "seq", lambda n: catalog.named(o.Relation, table.owner, n))
    )
    return catalog.put(o.Relation(catalog.new_id(), table.owner, chosen, "sequence", column.origin, owned_by=column.id))


def stored_default(
    draft: Draft, node: Expression, type_id: Id, modifiers: tuple[int | str, ...], scope: Scope
) -> Stored | None:
    """The server stores no default that comes out as a bare NULL."""
    if isinstance(node, ColumnRef) and placeholders_in(node.name[0]):
        # A placeholder that is the whole default may be any expression, like a call of an unseen function.
        return Stored.of(Apply(type_id, node.name[0], (), (), draft.at(node.at)))
    at = Origin(draft.statement, getattr(node, "at", -1))
    value = coerce(draft.catalog, draft.binder.expression(node, scope), type_id, modifiers, "assignment", at)
    return None if isinstance(value, Const) and value.value is None else Stored.of(value)


def with_default(draft: Draft, table: o.Relation, column: o.Column, node: Expression | None) -> o.Column:
    scope = row_scope(table) if column.generated else NO_SCOPE
    return column._replace(default=node and stored_default(draft, node, column.type, column.modifiers, scope))


def moved_uses(uses: frozenset[Id], source: o.Relation, target: o.Relation) -> frozenset[Id]:
    """Dependencies on columns of `source` become ones on the same-named columns of `target`."""
    own = {column.name: column.id for column in target.columns}
    renamed = {column.id: own.get(column.name, "") for column in source.columns}
    return frozenset(filter(None, (renamed.get(used, used) for used in uses)))


def copied_default(default: Stored | None, source: o.Relation, target: o.Relation) -> Stored | None:
    return default and default._replace(uses=moved_uses(default.uses, source, target))


def with_copied_constraints(table: o.Relation, source: o.Relation, constraints: list[o.Constraint]) -> o.Relation:
    new = (
        c._replace(
            uses=moved_uses(c.uses, source, table),
            backing_index=c.backing_index and copied(c.backing_index, source, table),
        )
        for c in constraints
        if not table.constraint(c.name)
    )
    return table._replace(constraints=(*table.constraints, *new))


def with_constraint(draft: Draft, table: o.Relation, node: s.Constraint) -> o.Relation:
    kind, name, names, condition, referenced_name, referenced_names, deferrable, enforced, inheritable, at, _ = node
    if condition:
        check = Stored.of(draft.binder.condition(condition, row_scope(table)))
        uses = [*check.uses]
    else:
        check, uses = None, []
        for column in table.columns:
            if column.name in names:
                uses.append(column.id)
                if kind in _FORBID_NULL and not column.not_null:
                    table = table.with_column(column._replace(not_null=True))
        draft.assumes |= len(uses) < len(names)
    if kind == "not null" and not name:
        return table
    references = ""
    if referenced_name:
        referenced = draft.relation(referenced_name)
        references = referenced.id
        uses += _key_of(table if references == table.id else referenced, referenced_names)
    others = table.constraints
    if kind == "primary key":
        # The one that seems to be there may have been dropped under a name that was not foreseen.
        draft.assumes |= any(each.kind == kind for each in others)
    if not name:
        if check:
            read = [column.name for column in table.columns if column.id in check.uses]
            names = (read[0],) if len(read) == 1 else ()
        middle = "" if kind == "primary key" else "_".join(names)
        name = choose_name(table.name, middle, _LABELS[kind], table.constraint)
    elif others and (taken := table.constraint(name)):
        merges_with_inherited = taken.kind == "check" and table.parents
        if not (taken.doubt or table.gap("constraints") or merges_with_inherited):
            raise Rejected(f'constraint "{name}" of {table.name} already exists', "duplicate_object")
        others = without_constraint(table, name)
    origin = Origin(draft.statement, at)
    added = o.Constraint(name, kind, frozenset(uses), check, references, deferrable, enforced, inheritable, origin)
    if isinstance(node.backing_index, str):
        added = added._replace(backing_index=take_index(draft.catalog, table, node.backing_index))
    elif node.backing_index:
        added = added._replace(backing_index=bound_index(table, "", node.backing_index))
    return table._replace(constraints=(*others, added))


def without_constraint(table: o.Relation, name: str) -> tuple[o.Constraint, ...]:
    return tuple([constraint for constraint in table.constraints if constraint.name != name])


def _key_of(table: o.Relation, names: tuple[str, ...]) -> list[Id]:
    """What a foreign key to the table depends on: the table, and the columns named or else its primary key."""
    if named := [column.id for column in table.columns if column.name in names]:
        return [table.id, *named[: len(names)]]
    return [table.id, *next((each.uses for each in table.constraints if each.kind == "primary key"), ())]
