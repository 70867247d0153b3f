"""The facts about a write's target table and its partitions."""

import functools
import itertools
import re
from collections.abc import Callable, Collection, Iterator

from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import Apply, Const, Convert, Either
from pgmulti.catalog.store import Catalog
from pgmulti.catalog.table_indexes import all_indexes
from pgmulti.replay.ddl.foreign_tables import refusal
from pgmulti.replay.ddl.roles import current_role, row_security
from pgmulti.replay.uncertain.inheritance import inheritance_doubt
from pgmulti.semantics.folding.conversions import unseen_type
from pgmulti.semantics.names import sql_name
from pgmulti.semantics.ownership import is_extension_trigger, is_projects, manager
from pgmulti.semantics.undefined import unfilled, unfilled_option
from pgmulti.semantics.volatility import planned_calls, stored_calls
from pgmulti.source.lexer import tokens
from pgmulti.source.placeholders import DYNAMIC, may_be_same, placeholders_in
from pgmulti.source.psql.conditions import parse_boolean
from pgmulti.source.statement import locate
from pgmulti_rules import facts
from pgmulti_rules.facts import Unknown

_POSTGRES_FDW = "postgres_fdw_handler"


def table_facts(catalog: Catalog, table: o.Relation) -> facts.Table:
    option = dict(table.options).get("append_optimized", "off")
    at = locate(table.origin)
    return facts.Table(
        catalog.qualified(table),
        sql_name(catalog, table),
        "table" if table.kind == "sequence" or table.kind == "composite" else table.kind,
        at,
        tuple(_triggers(catalog, table)),
        lambda: tuple(_internal_triggers(catalog, table)),
        table.gap("storage") or unfilled_option(table.options, "append_optimized", at) or bool(parse_boolean(option)),
        _wrapper(catalog, table) if table.kind == "foreign" else None,
        table.gap("storage") or _access_method(catalog, table),
        len(table.columns),
        managed_by=manager(catalog, table),
        manager_doubt=table.gap("manager") if table.managed_by else None,
        stored_generated=lambda: tuple(_stored_generated(catalog, table)),
        has_index=lambda: bool(all_indexes(catalog, table)),
    )


def _stored_generated(catalog: Catalog, table: o.Relation) -> Iterator[facts.GeneratedColumn | Unknown]:
    gap = table.gap("columns")
    for column in table.columns:
        if column.generated == "stored":
            doubt = catalog.absence_doubt(column.id) or column.doubt or gap
            yield facts.GeneratedColumn(column.name, locate(column.origin), doubt)
        elif column.doubt and column.default and isinstance(column.default.expression, Either):
            yield column.doubt  # A DROP EXPRESSION may not have run.
    if gap:
        yield gap


def leaf_facts(catalog: Catalog, leaf: o.Relation, target: o.Relation) -> facts.Table:
    found = table_facts(catalog, leaf)
    if found.wrapper:
        found = found._replace(wrapper=_as_partition(catalog, found.wrapper, leaf, target))
    for member in catalog.partition_ancestry(leaf):
        if member.id == target.id:
            break
        if doubt := catalog.absence_doubt(member.id) or inheritance_doubt(catalog, member.id):
            return found._replace(absence=doubt)
    return found


def _as_partition(catalog: Catalog, wrapper: facts.Wrapper, leaf: o.Relation, target: o.Relation) -> facts.Wrapper:
    """What the partitioned table adds to a foreign partition's own facts."""
    name, at = catalog.qualified(target), locate(target.origin)
    if why := refusal(catalog, leaf, target):
        message = f"the server refuses the write if a row goes to {catalog.qualified(leaf)}: {why}"
        return wrapper._replace(
            doubt=Unknown("unknown-value", message, "make sure that no row belongs in that partition", at)
        )
    applies = row_security(catalog, target)
    # The role that logs in is taken to own the tables that it has not given away.
    is_owner = current_role(catalog) == "" == target.owning_role and not target.forces_row_security
    if applies == "exempt" or is_owner:
        return wrapper
    message = f"it is not known whether the row security of {name} applies to the role that writes"
    doubt = Unknown("unknown-value", message, "name the role with SET ROLE", at)
    return wrapper._replace(checked_by_policies=name if applies == "applies" else doubt)


def _access_method(catalog: Catalog, table: o.Relation) -> str:
    method = catalog.get(o.Handler, table.access_method)
    return method.name if method and method.function != "heap_tableam_handler" else ""


def leaves(catalog: Catalog, table: o.Relation) -> tuple[list[o.Relation], Unknown | None]:
    """A partitioned table's partitions that hold rows, and why there may be others."""
    if table.kind != "partitioned":
        return [], None
    family = catalog.family(table)
    gaps = (member.gap("children") for member in family if member.kind == "partitioned")
    more = next(filter(None, gaps), None) or _possible_partition(catalog, family)
    return [member for member in family if member.kind != "partitioned"], more


