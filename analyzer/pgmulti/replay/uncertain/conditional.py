"""DDL that may not have run. It is applied anyway; then what would differ without it is put in doubt."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import UNSEEN, Either, Id
from pgmulti.catalog.notes import MayNotExist, MayNotInherit, NewRelfilenode, Note, Setting, StorageTransaction
from pgmulti.catalog.store import Catalog
from pgmulti.replay.cascade import drop_objects
from pgmulti.replay.draft import Draft
from pgmulti.replay.lookup import MEMBERS, find_objects
from pgmulti.replay.uncertain.columns import doubted_column
from pgmulti.replay.uncertain.former_names import note_former_name
from pgmulti.replay.uncertain.taint import is_tainted, taint
from pgmulti.semantics.names import has_ambiguous_names, may_be_schema_alias, note_ambiguous_name
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import may_be_same, placeholders_in
from pgmulti.syntax import statements as s
from pgmulti_rules.facts import Unknown

_OnTable = o.Trigger | o.RewriteRule | o.Policy
_RENAMABLE = (o.Relation, o.Function, o.Type, o.Schema)
_CONTAINERS = ("schema", "extension")


def mark_conditional(catalog: Catalog, mark: int, doubt: Unknown) -> bool:
    """Record that the changes since `mark` may not have happened. True if that can affect a verdict."""
    if mark == catalog.mark():
        return False
    changes, note_changes = catalog.changes_since(mark), catalog.note_changes_since(mark)
    tables = _TableChanges.of(catalog, changes)
    matters = False
    for old, new in changes:
        subject = new or old
        assert subject
        # An empty owner marks an object that was replaced by one of the same name (see Draft.claim).
        if new and new.owner and isinstance(old, _RENAMABLE) and not _same_name(old, new):
            note_former_name(catalog, old)
            catalog.put_note(MayNotExist(old.id, doubt))
        if subject.owner in tables.standalone:
            continue
        if isinstance(subject, o.Relation):
            matters |= _mark_relation(catalog, subject, old, new, tables, doubt)
        elif isinstance(subject, _OnTable):
            matters |= _mark_trigger_rule_or_policy(catalog, subject, old, new, doubt)
        elif old and new:
            matters |= _mark_altered(catalog, old, new, doubt)
        else:
            _mark_created_or_dropped(catalog, subject, doubt)
    for old_note, new_note in note_changes:
        _mark_note(catalog, old_note, new_note, doubt)
    return matters


class _TableChanges(NamedTuple):
    """What the conditional DDL did to the set of relations.

    `standalone` are the new ones that no write can reach through an older parent. Such a table stays as it was defined,
    with its triggers: had it not been created, a later write to it would fail.
    """

    created: set[Id]
    standalone: set[Id]
    freed_names: set[tuple[Id, str]]

    @classmethod
    def of(cls, catalog: Catalog, changes: list[tuple[o.Object | None, o.Object | None]]) -> Self:
        tables = [new for old, new in changes if isinstance(new, o.Relation) and not old]
        created = {table.id for table in tables}
        return cls(
            created,
            {table.id for table in tables if all(each.id in created for each in catalog.partition_ancestry(table))},
            {(old.owner, old.name) for old, new in changes if isinstance(old, o.Relation) and not _same_name(old, new)},
        )


def _mark_relation(
    catalog: Catalog,
    table: o.Relation,
    old: o.Object | None,
    new: o.Object | None,
    changes: _TableChanges,
    doubt: Unknown,
) -> bool:
    if isinstance(old, o.Relation) and new:
        merged = _either_relation(catalog, old, table, doubt)
    else:
        merged = _perhaps_absent(table, changes, doubt)
    matters = _doubts(merged) != _doubts(table)
    # A dropped relation is put back, unless another has taken its name.
    if new or not catalog.named(o.Relation, table.owner, table.name):
        catalog.put(merged)
    if not _same_name(old, new):
        catalog.put_note(MayNotExist(table.id, doubt))
        note_ambiguous_name(catalog)
        if new and (new.owner, new.name) in changes.freed_names:
            matters |= taint(catalog, [merged], doubt)
    return matters


def _mark_trigger_rule_or_policy(
    catalog: Catalog, subject: _OnTable, old: o.Object | None, new: o.Object | None, doubt: Unknown
) -> bool:
    """If it was renamed or redefined, both versions are kept, each with the doubt."""
    if type(old) is o.Trigger and type(new) is o.Trigger and _call(old) != _call(new):
        subject = catalog.put(new._replace(arguments=None))
    if isinstance(old, _OnTable) and new and (old.name != new.name or _meaning(old) != _meaning(new)):
        catalog.put(old._replace(id=catalog.new_id(), doubt=old.doubt or doubt))
    elif _same_name(old, new) and not isinstance(subject, o.RewriteRule):
        return False
    catalog.put(subject._replace(doubt=subject.doubt or doubt))
    return not isinstance(subject, o.Policy)


def _mark_altered(catalog: Catalog, old: o.Object, new: o.Object, doubt: Unknown) -> bool:
    if isinstance(new, o.Function | o.Type | o.Server) and _meaning(old) != _meaning(new):
        catalog.put(new._replace(doubt=doubt))
        return True
    if isinstance(new, o.Schema):
        return taint(catalog, catalog.all(o.Relation, new.id), doubt)
    if isinstance(old, o.EventTrigger) and isinstance(new, o.EventTrigger) and old.enabled != new.enabled:
        catalog.put(new._replace(enabled="always"))  # It may fire either way.
    return False


def _mark_created_or_dropped(catalog: Catalog, subject: o.Object, doubt: Unknown) -> None:
    # A cast is itself in doubt, because without it the server may still convert through text.
    catalog.put(subject._replace(doubt=doubt) if isinstance(subject, o.Cast) else subject)
    catalog.put_note(MayNotExist(subject.id, doubt))


def _mark_note(catalog: Catalog, old: Note | None, new: Note | None, doubt: Unknown) -> None:
    match new or old:
        case MayNotExist() | MayNotInherit() as settled if new is None:
            catalog.put_note(settled)
        case Setting(scope="session" | "local") as setting:
            if getattr(old, "value", None) != getattr(new, "value", None):
                catalog.put_note(setting._replace(value=doubt))
        case StorageTransaction() | NewRelfilenode() as storage:
            catalog.put_note(storage._replace(transaction=None))


def doubt_creation_schema(catalog: Catalog, mark: int, doubt: Unknown) -> None:
    """Record that what was created since `mark` may be in another schema, and may have replaced a function there."""
    for old, new in catalog.changes_since(mark):
        if isinstance(new, o.Relation | o.Function | o.Type) and not old:
            note_former_name(catalog, new, in_any_schema=True)
            catalog.put_note(MayNotExist(new.id, doubt))
            note_ambiguous_name(catalog)
        if isinstance(new, o.Function) and new.definition and new.definition.replace:
            for other in catalog.anywhere(o.Function, new.name):
                if other.id != new.id and other.types == new.types:
                    catalog.put(other._replace(doubt=other.doubt or doubt))


def doubt_what_was_passed_down(draft: Draft, mark: int, unsure: dict[Id, Unknown]) -> None:
    """Put in doubt what an ALTER TABLE did to the `unsure` partitions or children, which may not be attached."""
    catalog = draft.catalog
    for old, new in catalog.changes_since(mark):
        if type(old) is o.Relation and type(new) is o.Relation and new.id in unsure and old.parents == new.parents:
            catalog.put(_either_relation(catalog, old, new, unsure[new.id]))
    draft.rewrites = [each.in_doubt(unsure[each.table]) if each.table in unsure else each for each in draft.rewrites]


def drop_what_may_depend(draft: Draft, node: s.Node) -> None:
    """Before a CASCADE that may reach an object that has not been seen: whatever uses such an object may go too."""
    catalog = draft.catalog
    for reference in _cascading(draft, node):
        at = draft.statement.location()
        triggers = catalog.all(o.Trigger) if reference.kind in ("function", *_CONTAINERS) else []
        doomed = [each.id for each in triggers if not (each.function or each.doubt) and _may_call(each, reference)]
        if isinstance(node, s.AlterTable):
            doomed += _triggers_on_unknown_columns(catalog, find_objects(draft, reference))
        else:
            doomed += _other_names(draft, find_objects(draft, reference))
        mark = catalog.mark()
        drop_objects(draft, [UNSEEN, *doomed], cascade=True, spares=lambda user: is_tainted(catalog, user))
        message = f"the CASCADE at {at.path}:{at.line} may reach objects that have not been seen"
        mark_conditional(
            catalog, mark, Unknown("not-analyzed", message, "pass the DDL that is missing with --schema", at)
        )


def _cascading(draft: Draft, node: s.Node) -> list[s.ObjectRef]:
    if isinstance(node, s.AlterTable):
        table = s.ObjectRef("relation", node.name)
        return [table] if _may_cascade_to_unseen(draft, table, node.if_exists) else []
    assert isinstance(node, s.Drop)
    return [reference for reference in node.objects if _may_cascade_to_unseen(draft, reference, node.if_exists)]


def _may_cascade_to_unseen(draft: Draft, reference: s.ObjectRef, if_exists: bool) -> bool:
    """An undefined object predates the input's tables, so it cannot depend on them, unless some SQL was not read."""
    if reference.kind in MEMBERS:
        return False
    found = find_objects(draft, reference)
    if reference.kind != "relation":
        return bool(found) or not (if_exists and reference.kind in _CONTAINERS)
    return has_ambiguous_names(draft.catalog) or not all(map(draft.is_certain, found)) if found else not if_exists


