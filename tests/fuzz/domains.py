"""Steps that create and change domains, other types and sequences."""

from fuzz.datatypes import any_type
from fuzz.expressions import Expressions


def _default(scene, kind):
    return f"DEFAULT ({Expressions(scene, volatile=0.45).assignable(kind, scene.dice.one(0, 0, 1, 2))})"


def _check(scene):
    return f"CHECK ({scene.dice.one('true', 'VALUE IS NULL OR VALUE IS NOT NULL', 'random() < 2')})"


def create_domain(scene):
    dice = scene.dice
    kind, base = any_type(scene, own=0.55)
    parts = [f"CREATE DOMAIN {scene.new_name('d', scene.schema.types)} AS {base}"]
    parts += [_default(scene, kind)] if dice.chance(0.55) else []
    parts += [dice.maybe("CONSTRAINT ok ") + _check(scene)] if dice.chance(0.25) else []
    yield " ".join(parts) + dice.maybe(" NOT NULL", 0.04)


def alter_domain(scene):
    dice, domain = scene.dice, scene.dice.pick(scene.schema.domains)
    changes = {
        f"SET {_default(scene, domain.kind)}": 5,
        "DROP DEFAULT": 2,
        "SET DEFAULT NULL": 0.5,
        f"ADD {_check(scene)}{dice.maybe(' NOT VALID', 0.3)}": 2,
        "SET NOT NULL": 0.5,
        "DROP NOT NULL": 0.5,
    }
    for name in domain.constraints:
        changes |= {f"DROP CONSTRAINT {name}": 4, f"RENAME CONSTRAINT {name} TO {name}_x": 1}
    yield f"ALTER DOMAIN {scene.name(domain)} {dice.weighted(changes)}"


def create_type(scene):
    if scene.dice.chance(0.5):
        yield f"CREATE TYPE {scene.new_name('level', scene.schema.types)} AS ENUM ('low', 'high')"
    else:
        yield f"CREATE TYPE {scene.new_name('pair', scene.schema.types)} AS (x int, y text)"


def create_sequence(scene):
    yield f"CREATE SEQUENCE {scene.new_name('q', scene.schema.relations)}"
