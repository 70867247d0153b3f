"""What the expressions in a trigger function depend on, and whether one equals a column's default."""

from collections.abc import Collection, Hashable

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Apply, Bound, Const, Construct, Convert, Value, walk
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.reads.relations import ReadAnalysis
from pgmulti.syntax import expressions as e
from pgmulti.syntax.walk import find_all

NOW = "now()"
_SAME_AS_NOW = (NOW, "transaction_timestamp()")
# As a date or a time, these literals mean the moment at which they are parsed.
_MOMENTS = ("now", "today", "tomorrow", "yesterday")
_SAME_FOR_EVERY_ROW = ("tg_op", "tg_argv", "tg_nargs", "tg_table_name", "tg_table_schema", "tg_relname", "tg_relid")


def columns_read(node: object) -> set[str]:
    return {ref.name[1] for ref in find_all(e.ColumnRef, node) if len(ref.name) > 1 and ref.name[0] == "new"}


def names_only_the_row(node: e.Expression, table: o.Relation, variables: Collection[str]) -> bool:
    """Whether it names nothing but variables and the columns of NEW that have their values in a BEFORE trigger."""

    def is_known(name: e.Name) -> bool:
        if name[:1] == ("new",):
            column = table.column(name[1]) if len(name) == 2 else None
            return bool(column and not column.generated)
        return bool(name) and (name[0] in variables or name[0] in _SAME_FOR_EVERY_ROW)

    return not any(find_all(e.SubLink, node)) and all(is_known(ref.name) for ref in find_all(e.ColumnRef, node))


def only_computes(catalog: Catalog, value: Bound) -> bool:
    """Whether every function that it reaches is known, reads no table and has no side effect."""
    calls = [node for node in walk(value) if isinstance(node, Apply)]
    reads = ReadAnalysis(catalog).of(*(function for call in calls for function in call.functions))
    if reads.relations or not (reads.complete and reads.only_reads and all(call.functions for call in calls)):
        return False
    # A function with a body is judged by that, since most are volatile only because nobody said otherwise.
    reached = filter(None, map(catalog.function, reads.functions))
    return all(
        each.volatility != "volatile" or (each.definition and each.definition.body.language in ("sql", "plpgsql"))
        for each in reached
    )


def is_immutable(catalog: Catalog, value: Bound) -> bool:
    for node in walk(value):
        if isinstance(node, Apply):
            functions = [catalog.function(each) for each in node.functions]
            if not functions or not all(each and each.volatility == "immutable" for each in functions):
                return False
        elif (isinstance(node, Convert) and node.how in ("text", "unknown")) or (
            isinstance(node, Construct) and node.kind in ("session", "other")
        ):
            return False
    return True


def assigned_form(value: Bound, column: o.Column) -> Hashable:
    """A key that is equal for expressions that give the column the same value. The cast to its type is left out."""
    while value.type == column.type:
        if isinstance(value, Convert) and value.modifiers in ((), column.modifiers):
            value = value.argument
        elif isinstance(value, Apply) and value.form == "cast" and len(value.arguments) == 1 and value.arguments[0]:
            value = value.arguments[0]
        else:
            break
    return _form(value)


def default_form(catalog: Catalog, column: o.Column) -> Hashable:
    """The `assigned_form` of the column's default, or else of its domain's."""
    domain = catalog.type(column.type)
    default = column.default or (domain.default if domain and not domain.doubt else None)
    return assigned_form(default.expression, column) if default else object()


def _form(node: "Bound | None") -> Hashable:
    match node:
        case Apply(functions=(function,)) if function in _SAME_AS_NOW:
            return NOW
        case Construct(kind="session", detail="current_timestamp", modifiers=()):
            return NOW
        case Apply(functions=(function,)) if not o.is_user_object(function):
            return function, tuple(map(_form, node.arguments))
        case Construct(kind="session"):
            return node.detail, node.modifiers
        case Convert():
            return node.type, node.modifiers, _form(node.argument)
        case Const(value=value) if not isinstance(value, Value) and not any(w in str(value).lower() for w in _MOMENTS):
            return repr(value)
    return object()  # Equal to nothing.