def _other_names(draft: Draft, dropped: Iterable[o.Object]) -> Iterator[Id]:
    """The assumed objects whose placeholder names may mean one of the dropped objects."""
    catalog = draft.catalog
    for subject in dropped:
        for other in catalog.named_with_placeholders(type(subject)):
            if isinstance(other, o.Schema):
                is_assumed = may_be_schema_alias(catalog, other.name)
            elif isinstance(other, o.Handler | o.Server):
                is_assumed = not (other.function if isinstance(other, o.Handler) else other.wrapper)
            else:
                is_assumed = getattr(other, "kind", "") == "unseen"
            if is_assumed and other.id != subject.id and may_be_same(other.name, subject.name):
                yield other.id


def _triggers_on_unknown_columns(catalog: Catalog, tables: Iterable[o.Object]) -> Iterator[Id]:
    """The triggers for which it is not known which columns they use."""
    for table in tables:
        has_placeholder_column = any(placeholders_in(column.name) for column in getattr(table, "columns", ()))
        for trigger in catalog.all(o.Trigger, table.id):
            if (
                has_placeholder_column
                or (isinstance(table, o.Relation) and table.gap("columns"))
                or trigger.origin.statement.placeholders
            ):
                yield trigger.id


def _may_call(trigger: o.Trigger, dropped: s.ObjectRef) -> bool:
    """The name of a function that has not been seen is only in the trigger's text."""
    names = (token.name for token in tokens(trigger.origin.statement.sql))
    return dropped.kind != "function" or any(may_be_same(name, dropped.name[-1]) for name in names)


