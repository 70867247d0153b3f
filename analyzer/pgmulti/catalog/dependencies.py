"""What each object depends on."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id, Stored, depended_on


def _stored(*expressions: Stored | None) -> set[Id]:
    return {used for expression in expressions if expression for used in expression.uses}


def _ids(ids: set[Id]) -> set[Id]:
    """The objects among them that can be dropped, which leaves out the built-ins."""
    return {depended_on(used) for used in ids if used[:1] in (o.USER_MARK, "?")}


def _wholes(subject: o.Object) -> set[Id]:
    match subject:
        case o.Relation():
            return {subject.extension, subject.owned_by, *(subject.parents if subject.is_partition else ())}
        case o.Trigger():
            return {subject.owner, subject.copy_of}
        case o.RewriteRule() | o.Policy():
            return {subject.owner}
        case o.Type(kind="multirange"):
            return {subject.extension, subject.base}
        case o.Function(definition=None):
            return {subject.extension, subject.result}
    return {getattr(subject, "extension", "")}


def part_of(subject: o.Object) -> set[Id]:
    """What takes the object with it when dropped, even without CASCADE."""
    return _ids(_wholes(subject))


def cannot_outlive(subject: o.Object) -> set[Id]:
    """What takes the whole object with it under CASCADE."""
    return _ids(_supports(subject))


def _supports(subject: o.Object) -> set[Id]:
    if type(subject) is o.Relation:
        owners = {subject.owner, subject.extension, subject.owned_by, subject.server, subject.of_type}
        return owners.union(subject.parents, subject.query_uses, (subject.access_method,))
    if type(subject) is o.Trigger:
        return {subject.owner, subject.copy_of, subject.function, *subject.uses}
    ids = {subject.owner, *_wholes(subject)}
    match subject:
        case o.RewriteRule():
            ids |= subject.uses
        case o.Policy():
            ids |= _stored(subject.using, subject.check)
        case o.Function():
            ids |= {
                subject.result,
                *subject.uses,
                *(parameter.type for parameter in subject.parameters + subject.outputs),
            }
            ids |= _stored(*(parameter.default for parameter in subject.parameters))
        case o.Operator() | o.Cast():
            ids |= {subject.function, *subject.types}
        case o.Type():
            ids |= {subject.base, subject.subtype_diff, *subject.io_functions, *_stored(subject.default)}
        case o.Extension():
            ids |= {subject.schema, *subject.requires}
        case o.Server():
            ids.add(subject.wrapper)
        case o.EventTrigger():
            ids.add(subject.function)
    return ids


def uses(subject: o.Object) -> set[Id]:
    """Everything that the object or one of its columns or constraints depends on."""
    ids = _supports(subject)
    if type(subject) is o.Relation:
        ids.update([each.type for each in subject.columns], _stored(*(each.default for each in subject.columns)))
    if type(subject) is o.Relation or type(subject) is o.Type:
        ids.update(*(constraint.uses for constraint in subject.constraints))
    return _ids(ids)
