"""Steps that create and change domains, other types and sequences."""

from fuzz.datatypes import any_type
from fuzz.expressions import Expressions


def _default(state, kind):
    return f"DEFAULT ({Expressions(state, volatile=0.45).assignable(kind, state.dice.one(0, 0, 1, 2))})"


def _check(state):
    return f"CHECK ({state.dice.one('true', 'VALUE IS NULL OR VALUE IS NOT NULL', 'random() < 2')})"


def create_domain(state):
    dice = state.dice
    kind, base = any_type(state, own=0.55)
    parts = [f"CREATE DOMAIN {state.new_name('d', state.schema.types)} AS {base}"]
    parts += [_default(state, kind)] if dice.chance(0.55) else []
    parts += [dice.maybe("CONSTRAINT ok ") + _check(state)] if dice.chance(0.25) else []
    yield " ".join(parts) + dice.maybe(" NOT NULL", 0.04)


def alter_domain(state):
    dice, domain = state.dice, state.dice.pick(state.schema.domains)
    changes = {
        f"SET {_default(state, domain.kind)}": 5,
        "DROP DEFAULT": 2,
        "SET DEFAULT NULL": 0.5,
        f"ADD {_check(state)}{dice.maybe(' NOT VALID', 0.3)}": 2,
        "SET NOT NULL": 0.5,
        "DROP NOT NULL": 0.5,
    }
    for name in domain.constraints:
        changes |= {f"DROP CONSTRAINT {name}": 4, f"RENAME CONSTRAINT {name} TO {name}_x": 1}
    yield f"ALTER DOMAIN {state.name(domain)} {dice.weighted(changes)}"


def create_type(state):
    if state.dice.chance(0.5):
        yield f"CREATE TYPE {state.new_name('level', state.schema.types)} AS ENUM ('low', 'high')"
    else:
        yield f"CREATE TYPE {state.new_name('pair', state.schema.types)} AS (x int, y text)"


def create_sequence(state):
    yield f"CREATE SEQUENCE {state.new_name('q', state.schema.relations)}"