def _perhaps_absent(table: o.Relation, changes: _TableChanges, doubt: Unknown) -> o.Relation:
    """A table that may not exist. Only its effects on writes to other tables are put in doubt."""
    constraints = tuple(
        each._replace(doubt=doubt) if each.references and each.references not in changes.created else each
        for each in table.constraints
    )
    table = table._replace(constraints=constraints)
    is_foreign_partition = table.kind == "foreign" and table.is_partition and table.id not in changes.standalone
    return table.with_gap("storage", doubt) if is_foreign_partition else table


def _same_name(old: o.Object | None, new: o.Object | None) -> bool:
    return old is not None and new is not None and (old.owner, old.name) == (new.owner, new.name)


def _call(trigger: o.Trigger) -> object:
    return trigger.function, trigger.arguments


def _doubts(relation: o.Relation) -> object:
    defaults = [each.id for each in relation.columns if each.default and isinstance(each.default.expression, Either)]
    return relation.gaps, relation.doubt, defaults


def _meaning(subject: o.Object) -> object:
    """The properties of a function, trigger, type or server that a verdict can depend on."""
    match subject:
        case o.Function(definition=definition):
            body = definition and (definition.body.text, definition.statements)
            defaults = [parameter.default for parameter in subject.parameters]
            traits = subject.volatility, subject.strict, subject.security_definer, subject.settings, subject.cost
            return subject.owner, subject.name, traits, body, defaults
        case o.Trigger():
            return subject.timing, subject.events, subject.per_row, subject.has_new_table
        case o.Type():
            return subject.default, subject.constraints
    return getattr(subject, "options", None)