def _unseen_aliases(catalog: Catalog, tables: list[o.Relation]) -> Iterator[o.Relation]:
    """The undefined tables that may be one of these, because either name has a placeholder."""
    has_placeholders = any("${" in table.name for table in tables)
    for alias in catalog.all(o.Relation) if has_placeholders else catalog.named_with_placeholders(o.Relation):
        if alias.kind == "unseen":
            others = (t for t in tables if t.id != alias.id and (t.owner == alias.owner or "${" in alias.name))
            yield from [alias] if any(may_be_same(alias.name, table.name) for table in others) else []


def _possible_partition(catalog: Catalog, family: list[o.Relation]) -> Unknown | None:
    """Why there may be one more partition, under a parent with a placeholder name. A plain one does not matter."""
    for parent in _unseen_aliases(catalog, [each for each in family if each.kind == "partitioned"]):
        others = catalog.family(parent)[1:]
        differs = any(each.kind == "foreign" or catalog.all(o.Trigger, each.id) for each in family[1:] + others)
        # A statement trigger may have replaced a row trigger, whose copies stay.
        if others and (differs or not all(each.per_row for each in catalog.all(o.Trigger, family[0].id))):
            return parent.doubt
    return None


def possible_foreign_partition(catalog: Catalog, table: o.Relation) -> Unknown | None:
    """Why the table may have one more foreign partition, whose wrapper may batch where no local table does."""
    if table.kind != "partitioned" or not catalog.named_with_placeholders(o.Relation):
        return None
    unseen_aliases = _unseen_aliases(catalog, [each for each in catalog.family(table) if each.kind == "partitioned"])
    return next((each.doubt for each in unseen_aliases if any(m.kind == "foreign" for m in catalog.family(each))), None)


def _triggers(catalog: Catalog, table: o.Relation) -> Iterator[facts.Trigger | Unknown]:
    attachment = None  # Why the table may not be below the holder after all.
    for holder in catalog.partition_ancestry(table):
        for trigger in catalog.all(o.Trigger, holder.id):
            if (holder is table or trigger.per_row) and not is_extension_trigger(trigger):
                yield facts.Trigger(
                    trigger.name,
                    catalog.qualified(holder),
                    trigger.timing,
                    trigger.per_row,
                    "insert" in trigger.events,
                    trigger.has_new_table,
                    trigger.enabled != "never",
                    trigger.origin.location(),
                    trigger.doubt or (None if holder is table else attachment),
                    trigger.id,
                    trigger.enabled in ("always", "replica"),
                    functools.partial(_work, catalog, trigger),
                    functools.partial(_is_deferred, trigger),
                )
        if gap := holder.gap("insert triggers"):
            attachment = attachment or dict(holder.gaps).get("insert triggers")
            yield gap
        attachment = attachment or (inheritance_doubt(catalog, holder.id) if holder.is_partition else None)


def _is_deferred(trigger: o.Trigger) -> bool:
    """The catalog keeps that only in the trigger's definition."""
    words = (token.text.lower() for token in tokens(trigger.origin.statement.sql))
    return ("initially", "deferred") in itertools.pairwise(words)


def _work(catalog: Catalog, trigger: o.Trigger) -> facts.TriggerWork:
    from pgmulti.writes.triggers.work import work_of  # Only a blocked load pays for reading triggers.

    return work_of(catalog, trigger)


def _internal_triggers(catalog: Catalog, table: o.Relation) -> Iterator[facts.InternalTrigger | Unknown]:
    for holder in catalog.partition_ancestry(table):
        users = [user for user in catalog.users(holder.id) if isinstance(user, o.Relation) and user.id != holder.id]
        own = [c for c in holder.constraints if c.kind == "foreign key" or c.deferrable]
        for constraint in own + [c for user in users for c in user.constraints if c.references == holder.id]:
            if constraint.enforced:
                yield facts.InternalTrigger(
                    constraint.name, locate(constraint.origin), constraint.doubt or holder.doubt
                )
        if gap := holder.gap("constraints"):
            yield gap
        for alias in _unseen_aliases(catalog, [holder]):
            referring = (user for user in catalog.users(alias.id) if isinstance(user, o.Relation))
            if alias.doubt and any(c.references == alias.id for user in referring for c in user.constraints):
                yield alias.doubt


