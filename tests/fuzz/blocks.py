"""Puts the DDL of the other steps into DO blocks. Whether a block runs it is for the server to say."""

import re

from fuzz.dice import NothingFits
from fuzz.guards import guard
from fuzz.state import Statement

_FITS = re.compile(r"(?!ALTER FUNCTION pg_catalog\.)(?:CREATE|ALTER|DROP|SET|RESET) ")
_NAME = re.compile(r"\b(?:(public|s\d+)\.)?([a-z]+\d+)\b")
_REPEATED = (
    "duplicate_table OR duplicate_column OR duplicate_object OR duplicate_function OR duplicate_schema"
    " OR undefined_table OR undefined_column OR undefined_object OR undefined_function OR invalid_schema_name"
)


def _quoted(dice, text):
    return dice.one("'" + text.replace("'", "''") + "'", f"$q${text}$q$")


def _executed(state, sql):
    """The same text, put together at run time around one of its names."""
    dice, names = state.dice, list(_NAME.finditer(sql))
    if not names:
        return f"EXECUTE {_quoted(dice, sql)};"
    name = dice.one(*names[:2])
    before, after = sql[: name.start(2)], sql[name.end(2) :]
    template = _quoted(dice, before.replace("%", "%%") + dice.one("%I", "%s", "%1$I") + after.replace("%", "%%"))
    return dice.one(
        f"EXECUTE format({template}, '{name[2]}');",
        f"DECLARE part text := '{name[2]}'; BEGIN EXECUTE format({template}, part); END;",
        f"EXECUTE {_quoted(dice, before)} || quote_ident('{name[2]}') || {_quoted(dice, after)};",
        f"FOREACH item IN ARRAY ARRAY['{name[2]}'] LOOP EXECUTE format({template}, item); END LOOP;",
        f"FOR found_row IN SELECT * FROM (VALUES (1, '{name[2]}'), (2, 'other')) AS v (n, label) WHERE n = 1"
        f" LOOP EXECUTE format({template}, found_row.label); END LOOP;",
    )


def _guarded(state, body):
    first, second = guard(state), guard(state)
    return state.dice.one(
        *[f"IF {first} THEN {body} END IF;"] * 2,
        f"IF {first} OR {second} THEN {body} END IF;",
        f"IF {first} THEN NULL; ELSIF {second} THEN {body} END IF;",
        f"IF {first} THEN {body} ELSE {body} END IF;",
        f"IF {first} THEN RETURN; END IF; {body}",
        f"CASE WHEN {first} THEN NULL; ELSE {body} END CASE;",
        f"PERFORM WHERE {first}; IF FOUND THEN {body} END IF;",
    )


def _looped(state, body):
    dice = state.dice
    last, chosen = dice.number(1, 3), dice.one(1, 1, 2, 3)
    return dice.one(
        f"FOR pass IN {dice.one(f'1..{last}', f'REVERSE {last}..1')} LOOP IF pass = {chosen} THEN {body} END IF;"
        " END LOOP;",
        f"FOR pass IN 1..{last} LOOP CONTINUE WHEN pass <> {chosen}; {body} END LOOP;",
        f"LOOP {body} EXIT; END LOOP;",
        f"DECLARE todo int := {last}; BEGIN WHILE todo > 0 LOOP todo := todo - 1; EXIT WHEN todo = 1;"
        f" IF todo = 0 THEN {body} END IF; END LOOP; END;",
    )


def _handled(state, body):
    """No handler may hide that generated DDL is invalid: the analyzer takes it to be valid."""
    return state.dice.one(
        f"{body} BEGIN {body} EXCEPTION WHEN {_REPEATED} THEN NULL; END;",
        f"BEGIN {body} EXCEPTION WHEN duplicate_table OR duplicate_column OR duplicate_object THEN NULL; END;",
        f"BEGIN RAISE EXCEPTION 'no'; EXCEPTION WHEN division_by_zero THEN NULL; WHEN OTHERS THEN {body} END;",
        f"BEGIN CREATE SCHEMA s9; CREATE SCHEMA s9; EXCEPTION WHEN duplicate_schema THEN {body} END;",
    )


def _block(body):
    return f"DO $do$DECLARE item text; found_row record; BEGIN {body} END$do$"


def wrapped(state, statement):
    dice, sql = state.dice, statement.sql
    if not _FITS.match(sql):
        return statement
    body = _executed(state, sql) if dice.chance(0.4) else f"{sql};"
    for _ in range(dice.one(0, 1, 1, 1, 2)):
        inner, body = body, dice.weighted({_guarded: 2, _looped: 1, _handled: 2})(state, body)
        state.simpler[body] = [inner]
    if dice.chance(0.1):
        # What it rewrites or writes leaves no trace, so only the statements after it are compared.
        return Statement(_block(f"{body} RAISE EXCEPTION 'undo'; EXCEPTION WHEN raise_exception THEN NULL;"), "nothing")
    return statement._replace(sql=_block(body), inner=sql)


def probe(state):
    """Makes a rewrite hang on a guard, or on the tables that a loop finds."""
    dice = state.dice
    try:
        table = dice.pick(each for each in state.schema.tables if not each.is_partition)
    except NothingFits:
        return
    column = state.unused("c", {column.name for each in state.schema.tables for column in each.columns})
    change = f"ADD IF NOT EXISTS {column} float8 DEFAULT random()"
    if dice.chance(0.85) or table.schema == "pg_temp":
        body = f"IF {guard(state)} THEN ALTER TABLE {state.name(table)} {change}; END IF;"
    else:
        body = (
            "FOR found_row IN SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace"
            f" WHERE relname LIKE 't%' AND relkind IN ('r', 'p') AND NOT relispartition AND nspname = '{table.schema}'"
            f" LOOP EXECUTE format('ALTER TABLE %I.%I {change}', found_row.nspname, found_row.relname); END LOOP;"
        )
    yield Statement(_block(body), "rewrite", inner="ALTER")
