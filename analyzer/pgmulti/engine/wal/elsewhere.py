"""Says when a load's indexes, foreign keys or AFTER ROW triggers cost more than batching would save."""

from collections.abc import Sequence

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.ownership import is_extension_trigger

_MOST_NAMED = 5


def some_of(names: Sequence[str]) -> str:
    """The first few, as in "a, b and c"."""
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1:,} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def foreign_keys(catalog: Catalog, table: o.Relation) -> list[str]:
    """Each runs a query and locks a referenced row for every new row."""
    constraints = (each for holder in catalog.partition_ancestry(table) for each in holder.constraints)
    return list(dict.fromkeys(each.name for each in constraints if each.kind == "foreign key" and each.enforced))


def after_row_triggers(catalog: Catalog, table: o.Relation) -> list[str]:
    triggers = (each for holder in catalog.partition_ancestry(table) for each in catalog.all(o.Trigger, holder.id))
    fired = (each for each in triggers if "insert" in each.events and each.enabled in ("origin", "always"))
    after_row = (each for each in fired if each.timing == "AFTER" and each.per_row and not is_extension_trigger(each))
    return list(dict.fromkeys(each.name for each in after_row))


def sentence(indexes: Sequence[str], keys: Sequence[str], triggers: Sequence[str]) -> str:
    """Empty if there are none."""
    kinds = (
        (indexes, "index", "indexes"),
        (keys, "foreign key", "foreign keys"),
        (triggers, "AFTER ROW trigger", "AFTER ROW triggers"),
    )
    nouns = [(f"the {several if len(names) > 1 else one}", names) for names, one, several in kinds]
    named = [f"{noun} {some_of(names)}" for noun, names in nouns if names]
    if not named:
        return ""
    ways = []
    if built := [noun for noun, names in nouns[:2] if names]:
        ways.append(f"create {' and '.join(built)} afterwards (a row that breaks a constraint then fails that step)")
    if triggers:
        ways.append(f"create {nouns[2][0]} afterwards, and do that work for the loaded rows in one statement")
    listed = (", and on " if len(named) > 2 else " and on ").join(named)
    return f"more is spent on {listed} than batching would save; for an initial load, {'; '.join(ways)}"
