"""Steps that change what a name means: schemas, the search path, renames, drops and rollbacks."""

from fuzz.functions import BUILT_IN_NAMES, signature
from fuzz.schema import Function, Type

_WORDS = {"r": "TABLE", "p": "TABLE", "v": "VIEW", "m": "MATERIALIZED VIEW", "S": "SEQUENCE"}


def _any_object(state):
    """An object, its kind's other objects, and the words that name it in DROP and ALTER."""
    dice, schema = state.dice, state.schema
    kinds = [each for each in (schema.functions, schema.types, schema.of_kind("rpvmS")) if each]
    peers = dice.one(*kinds) if kinds else []
    subject = dice.pick(peers)
    if isinstance(subject, Function):
        is_unique = sum(each.name == subject.name for each in peers) == 1 and subject.name not in BUILT_IN_NAMES
        words = f"FUNCTION {state.name(subject) if is_unique and dice.chance(0.2) else signature(state, subject)}"
    elif isinstance(subject, Type):
        words = f"{dice.one('DOMAIN', 'TYPE') if subject.is_domain else 'TYPE'} {state.name(subject)}"
    else:
        words = f"{_WORDS[subject.kind]} {state.name(subject)}"
    return subject, peers, words


def create_schema(state):
    name = state.unused("s", {each.name for each in state.schema.schemas})
    yield f"CREATE SCHEMA {name}"
    if state.dice.chance(0.5):
        yield f"SET search_path = {state.dice.one(f'{name}, public', f'public, {name}')}"


def set_search_path(state):
    dice = state.dice
    names = [each.name for each in state.schema.schemas]
    path = dice.shuffled(dice.some(names, 0.85) or names)
    # Were pg_catalog the first that exists, new objects would go there.
    path += dice.some(["pg_catalog", "pg_temp"], 0.3) if "public" in path else []
    listed, local = ", ".join(path), dice.chance(0.4 if state.in_transaction else 0.03)
    yield dice.weighted(
        {
            f"SET {'LOCAL ' * local}search_path = {listed}": 6,
            f"SELECT pg_catalog.set_config('search_path', '{listed}', {str(local).lower()})": 2,
            "RESET search_path": 1,
        }
    )


def rename(state):
    subject, peers, words = _any_object(state)
    prefix = subject.name.rstrip("0123456789") if subject.name[-1].isdigit() and "_" not in subject.name else "x"
    yield f"ALTER {words} RENAME TO {state.unused(prefix, {each.name for each in peers})}"


def rename_column(state):
    table = state.dice.pick(state.schema.tables)
    column = state.dice.pick(each for each in table.payload if not each.inherited)
    name = state.unused("c", {each.name for each in table.columns})
    yield f"ALTER TABLE {state.name(table)} RENAME {state.dice.maybe('COLUMN ')}{column.name} TO {name}"


def move(state):
    subject, _, words = _any_object(state)
    home = state.dice.pick(each for each in state.schema.schemas if each.name != subject.schema)
    yield f"ALTER {words} SET SCHEMA {home.name}"


def change_schema(state):
    name = state.dice.pick(each for each in state.schema.schemas if each.name != "public").name
    other = state.unused("s", {each.name for each in state.schema.schemas})
    yield state.dice.one(f"ALTER SCHEMA {name} RENAME TO {other}", f"DROP SCHEMA {name} CASCADE")


def drop(state):
    yield f"DROP {_any_object(state)[2]}{state.dice.maybe(' CASCADE', 0.85)}"


def control_transaction(state):
    dice, savepoints = state.dice, state.savepoints
    if not state.in_transaction:
        savepoints.clear()
        yield dice.one("BEGIN", "START TRANSACTION")
        if dice.chance(0.5):
            return
    action = dice.weighted({"save": 3, "back": 6 * bool(savepoints), "release": bool(savepoints), "end": 3})
    if action == "save" or (not savepoints and dice.chance(0.3)):
        savepoints.append(dice.one("a", "b"))
        yield f"SAVEPOINT {savepoints[-1]}"
    elif action == "end":
        savepoints.clear()
        yield dice.one("COMMIT", "ROLLBACK", "ROLLBACK") + (dice.maybe(" AND CHAIN", 0.15) if state.major >= 12 else "")
    else:
        name = dice.one(*savepoints)
        latest = max(position for position, each in enumerate(savepoints) if each == name)
        del savepoints[latest + (action == "back") :]
        yield f"ROLLBACK TO {name}" if action == "back" else f"RELEASE {name}"
