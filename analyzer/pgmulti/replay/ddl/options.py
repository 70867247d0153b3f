"""Reloptions, foreign options and access methods."""

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Id
from pgmulti.replay.draft import Draft, Problem, Rejected
from pgmulti.semantics.settings import current_database, setting
from pgmulti.source.placeholders import DYNAMIC, placeholders_in
from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.source.secrets import with_placeholders
from pgmulti.syntax.statements import Options

_PATCH_OPTIONS = ("append_optimized",)


def merged(current: o.Options, changes: Options) -> o.Options:
    """An option that a placeholder names is kept even when it is reset, since it may be any of the others."""
    both = dict(current) | dict(changes)
    return tuple((name, value or "") for name, value in both.items() if value is not None or placeholders_in(name))


def merged_reloptions(draft: Draft, current: o.Options, changes: Options) -> o.Options:
    accepted = []
    for name, value in changes:
        if value is not None and name in _PATCH_OPTIONS and name not in draft.reloptions:
            message = f'unrecognized parameter "{name}": no released PostgreSQL has it'
            draft.problems.append(Problem("unrecognized-reloption", message, draft.statement.location()))
        elif (
            value is not None and name in _PATCH_OPTIONS and parse_boolean(value) is None and not placeholders_in(value)
        ):
            message = with_placeholders(f'invalid value for boolean option "{name}": {value}', draft.statement)
            raise Rejected(message, "invalid_parameter_value")
        else:
            accepted.append((name, value))
    return merged(current, tuple(accepted))


def handler(draft: Draft, name: str) -> o.Handler:
    """The wrapper or access method of this name. An undefined one is added, without a handler function."""
    catalog, database = draft.catalog, current_database(draft.catalog)
    return catalog.named(o.Handler, database, name) or catalog.put(o.Handler(catalog.new_id(), database, name, ""))


def access_method(draft: Draft, name: str) -> Id:
    """Heap has the empty id. Without a name, it is the session's default."""
    chosen = name or setting(draft.catalog, "default_table_access_method") or "heap"
    if not isinstance(chosen, str):
        chosen = f"${{{DYNAMIC}default_table_access_method}}"
    return "" if chosen == "heap" else handler(draft, chosen).id