def _wrapper(catalog: Catalog, table: o.Relation) -> facts.Wrapper:
    server = catalog.get(o.Server, table.server)
    assert server
    handler = catalog.get(o.Handler, server.wrapper)
    own, inherited = dict(table.foreign_options).get("batch_size"), dict(server.options).get("batch_size")
    digits = re.fullmatch(r"\s*\+?(\d{1,10})\s*", own or inherited or "1")
    is_postgres_fdw = handler and (handler.function or f"{handler.name}_handler") == _POSTGRES_FDW
    return facts.Wrapper(
        handler.name if handler else "",
        server.name,
        int(digits[1]) if digits and is_postgres_fdw else None,
        bool(table.columns or table.gap("columns")),
        locate(table.origin if own else server.origin if inherited else None),
        table.gap("storage")
        or unfilled_option(table.foreign_options + (() if own else server.options), "batch_size", locate(table.origin))
        or (server.doubt if not (own and handler) else None),
    )


def has_default(catalog: Catalog, column: o.Column) -> bool:
    found = catalog.type(column.type)
    return bool(column.default or column.identity or found is None or found.default or found.doubt)


def default_facts(
    catalog: Catalog, table: o.Relation, supplied: Collection[str] | None
) -> tuple[facts.Default | Unknown, ...]:
    """`supplied` is None where the statement gives every column."""
    found: list[facts.Default | Unknown] = []
    for column in table.columns:
        if not column.generated and not column.identity and has_default(catalog, column):
            domain = None if column.default else catalog.type(column.type)
            calls = functools.partial(_default_calls, catalog, table, column)
            stored = (
                functools.partial(stored_calls, catalog, column.default.expression)
                if column.default
                else facts.no_calls
            )
            given = supplied is None or column.name in supplied
            if not given and (doubt := _may_be_supplied(column, supplied or ())):
                calls, stored = functools.partial(_doubted, calls, doubt), functools.partial(_doubted, stored, doubt)
            found.append(
                facts.Default(
                    column.name,
                    given,
                    catalog.qualified(domain) if domain else "",
                    calls,
                    stored,
                    column.type in ("int2", "int4", "int8"),
                    _only_call(column),
                )
            )
    if gap := table.gap("columns"):
        unknown_columns = (facts.VolatileCall("", False, None, doubt=gap),)
        found.append(facts.Default("", supplied is None, "", lambda: unknown_columns, lambda: unknown_columns))
    elif missing := [name for name in supplied or () if not table.column(name)]:
        message = f'{catalog.qualified(table)} has no column "{missing[0]}" in the DDL seen'
        found.append(
            Unknown(
                "unknown-table",
                message,
                "correct the name, or pass the DDL that adds it with --schema",
                locate(table.origin),
            )
        )
    return tuple(found)


def _may_be_supplied(column: o.Column, supplied: Collection[str]) -> Unknown | None:
    placeholders = (
        placeholder
        for name in supplied
        for placeholder in placeholders_in(name + column.name)
        if may_be_same(name, column.name)
    )
    return next(
        (
            unfilled(placeholder, locate(column.origin), f'whether "{column.name}" is supplied')
            for placeholder in placeholders
        ),
        None,
    )


def _doubted(calls: Callable[[], tuple[facts.VolatileCall, ...]], doubt: Unknown) -> tuple[facts.VolatileCall, ...]:
    return tuple(call._replace(doubt=call.doubt or doubt) for call in calls())


def _only_call(column: o.Column) -> str:
    node = column.default.expression if column.default else None
    while isinstance(node, Convert) or (isinstance(node, Apply) and node.form == "cast"):
        node = node.argument if isinstance(node, Convert) else node.arguments[0]
    return node.functions[0] if isinstance(node, Apply) and node.functions else ""


def is_loadable(catalog: Catalog, relation: o.Relation) -> bool:
    """Whether it is the project's table but not a partition. An undefined one counts once it has been changed."""
    changed = relation.kind == "unseen" and (relation.columns or catalog.all(o.Trigger, relation.id))
    is_table = changed or relation.kind in ("table", "partitioned", "foreign")
    is_named = relation.owner and not any(
        placeholder.startswith(DYNAMIC) for placeholder in placeholders_in(relation.name)
    )
    is_lasting = relation.persistence != "temporary"
    return bool(is_table and is_named) and is_lasting and not relation.is_partition and is_projects(catalog, relation)


def _default_calls(catalog: Catalog, table: o.Relation, column: o.Column) -> tuple[facts.VolatileCall, ...]:
    column_type = catalog.type(column.type)
    default, doubt = column.default, None
    if default is None and column_type:
        default, doubt = column_type.default, column_type.doubt
    elif default is None and not (column.modifiers or column.type.endswith("[]")):
        # Arrays and types with modifiers are never domains. Any other may be one, with a default.
        doubt = column.doubt or unseen_type(column.type, column.origin)
    if doubt:
        return (facts.VolatileCall("", False, None, doubt=doubt),)
    return planned_calls(catalog, default.expression) if default and type(default.expression) is not Const else ()
