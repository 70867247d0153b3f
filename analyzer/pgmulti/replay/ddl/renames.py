"""RENAME and SET SCHEMA."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.replay.ddl import indexes
from pgmulti.replay.ddl.alter_columns import affected_relations
from pgmulti.replay.draft import Draft, Rejected
from pgmulti.replay.lookup import find_objects
from pgmulti.replay.uncertain.conditional import doubt_what_was_passed_down
from pgmulti.replay.uncertain.inheritance import perhaps_below
from pgmulti.semantics.undefined import unfilled
from pgmulti.source.placeholders import placeholders_in
from pgmulti.syntax import statements as s


def rename(draft: Draft, node: s.Rename) -> None:
    reference = node.object
    found = find_objects(draft, reference)
    if not found and reference.kind == "relation" and not node.to_schema:
        # ALTER TABLE renames an index too.
        indexes.drop_or_rename(draft, s.DropOrRenameIndexes((reference.name,), node.new_name))
    draft.assumes = not found and not node.if_exists
    placeholders = placeholders_in(reference.member + node.new_name)
    for subject in found:
        if not o.is_user_object(subject.id):
            continue
        if isinstance(subject, o.Relation) and reference.kind == "column":
            _rename_column(draft, subject, reference.member, node.new_name)
        elif isinstance(subject, o.Relation) and reference.kind == "constraint" and placeholders:
            # A loop may do this to every constraint. Keeping each name that one may have would never end.
            draft.catalog.put(subject.with_gap("constraints", unfilled(placeholders[0], draft.statement.location())))
        elif isinstance(subject, o.Relation | o.Type) and reference.kind.endswith("constraint"):
            renamed = (c._replace(name=node.new_name) if c.name == reference.member else c for c in subject.constraints)
            draft.catalog.put(subject._replace(constraints=tuple(renamed)))
        elif node.to_schema:
            _move(draft, subject, draft.schema(node.new_name))
        else:
            _put_free(draft, subject._replace(name=node.new_name))


def _put_free(draft: Draft, subject: o.Object) -> None:
    for other in draft.catalog.all(type(subject), subject.owner, subject.name):
        if other.id != subject.id and getattr(other, "types", ()) == getattr(subject, "types", ()):
            draft.claim(other, "name", "duplicate_table" if isinstance(subject, o.Relation) else "duplicate_object")
    draft.catalog.put(subject)


def _move(draft: Draft, subject: o.Object, schema: Id) -> None:
    catalog = draft.catalog
    if isinstance(subject, o.Extension):
        catalog.put(subject._replace(schema=schema))
        movers = [
            m
            for m in catalog.users(subject.id)
            if getattr(m, "extension", "") == subject.id and m.owner == subject.schema
        ]
    else:
        users = (user for column in getattr(subject, "columns", ()) for user in catalog.users(column.id))
        movers = [subject, *(user for user in users if isinstance(user, o.Relation) and user.owned_by)]
    for mover in movers:
        _put_free(draft, mover._replace(owner=schema))
        if isinstance(mover, o.Relation):
            indexes.follow_table(catalog, catalog.relation(mover.id))


def _rename_column(draft: Draft, table: o.Relation, old: str, new: str) -> None:
    taken = table.column(new)
    if not table.gap("columns"):
        if table.column(old) is None:
            raise Rejected(f'column "{old}" of {table.name} does not exist', "undefined_column")
        if taken and not draft.catalog.absence_doubt(taken.id):
            raise Rejected(f'column "{new}" of {table.name} already exists', "duplicate_column")
    mark = draft.catalog.mark()
    for member in affected_relations(draft, table, only=False):
        if member.column(old):
            renamed = (c._replace(name=new) if c.name == old else c for c in member.columns if c.name != new)
            draft.catalog.put(member._replace(columns=tuple(renamed)))
    doubt_what_was_passed_down(draft, mark, perhaps_below(draft.catalog, table))
