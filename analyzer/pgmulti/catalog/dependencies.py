"""What each object depends on."""

from __future__ import annotations

from collections.abc import Iterable

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id, Stored


def _stored(*expressions: Stored | None) -> set[Id]:
    return {used for expression in expressions if expression for used in expression.uses}


def _ids(ids: Iterable[Id]) -> set[Id]:
    return {used.removesuffix("[]") for used in ids if used[:1] == o.USER_MARK}


def part_of(subject: o.Object) -> set[Id]:
    """What takes the object with it when dropped, even without CASCADE."""
    ids = [getattr(subject, "extension", "")]
    match subject:
        case o.Trigger() | o.RewriteRule() | o.Policy():
            ids.append(subject.owner)
        case o.Relation():
            ids += (subject.owned_by, *(subject.parents if subject.is_partition else ()))
        case o.Type(kind="multirange"):
            ids.append(subject.base)
        case o.Function(definition=None):
            ids.append(subject.result)
    return _ids(ids)


def cannot_outlive(subject: o.Object) -> set[Id]:
    """What takes the whole object with it under CASCADE."""
    ids = {subject.owner, *part_of(subject)}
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
    return _ids(ids)


def uses(subject: o.Object) -> set[Id]:
    """Everything that the object or one of its columns or constraints depends on."""
    ids: set[Id] = set()
    if isinstance(subject, o.Relation):
        for column in subject.columns:
            ids.add(column.type)
            if column.default:
                ids |= column.default.uses
    if isinstance(subject, (o.Relation, o.Type)):
        for constraint in subject.constraints:
            ids |= constraint.uses
    return _ids(ids) | cannot_outlive(subject)
