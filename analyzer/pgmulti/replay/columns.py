"""Building columns and constraints, for CREATE TABLE and ALTER TABLE alike."""

from __future__ import annotations

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Apply, Const, Either, Id, Stored, Value
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.replay.naming import choose_name
from pgmulti.semantics.coercion import coerce
from pgmulti.semantics.folded import NEXTVAL
from pgmulti.semantics.names import resolve_type
from pgmulti.semantics.scope import NO_SCOPE, Entry, Scope, column_variables
from pgmulti.source.placeholders import holes_in
from pgmulti.source.statement import Origin
from pgmulti.syntax import statements as s
from pgmulti.syntax.expressions import ColumnRef, Expression, Name
from pgmulti_rules.facts import Unknown

_SERIALS = {
    **dict.fromkeys(("smallserial", "serial2"), "int2"),
    **dict.fromkeys(("serial", "serial4"), "int4"),
    **dict.fromkeys(("bigserial", "serial8"), "int8"),
}
_FORBID_NULL = ("not null", "primary key")
_LABELS = {"check": "check", "primary key": "pkey", "unique": "key", "foreign key": "fkey", "exclusion": "excl"}


def row_scope(table: o.Relation, *names: str) -> Scope:
    """The table's columns, under its own name or under `names`."""
    columns = column_variables(table)
    return Scope(tuple(Entry(name, columns, table.id) for name in names or (table.name,)))


def new_column_id(draft: Draft, table: o.Relation) -> Id:
    return f"{table.id}.{draft.catalog.new_id()}"


def is_not_null(definition: s.ColumnDefinition) -> bool:
    return bool([constraint for constraint in definition.constraints if constraint.kind in _FORBID_NULL])


def new_column(draft: Draft, table: o.Relation, definition: s.ColumnDefinition) -> o.Column:
    """The column with its sequence, if it has one, but without the default that its definition gives."""
    assert definition.type
    if definition.generated:
        virtual = definition.generated == "virtual"
        draft.require(
            releases.VIRTUAL_COLUMNS if virtual else releases.GENERATED_COLUMNS,
            f"a {definition.generated} generated column",
        )
    serial = _SERIALS.get(definition.type.name[0]) if len(definition.type.name) == 1 else None
    type_id, modifiers = (serial, ()) if serial else resolve_type(draft.catalog, definition.type)
    column_id, origin = new_column_id(draft, table), draft.at(definition.at)
    column = o.Column(
        column_id,
        definition.name,
        type_id,
        modifiers,
        generated=definition.generated,
        identity=definition.identity,
        origin=origin,
        not_null=is_not_null(definition),
    )
    if serial or definition.identity:
        sequence = own_sequence(draft, table, column, definition.sequence)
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
    if isinstance(node, ColumnRef) and holes_in(node.name[0]):
        # A placeholder that is the whole default may be any expression, like a call of an unseen function.
        return Stored.of(Apply(type_id, node.name[0], (), (), draft.at(node.at)))
    at = draft.at(getattr(node, "at", -1))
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
    new = (c._replace(uses=moved_uses(c.uses, source, table)) for c in constraints if not table.constraint(c.name))
    return table._replace(constraints=(*table.constraints, *new))


def with_constraint(draft: Draft, table: o.Relation, node: s.Constraint) -> o.Relation:
    kind, name = node.kind, node.name
    check = Stored.of(draft.binder.condition(node.check, row_scope(table))) if node.check else None
    covered = [c for c in table.columns if c.id in check.uses] if check else _named(table, node.columns)
    uses = set(check.uses) if check else set()
    for column in covered:
        uses.add(column.id)
        if kind in _FORBID_NULL and not column.not_null:
            table = table.with_column(column._replace(not_null=True))
    if kind == "not null" and not name:
        return table
    references = ""
    if node.references:
        referenced = draft.relation(node.references)
        references = referenced.id
        uses.update(_key_of(table if references == table.id else referenced, node.referenced_columns))
    others = table.constraints
    if not name:
        named_after = (covered[0].name if len(covered) == 1 else "") if check else "_".join(node.columns)
        name = choose_name(table.name, "" if kind == "primary key" else named_after, _LABELS[kind], table.constraint)
    elif taken := table.constraint(name):
        merges_with_inherited = taken.kind == "check" and table.parents
        if not (taken.doubt or table.gap("constraints") or merges_with_inherited):
            raise Rejected(f'constraint "{name}" of {table.name} already exists', "duplicate_object")
        others = without_constraint(table, name)
    flags = node.deferrable, node.enforced, node.inheritable
    constraint = o.Constraint(name, kind, frozenset(uses), check, references, *flags, Origin(draft.statement, node.at))
    return table._replace(constraints=(*others, constraint))


def without_constraint(table: o.Relation, name: str) -> tuple[o.Constraint, ...]:
    return tuple([constraint for constraint in table.constraints if constraint.name != name])


def _named(table: o.Relation, names: tuple[str, ...]) -> list[o.Column]:
    return [column for column in table.columns if column.name in names] if table.columns else []


def _key_of(table: o.Relation, names: tuple[str, ...]) -> list[Id]:
    """What a foreign key to the table depends on: the table, and the columns named or else its primary key."""
    ids = [table.id]
    for column in table.columns:
        if column.name in names:
            ids.append(column.id)
    for constraint in table.constraints if len(ids) == 1 else ():
        if constraint.kind == "primary key":
            return [table.id, *constraint.uses]
    return ids


def either_column(old: o.Column | None, new: o.Column, doubt: Unknown) -> o.Column:
    """A column that is as `new` has it, or as `old` has it, or where there is no `old`, not there."""
    if old and (old.type, old.modifiers, old.generated) != (new.type, new.modifiers, new.generated):
        new = new._replace(doubt=doubt)
    defaults = (old.default if old else None, new.default)
    is_doubtful_already = old is None and new.default and is_doubtful(new.default)
    if defaults[0] is defaults[1] or new.generated or is_doubtful_already:
        return new
    alternatives = tuple(default.expression if default else Const(new.type, None) for default in defaults)
    return new._replace(default=Stored.of(Either(new.type, alternatives, doubt)))


def is_doubtful(default: Stored) -> bool:
    """Whether the default may be a mere constant, or absent."""
    return isinstance(default.expression, Either) and Const in map(type, default.expression.arguments)
