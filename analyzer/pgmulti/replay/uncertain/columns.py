"""Columns that may be in either of two states. The default of such a column is an `Either` of the two defaults."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Bound, Const, Either, Id, Stored
from pgmulti.catalog.store import Catalog
from pgmulti_rules.facts import Unknown


def either_column(old: o.Column | None, new: o.Column, doubt: Unknown) -> o.Column:
    """Merge the two states that a column may be in. Without `old`, the other state is that it does not exist."""
    if old and (old.type, old.modifiers, old.generated) != (new.type, new.modifiers, new.generated):
        new = new._replace(doubt=doubt)
    before = old.default if old else None
    if before is new.default or new.generated or (old is None and new.default and is_doubtful(new.default)):
        return new
    first, second = before or _null(new.type), new.default or _null(new.type)
    either = _either(new.type, first.expression, second.expression, doubt)
    return new._replace(default=Stored(either, first.uses | second.uses))


def _either(type_id: Id, old: Bound, new: Bound, doubt: Unknown) -> Either:
    """The choices are kept flat and distinct, or nested conditions in a loop would double them on each pass."""
    choices: list[Bound] = []
    for side in (old, new):
        for choice in side.arguments if type(side) is Either else (side,):
            if choice not in choices:
                choices.append(choice)
    nearest = old if type(new) is Const else new
    return Either(type_id, tuple(choices), nearest.doubt if type(nearest) is Either else doubt)


def _null(type_id: Id) -> Stored:
    return Stored.of(Const(type_id, None))


def is_doubtful(default: Stored) -> bool:
    """Whether the default may be a mere constant, or absent."""
    return type(default.expression) is Either and Const in map(type, default.expression.arguments)


def doubted_column(catalog: Catalog, old: o.Column | None, new: o.Column, doubt: Unknown) -> o.Column:
    """Like `either_column`, but a column without a default of its own takes its domain's."""
    if not (old and old.default is new.default and old.type == new.type):
        old, new = old and _with_domain_default(catalog, old), _with_domain_default(catalog, new)
    return either_column(old, new, doubt)


def _with_domain_default(catalog: Catalog, column: o.Column) -> o.Column:
    domain = None if column.default else catalog.type(column.type)
    return column._replace(default=domain.default) if domain and domain.default else column
