"""Steps for triggers of every kind, and for the views that INSTEAD OF triggers need."""

from fuzz.schema import Named

_EVENTS = {"INSERT": 8, "INSERT OR UPDATE": 2, "UPDATE": 1.5, "DELETE": 1, "UPDATE OF k OR INSERT": 1}
_PASSES = "BEGIN IF TG_LEVEL = 'ROW' THEN RETURN NEW; END IF; RETURN NULL; END"
_DIVERTS = "BEGIN INSERT INTO public.sink VALUES (1); RETURN NEW; END"


def _function(state, name, body):
    """The name of a trigger function, which is created first if need be."""
    if not (found := [each for each in state.schema.functions if each.source == body]):
        label = state.dice.one("", " STABLE") if "INSERT" not in body else ""
        yield f"CREATE FUNCTION {name}() RETURNS trigger{label} LANGUAGE plpgsql AS $${body}$$"
    return state.name(found[0]) if found else name


def _execute(state, function):
    return f"EXECUTE {state.dice.one('PROCEDURE', 'FUNCTION') if state.major >= 11 else 'PROCEDURE'} {function}()"


def trigger_on(state, table):
    dice, major = state.dice, state.major
    function = yield from _function(
        state, state.unused("pass", {each.name for each in state.schema.functions}), _PASSES
    )
    is_parent = table.kind == "p"
    kind = dice.weighted(
        {
            "BEFORE ROW": 3 * (major >= 13) if is_parent else 9,
            "AFTER ROW": 2 * (not is_parent or major >= 11),
            "BEFORE STATEMENT": 1,
            "AFTER STATEMENT": 1,
            "transition": 4 if is_parent else 2,
            "constraint": 0.7 * (not is_parent or major >= 11),
        }
    )
    name, events, extra, word = state.unused("g", table.triggers), dice.weighted(_EVENTS), "", ""
    if kind == "transition":
        events, side = dice.one(*[("INSERT", "NEW")] * 4, ("UPDATE", "NEW"), ("DELETE", "OLD"))
        extra = f" REFERENCING {side} TABLE AS changed"
        kind = "AFTER STATEMENT" if is_parent or table.parents or dice.chance(0.6) else "AFTER ROW"
    elif kind == "constraint":
        kind, word, extra = "AFTER ROW", "CONSTRAINT ", dice.maybe(" DEFERRABLE")
    elif major >= 14 and table.triggers and dice.chance(0.4):
        name, word = dice.one(*table.triggers), "OR REPLACE "
    timing, level = kind.split()
    conditions = ["false"]
    if level == "ROW" and "DELETE" not in events:
        conditions += [f"NEW.{column.name} IS NULL" for column in table.columns[2:]]
    when = dice.maybe(f" WHEN ({dice.one(*conditions)})", 0.2)
    yield (
        f"CREATE {word}TRIGGER {name} {timing} {events} ON {state.name(table)}{extra} "
        f"FOR EACH {level}{when} {_execute(state, function)}"
    )


def create_trigger(state):
    yield from trigger_on(state, state.dice.pick(state.schema.tables))


def change_trigger(state):
    dice = state.dice
    table = dice.pick(each for each in state.schema.relations if each.triggers)
    name, on = dice.pick(Named("", name) for name in table.triggers).name, state.name(table)
    yield dice.one(
        f"DROP TRIGGER {name} ON {on}",
        f"DROP TRIGGER IF EXISTS {name} ON {on} CASCADE",
        f"ALTER TRIGGER {name} ON {on} RENAME TO {state.unused('g', table.triggers)}",
        f"ALTER TABLE {on} {dice.one('DISABLE', 'ENABLE REPLICA', 'ENABLE ALWAYS')} TRIGGER {name}",
        dice.one(f"ALTER TABLE {on} DISABLE TRIGGER USER", "SET session_replication_role = replica"),
    )


def add_foreign_key(state):
    """Its internal row triggers must not count."""
    table = state.dice.pick(each for each in state.schema.tables if each.kind == "r" or state.major >= 11)
    name = state.new_name("keys", state.schema.relations)
    yield f"CREATE TABLE {name} (n int PRIMARY KEY)"
    yield f"INSERT INTO {name} SELECT generate_series(0, 9)"
    yield f"ALTER TABLE {state.name(table)} ADD FOREIGN KEY (k) REFERENCES {name}"


def create_view(state):
    dice, table = state.dice, state.dice.pick(state.schema.tables)
    name = state.new_name("v", state.schema.relations)
    yield f"CREATE VIEW {name} AS SELECT * FROM {state.name(table)}"
    if dice.chance(0.6):
        yield "CREATE TABLE IF NOT EXISTS public.sink (n int)"
        function = yield from _function(state, "divert", _DIVERTS)
        events = dice.one("INSERT", "INSERT", "INSERT OR DELETE", "UPDATE")
        yield f"CREATE TRIGGER g1 INSTEAD OF {events} ON {name} FOR EACH ROW {_execute(state, function)}"
