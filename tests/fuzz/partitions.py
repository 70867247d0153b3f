"""Steps that grow, attach and detach partition trees."""

from fuzz import tables
from fuzz.dice import NothingFits
from fuzz.schema import KEYS
from fuzz.triggers import trigger_on


def _partition_by(state, used=()):
    free = [key for key in KEYS if key not in used]
    return f" PARTITION BY {state.dice.one('LIST', 'RANGE')} ({free[0]})" if free else ""


def _bound(state, parent):
    taken = {child.key_value for child in parent.children}
    if state.major >= 11 and state.dice.chance(0.15) and all(child.bound != "DEFAULT" for child in parent.children):
        return "DEFAULT"
    value = next((value for value in range(1, 6) if value not in taken), None)
    if value is None:
        raise NothingFits
    return (
        f"FOR VALUES IN ({value})" if parent.key.startswith("LIST") else f"FOR VALUES FROM ({value}) TO ({value + 1})"
    )


def _newest(state):
    return max(state.schema.tables, key=lambda table: table.oid, default=None)


def _grow(state, parent):
    """One partition, with a leaf under it if it is partitioned itself."""
    dice = state.dice
    below = _partition_by(state, [each.key_column for each in parent.lineage if each.key]) if dice.chance(0.25) else ""
    own = [
        f"{column.name} {tables.default(state, column.type.kind, 0.6)}"
        for column in dice.some(parent.payload, 0.15)
        if not (column.identity or column.generated)
    ]
    options = f" ({', '.join(own)})" if own else ""
    name = state.new_name("p", state.schema.relations)
    yield f"CREATE TABLE {name} PARTITION OF {state.name(parent)}{options} {_bound(state, parent)}{below}"
    made = _newest(state)
    if made.is_partition and made.kind == "p" and not made.children:
        yield from _grow(state, made)
    elif dice.chance(0.4):
        yield from trigger_on(state, made)


def create_tree(state):
    yield f"CREATE TABLE {tables.table_name(state)} ({tables.columns(state, volatile=0.1)}){_partition_by(state)}"
    root = _newest(state)
    if root and root.kind == "p":
        for _ in range(state.dice.one(2, 2, 3)):
            yield from _grow(state, next(each for each in state.schema.tables if each.oid == root.oid))


def add_partition(state):
    yield from _grow(state, state.dice.pick(state.schema.of_kind("p")))


def attach(state):
    dice, parent = state.dice, state.dice.pick(state.schema.of_kind("p"))

    def candidates():
        shape = {(column.name, column.type_name) for column in parent.columns}
        return [
            each
            for each in state.schema.tables
            if not each.parents
            and each.oid != parent.lineage[-1].oid
            and {(column.name, column.type_name) for column in each.columns} == shape
        ]

    if not candidates():
        options = (
            dice.one("", " INCLUDING DEFAULTS")
            + " INCLUDING CONSTRAINTS"
            + " INCLUDING GENERATED" * (state.major >= 12)
        )
        yield f"CREATE TABLE {state.new_name('p', state.schema.relations)} (LIKE {state.name(parent)}{options})"
        if dice.chance(0.4):
            yield from trigger_on(state, dice.pick(candidates()))
    child = dice.pick(candidates())
    if dice.chance(0.5):
        yield f"TRUNCATE {state.name(child)}"
    yield f"ALTER TABLE {state.name(parent)} ATTACH PARTITION {state.name(child)} {_bound(state, parent)}"


def detach(state):
    child = state.dice.pick(each for each in state.schema.tables if each.is_partition)
    concurrently = state.dice.maybe(" CONCURRENTLY", 0.2) if state.major >= 14 and not state.in_transaction else ""
    yield f"ALTER TABLE {state.name(child.parents[0])} DETACH PARTITION {state.name(child)}{concurrently}"
