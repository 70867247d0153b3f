"""What each object depends on."""

from __future__ import annotations

from collections.abc import Iterable

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id, Stored, depended_on


def _stored(*expressions: Stored | None) -> set[Id]:
    return {used for expression in expressions if expression for used in expression.uses}


def _ids(ids: Iterable[Id]) -> set[Id]:
    return {depended_on(used) for used in ids if used[:1] in (o.USER_MARK, "?")}


def _wholes(subject: o.Object) -> list[Id]:
    ids = [getattr(subject, "extension", "")]
    match subject:
        case o.Relation():
            ids += (subject.owned_by, *(subject.parents if subject.is_partition else ()))
        case o.Trigger():
            ids += (subject.owner, subject.copy_of)
        case o.RewriteRule() | o.Policy():
            ids.append(subject.owner)
        case o.Type(kind="multirange"):
            ids.append(subject.base)
        case o.Function(definition=None):
            ids.append(subject.result)
    return ids


def part_of(subject: o.Object) -> set[Id]:
    """What takes the object with it when dropped, even without CASCADE."""
    return _ids(_wholes(subject))


def cannot_outlive(subject: o.Object) -> set[Id]:
    """What takes the whole object with it under CASCADE."""
    return _ids(_supports(subject))


def _supports(subject: o.Object) -> set[Id]:
    ids = {subject.owner, *_wholes(subject)}
    match subject:
        case o.Relation():
            ids |= {*subject.parents, subject.server, subject.of_type, subject.access_method, *subject.query_uses}
        case o.Trigger():
            ids |= {subject.function, *subject.uses}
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
            ids |= {subject.base, *subject.io_functions, *_stored(subject.default)}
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
    if isinstance(subject, o.Relation):
        for column in subject.columns:
            ids.add(column.type)
            if column.default:
                ids |= column.default.uses
    if isinstance(subject, (o.Relation, o.Type)):
        for constraint in subject.constraints:
            ids |= constraint.uses
    return _ids(ids)
