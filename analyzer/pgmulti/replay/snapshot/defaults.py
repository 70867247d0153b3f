"""Binding a snapshot's defaults and checks.

A large catalog says the same few things again and again, so each is bound once, and then copied to where it recurs.
"""

import re
from collections.abc import Callable, Mapping

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Apply, Bound, Const, Construct, Convert, Id, Stored, Subquery, Variable, walk
from pgmulti.replay.draft import Rejected
from pgmulti.replay.snapshot.context import Context
from pgmulti.semantics.settings import put_setting
from pgmulti.source.placeholders import quote_name
from pgmulti.source.statement import Origin
from pgmulti.syntax.expressions import Expression

# Every serial column has its own text, which differs only in the sequence.
_NEXT_VALUE = re.compile(r"nextval\('([a-z_][a-z0-9_]*)\.([a-z_][a-z0-9_]*)'::regclass\)")
Bind = Callable[[Expression], Stored | None]


def can_be_copied(stored: Stored) -> bool:
    """False if the expression has a whole-row reference or a subquery, which are specific to one table."""
    return not any(
        isinstance(node, Subquery) or (isinstance(node, Variable) and not node.column)
        for node in walk(stored.expression)
    )


def copied(stored: Stored, at: Origin, ids: Mapping[Id, Id]) -> Stored:
    """A copy of the expression, located `at` another place, with its columns and relations mapped through `ids`."""
    uses = frozenset([ids.get(used, used) for used in stored.uses]) if ids else stored.uses
    return Stored(_copied(stored.expression, at, ids), uses)


def _copied(node: Bound, at: Origin, ids: Mapping[Id, Id]) -> Bound:
    if isinstance(node, Const):
        return Const(node.type, node.value, ids[node.refers]) if node.refers in ids else node
    if isinstance(node, Apply):
        return node._replace(arguments=tuple([each and _copied(each, at, ids) for each in node.arguments]), at=at)
    if isinstance(node, Variable):
        return Variable(node.type, node.modifiers, ids.get(node.column, node.column))
    if isinstance(node, Convert):
        each = node.each and _copied(node.each, at, ids)
        return node._replace(argument=_copied(node.argument, at, ids), each=each, at=node.at and at)
    if isinstance(node, Construct):
        return node._replace(arguments=tuple([_copied(each, at, ids) for each in node.arguments]))
    return node


def column_default(context: Context, column: o.Column, bind: Bind) -> Stored | None:
    fields = context.entry.fields
    if column.generated or column.origin is None:
        return bind_default(context, bind)
    serial = _NEXT_VALUE.fullmatch(fields["default"])
    sequence = context.relations.get(serial.groups(), "") if serial else ""
    key = (bool(sequence) or fields["default"], column.type, column.modifiers, *fields.get("default_calls", ()))
    if key in context.defaults:
        first, its_sequence = context.defaults[key]
        return copied(first, column.origin, {its_sequence: sequence} if sequence else {})
    default = bind_default(context, bind)
    if default and can_be_copied(default) and (not sequence or sequence in default.uses):
        context.defaults[key] = default, sequence
    return default


def bind_default(context: Context, bind: Bind) -> Stored | None:
    """As the server has it, which its text does not always show.

    NULLIF, IS DISTINCT FROM and CASE print no schema for their operator, and a cast is printed the same after it has
    been dropped or created. So a snapshot also lists the functions that each default depends on.
    """
    catalog, fields = context.catalog, context.entry.fields
    wanted = set(map(context.function, fields.get("default_calls", ())))

    def attempt() -> tuple[Stored | None, list[o.Function]]:
        default = bind(context.expression(fields["default"]))
        # The server records no dependency on a built-in, changed or not.
        used = set(filter(o.is_user_object, default.uses if default else ()))
        differing = (catalog.get(o.Function, each) for each in sorted(wanted ^ used) if o.is_user_object(each))
        return default, [function for function in differing if function]

    default, differing = attempt()
    if differing:
        mark = catalog.mark()
        try:
            _restore_what_it_saw(context, differing, wanted)
            default, differing = attempt()
        finally:
            catalog.undo(mark)
    if volatile := [function for function in differing if function.volatility == "volatile"]:
        raise Rejected(f"the text of its default does not show whether it calls {catalog.qualified(volatile[0])}()")
    return default


def _restore_what_it_saw(context: Context, differing: list[o.Function], wanted: set[str]) -> None:
    catalog, path = context.catalog, [o.PG_CATALOG]
    for function in differing:
        users = catalog.users(function.id)
        if function.id not in wanted:
            for cast in (user for user in users if isinstance(user, o.Cast)):
                catalog.remove(cast.id)
        elif operators := [user for user in users if isinstance(user, o.Operator)]:
            path += (schema.name for each in operators if (schema := catalog.get(o.Schema, each.owner)))
        elif len(function.types) == 1:
            types = (function.types[0], function.result)
            catalog.put(o.Cast(catalog.new_id(), context.database, o.cast_name(*types), types, "implicit", function.id))
    put_setting(catalog, "local", "search_path", ", ".join(map(quote_name, path)))
