"""DDL that may or may not have run: the catalog keeps what holds either way, and doubts the rest."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.catalog.store import Catalog
from pgmulti.replay.columns import either_column
from pgmulti.replay.draft import set_absence_doubt
from pgmulti_rules.facts import Unknown


def blur(catalog: Catalog, mark: int, doubt: Unknown) -> bool:
    """Put the changes since `mark` in doubt, and say whether one of them could change a verdict.

    A new table stays as it was defined: were it not created, a later write to it would fail.
    """
    changes = catalog.changes_since(mark)
    new_ids = {new.id for old, new in changes if new and not old}
    vacated = {
        (old.owner, old.name) for old, new in changes if isinstance(old, o.Relation) and not _same_name(old, new)
    }
    matters = False
    for old, new in changes:
        subject = new or old
        assert subject
        if isinstance(subject, o.Setting):
            _blur_setting(catalog, subject, old, new, doubt)
        elif subject.owner in new_ids and isinstance(subject, o.Trigger | o.RewriteRule | o.Policy):
            continue
        elif isinstance(subject, o.Relation):
            blurred = (
                _either_relation(catalog, old, new, doubt)
                if isinstance(old, o.Relation) and isinstance(new, o.Relation)
                else subject
            )
            if new and not _same_name(old, new) and (new.owner, new.name) in vacated:
                blurred = blurred._replace(doubt=doubt)
            if not _same_name(old, new):
                set_absence_doubt(catalog, subject.id, doubt)
            matters |= (blurred.gaps, blurred.doubt, _defaults(blurred)) != (
                subject.gaps,
                subject.doubt,
                _defaults(subject),
            )
            if new or not catalog.named(o.Relation, subject.owner, subject.name):
                catalog.put(blurred)
        elif isinstance(subject, o.Trigger | o.RewriteRule | o.Policy):
            if not (old and new) or isinstance(subject, o.RewriteRule):
                catalog.put(subject._replace(doubt=subject.doubt or doubt))
                matters |= not isinstance(subject, o.Policy)
        elif old and new and isinstance(new, o.Function | o.Type | o.Server) and _meaning(old) != _meaning(new):
            catalog.put(new._replace(doubt=doubt))
            matters = True
        elif not (old and new):
            catalog.put(subject)
            set_absence_doubt(catalog, subject.id, doubt)
    return matters


def _same_name(old: o.Object | None, new: o.Object | None) -> bool:
    return old is not None and new is not None and (old.owner, old.name) == (new.owner, new.name)


def _defaults(relation: o.Relation) -> list[Id]:
    return [
        column.id for column in relation.columns if column.default and getattr(column.default.expression, "doubt", None)
    ]


def _meaning(subject: o.Object) -> object:
    """What of a function, type or server a verdict can depend on."""
    match subject:
        case o.Function(definition=definition):
            body = definition and (definition.body.text, definition.statements)
            defaults = [parameter.default for parameter in subject.parameters]
            return subject.volatility, subject.strict, subject.security_definer, subject.settings, body, defaults
        case o.Type():
            return subject.default, subject.constraints
    return getattr(subject, "options", None)


def _blur_setting(
    catalog: Catalog, subject: o.Setting, old: o.Object | None, new: o.Object | None, doubt: Unknown
) -> None:
    if subject.owner in ("session", "local") and getattr(old, "value", None) != getattr(new, "value", None):
        catalog.put(subject._replace(value=doubt))


def _either_relation(catalog: Catalog, old: o.Relation, new: o.Relation, doubt: Unknown) -> o.Relation:
    before, after = ({column.id: column for column in side.columns} for side in (old, new))
    columns = []
    for column in (after | {key: kept for key, kept in before.items() if key not in after}).values():
        if column.id in before and column.id in after and before[column.id].name == column.name:
            columns.append(either_column(before[column.id], column, doubt))
        else:
            set_absence_doubt(catalog, column.id, doubt)
            columns.append(either_column(before.get(column.id) if column.id in after else None, column, doubt))
    certain = {c.name for c in old.constraints} & {c.name for c in new.constraints}
    constraints = {
        c.name: c if c.name in certain else c._replace(doubt=doubt) for c in old.constraints + new.constraints
    }
    either = new._replace(columns=tuple(columns), constraints=tuple(constraints.values()))
    if _storage(old) != _storage(new):
        either = either.with_gap("storage", doubt)
    if old.query is not new.query:
        either = either._replace(doubt=doubt)
    if old.parents != new.parents:
        either = either.with_gap("insert triggers", doubt) if _gains_triggers(catalog, old, new) else either
        for parent in filter(None, (catalog.get(o.Relation, each) for each in {*old.parents} ^ {*new.parents})):
            if new.kind == "foreign" or any(catalog.all(o.Trigger, member.id) for member in catalog.family(new)):
                catalog.put(parent.with_gap("children", doubt))
    return either


def _storage(relation: o.Relation) -> object:
    wanted = [
        option
        for option in relation.options + relation.foreign_options
        if option[0] in ("append_optimized", "batch_size", "check_option")
    ]
    return relation.persistence, relation.access_method, wanted


def _gains_triggers(catalog: Catalog, *sides: o.Relation) -> bool:
    ancestors = (above for side in sides for above in list(catalog.partition_ancestry(side))[1:])
    return any(trigger.per_row for above in ancestors for trigger in catalog.all(o.Trigger, above.id))
