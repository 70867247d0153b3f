"""Steps for triggers of every kind, and for the views that INSTEAD OF triggers need."""

from fuzz.schema import Named

_EVENTS = {"INSERT": 8, "INSERT OR UPDATE": 2, "UPDATE": 1.5, "DELETE": 1, "UPDATE OF k OR INSERT": 1}
_PASSES = "BEGIN IF TG_LEVEL = 'ROW' THEN RETURN NEW; END IF; RETURN NULL; END"
_DIVERTS = "BEGIN INSERT INTO public.sink VALUES (1); RETURN NEW; END"


def _function(scene, name, body):
    """The name of a trigger function, which is created first if need be."""
    if not (found := [each for each in scene.schema.functions if each.source == body]):
        label = scene.dice.one("", " STABLE") if "INSERT" not in body else ""
        yield f"CREATE FUNCTION {name}() RETURNS trigger{label} LANGUAGE plpgsql AS $${body}$$"
    return scene.name(found[0]) if found else name


def _execute(scene, function):
    return f"EXECUTE {scene.dice.one('PROCEDURE', 'FUNCTION') if scene.major >= 11 else 'PROCEDURE'} {function}()"


def trigger_on(scene, table):
    dice, major = scene.dice, scene.major
    function = yield from _function(
        scene, scene.unused("pass", {each.name for each in scene.schema.functions}), _PASSES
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
    name, events, extra, word = scene.unused("g", table.triggers), dice.weighted(_EVENTS), "", ""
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
        f"CREATE {word}TRIGGER {name} {timing} {events} ON {scene.name(table)}{extra} "
        f"FOR EACH {level}{when} {_execute(scene, function)}"
    )


def create_trigger(scene):
    yield from trigger_on(scene, scene.dice.pick(scene.schema.tables))


def change_trigger(scene):
    dice = scene.dice
    table = dice.pick(each for each in scene.schema.relations if each.triggers)
    name, on = dice.pick(Named("", name) for name in table.triggers).name, scene.name(table)
    yield dice.one(
        f"DROP TRIGGER {name} ON {on}",
        f"DROP TRIGGER IF EXISTS {name} ON {on} CASCADE",
        f"ALTER TRIGGER {name} ON {on} RENAME TO {scene.unused('g', table.triggers)}",
        f"ALTER TABLE {on} {dice.one('DISABLE', 'ENABLE REPLICA', 'ENABLE ALWAYS')} TRIGGER {name}",
        dice.one(f"ALTER TABLE {on} DISABLE TRIGGER USER", "SET session_replication_role = replica"),
    )


def add_foreign_key(scene):
    """Its internal row triggers must not count."""
    table = scene.dice.pick(each for each in scene.schema.tables if each.kind == "r" or scene.major >= 11)
    name = scene.new_name("keys", scene.schema.relations)
    yield f"CREATE TABLE {name} (n int PRIMARY KEY)"
    yield f"INSERT INTO {name} SELECT generate_series(0, 9)"
    yield f"ALTER TABLE {scene.name(table)} ADD FOREIGN KEY (k) REFERENCES {name}"


def create_view(scene):
    dice, table = scene.dice, scene.dice.pick(scene.schema.tables)
    name = scene.new_name("v", scene.schema.relations)
    yield f"CREATE VIEW {name} AS SELECT * FROM {scene.name(table)}"
    if dice.chance(0.6):
        yield "CREATE TABLE IF NOT EXISTS public.sink (n int)"
        function = yield from _function(scene, "divert", _DIVERTS)
        events = dice.one("INSERT", "INSERT", "INSERT OR DELETE", "UPDATE")
        yield f"CREATE TRIGGER g1 INSTEAD OF {events} ON {name} FOR EACH ROW {_execute(scene, function)}"
