"""The order of the list that `tables` gives, and which tables share an entry in it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.engine.results import Report, Table
from pgmulti.semantics.ownership import chunks
from pgmulti.writes.tables import leaves
from pgmulti_rules.facts import Default, Location, Trigger, Write

_BLOCKED_FIRST = ("single", "mixed", "unknown", "multi")


class Listed(NamedTuple):
    """A table with what places it in the list. `causes` is empty unless other tables could share all of them."""

    table: Table
    is_bulk_loaded: bool
    rows: int | None
    causes: tuple[str, ...]
    advice: str


@dataclass(frozen=True, kw_only=True)
class TablesReport(Report):
    """A report with the same tables in `listed`, in the same order."""

    listed: tuple[Listed, ...] = field(default=(), repr=False, compare=False)


def row_count(catalog: Catalog, table: o.Relation) -> int | None:
    """The rows that a snapshot counted. A partitioned table has those of its partitions."""
    parts = leaves(catalog, table)[0] or chunks(catalog, table) or [table]
    counts = [each.rows for each in parts if each.rows is not None]
    return round(sum(counts)) if counts else None


def shared_causes(catalog: Catalog, write: Write, table: Table) -> tuple[str, ...]:
    """The functions that block the table, as phrases; nothing if it has any other reason."""
    if table.verdict != "single":
        return ()
    phrases: dict[tuple[str, Location | None], set[str]] = {}
    for default in write.defaults:
        for call in default.calls() if isinstance(default, Default) else ():
            if not call.is_nextval:
                phrase = f"a default that calls the volatile function {call.function}()"
                phrases.setdefault(("volatile-default", call.at), set()).add(phrase)
    for fact in (each for part in (write.target, *write.leaves) for each in part.triggers):
        if isinstance(fact, Trigger) and fact.timing == "BEFORE" and fact.on_insert and fact.per_row:
            trigger = catalog.get(o.Trigger, fact.code)
            if function := trigger and catalog.get(o.Function, trigger.function):
                phrase = f"a BEFORE ROW trigger that runs {catalog.qualified(function)}()"
                phrases.setdefault(("before-row-trigger", fact.at), set()).add(phrase)
    found = [phrases.get((reason.rule, reason.origin), set()) for reason in table.reasons]
    return tuple(sorted(set().union(*found))) if all(found) else ()


def in_order(tables: Iterable[Listed]) -> tuple[Listed, ...]:
    def rank(each: Listed) -> tuple[bool, int, int, str]:
        return not each.is_bulk_loaded, _BLOCKED_FIRST.index(each.table.verdict), -(each.rows or 0), each.table.target

    return tuple(sorted(tables, key=rank))


def entries(tables: Iterable[Listed]) -> list[list[Listed]]:
    """The tables by their causes. An entry stands where its first table would."""
    groups: dict[object, list[Listed]] = {}
    for position, each in enumerate(tables):
        groups.setdefault((each.is_bulk_loaded, each.causes or position), []).append(each)
    return list(groups.values())
