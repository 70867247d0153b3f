"""Binding a default as the server has it, which its text does not always show.

NULLIF, IS DISTINCT FROM and CASE print no schema for their operator, and a cast is printed the same after it has been
dropped or created. So a snapshot also lists the functions that each default depends on.
"""

from collections.abc import Callable

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Stored
from pgmulti.replay.draft import Rejected
from pgmulti.replay.snapshot_context import Context
from pgmulti.semantics.settings import put_setting
from pgmulti.source.placeholders import quote_name
from pgmulti.syntax.expressions import Expression


def bind_default(context: Context, bind: Callable[[Expression], Stored | None]) -> Stored | None:
    catalog, fields = context.catalog, context.entry.fields
    wanted = set(map(context.function, fields.get("default_calls", ())))

    def attempt() -> tuple[Stored | None, list[o.Function]]:
        default = bind(context.expression(fields["default"]))
        differing = (catalog.get(o.Function, each) for each in sorted(wanted ^ set(default.uses if default else ())))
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
