"""Steps that grow, attach and detach partition trees."""

from fuzz import tables
from fuzz.dice import NothingFits
from fuzz.schema import KEYS
from fuzz.triggers import trigger_on


def _partition_by(scene, used=()):
    free = [key for key in KEYS if key not in used]
    return f" PARTITION BY {scene.dice.one('LIST', 'RANGE')} ({free[0]})" if free else ""


def _bound(scene, parent):
    taken = {child.key_value for child in parent.children}
    if scene.major >= 11 and scene.dice.chance(0.15) and all(child.bound != "DEFAULT" for child in parent.children):
        return "DEFAULT"
    value = next((value for value in range(1, 6) if value not in taken), None)
    if value is None:
        raise NothingFits
    return (
        f"FOR VALUES IN ({value})" if parent.key.startswith("LIST") else f"FOR VALUES FROM ({value}) TO ({value + 1})"
    )


def _newest(scene):
    return max(scene.schema.tables, key=lambda table: table.oid, default=None)


def _grow(scene, parent):
    """One partition, with a leaf under it if it is partitioned itself."""
    dice = scene.dice
    below = _partition_by(scene, [each.key_column for each in parent.lineage if each.key]) if dice.chance(0.25) else ""
    own = [
        f"{column.name} {tables.default(scene, column.type.kind, 0.6)}"
        for column in dice.some(parent.payload, 0.15)
        if not (column.identity or column.generated)
    ]
    options = f" ({', '.join(own)})" if own else ""
    name = scene.new_name("p", scene.schema.relations)
    yield f"CREATE TABLE {name} PARTITION OF {scene.name(parent)}{options} {_bound(scene, parent)}{below}"
    made = _newest(scene)
    if made.is_partition and made.kind == "p" and not made.children:
        yield from _grow(scene, made)
    elif dice.chance(0.4):
        yield from trigger_on(scene, made)


def create_tree(scene):
    yield f"CREATE TABLE {tables.table_name(scene)} ({tables.columns(scene, volatile=0.1)}){_partition_by(scene)}"
    root = _newest(scene)
    if root and root.kind == "p":
        for _ in range(scene.dice.one(2, 2, 3)):
            yield from _grow(scene, next(each for each in scene.schema.tables if each.oid == root.oid))


def add_partition(scene):
    yield from _grow(scene, scene.dice.pick(scene.schema.of_kind("p")))


def attach(scene):
    dice, parent = scene.dice, scene.dice.pick(scene.schema.of_kind("p"))

    def candidates():
        shape = {(column.name, column.spelling) for column in parent.columns}
        return [
            each
            for each in scene.schema.tables
            if not each.parents
            and each.oid != parent.lineage[-1].oid
            and {(column.name, column.spelling) for column in each.columns} == shape
        ]

    if not candidates():
        options = (
            dice.one("", " INCLUDING DEFAULTS")
            + " INCLUDING CONSTRAINTS"
            + " INCLUDING GENERATED" * (scene.major >= 12)
        )
        yield f"CREATE TABLE {scene.new_name('p', scene.schema.relations)} (LIKE {scene.name(parent)}{options})"
        if dice.chance(0.4):
            yield from trigger_on(scene, dice.pick(candidates()))
    child = dice.pick(candidates())
    if dice.chance(0.5):
        yield f"TRUNCATE {scene.name(child)}"
    yield f"ALTER TABLE {scene.name(parent)} ATTACH PARTITION {scene.name(child)} {_bound(scene, parent)}"


def detach(scene):
    child = scene.dice.pick(each for each in scene.schema.tables if each.is_partition)
    concurrently = scene.dice.maybe(" CONCURRENTLY", 0.2) if scene.major >= 14 and not scene.in_transaction else ""
    yield f"ALTER TABLE {scene.name(child.parents[0])} DETACH PARTITION {scene.name(child)}{concurrently}"