def _either_relation(catalog: Catalog, old: o.Relation, new: o.Relation, doubt: Unknown) -> o.Relation:
    """Merge two states of a relation into one that has the columns and constraints of both, with doubts."""
    before, after = ({column.id: column for column in side.columns} for side in (old, new))
    columns = []
    for column in (after | {key: kept for key, kept in before.items() if key not in after}).values():
        if column.id in before and column.id in after and before[column.id].name == column.name:
            columns.append(doubted_column(catalog, before[column.id], column, doubt))
        else:
            catalog.put_note(MayNotExist(column.id, doubt))
            # One that was dropped and added again is kept twice, and a name finds either.
            kinds = {(c.type, c.modifiers, c.generated) for c in old.columns + new.columns if c.name == column.name}
            either_type = column._replace(doubt=column.doubt or doubt) if len(kinds) > 1 else column
            columns.append(doubted_column(catalog, None, either_type, doubt))
    certain = {c.name for c in old.constraints} & {c.name for c in new.constraints}
    constraints = {
        c.name: c if c.name in certain else c._replace(doubt=doubt) for c in old.constraints + new.constraints
    }
    either = new._replace(columns=tuple(columns), constraints=tuple(constraints.values()))
    if any(key in after and after[key].name != column.name for key, column in before.items()):
        # The column may still go by its old name.
        either = either.with_gap("columns", doubt)
    if _storage(old) != _storage(new):
        either = either.with_gap("storage", doubt)
    if old.managed_by != new.managed_by:
        either = either.with_gap("manager", doubt)
    if old.query is not new.query:
        either = either._replace(doubt=doubt)
    if old.parents != new.parents:
        catalog.put_note(MayNotInherit(new.id, doubt))
        if set(new.parents) < set(old.parents):
            either = either._replace(parents=old.parents, is_partition=old.is_partition)
        either = either.with_gap("insert triggers", doubt) if _gains_triggers(catalog, old, new) else either
        for parent in filter(None, (catalog.get(o.Relation, each) for each in {*old.parents} ^ {*new.parents})):
            if new.kind == "foreign" or any(catalog.all(o.Trigger, member.id) for member in catalog.family(new)):
                catalog.put(parent.with_gap("children", doubt))
    return either


def _storage(relation: o.Relation) -> object:
    wanted = [
        option
        for option in relation.options + relation.foreign_options
        if option[0] in ("append_optimized", "batch_size", "check_option", "updatable")
    ]
    return relation.persistence, relation.access_method, wanted


def _gains_triggers(catalog: Catalog, *sides: o.Relation) -> bool:
    ancestors = (above for side in sides for above in list(catalog.partition_ancestry(side))[1:])
    return any(trigger.per_row for above in ancestors for trigger in catalog.all(o.Trigger, above.id))
