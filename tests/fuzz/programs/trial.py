"""Runs a program on a server and through pgmulti. A mark is a table that gets a volatile default."""

import itertools
import re
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psycopg
from psycopg import sql

import pgmulti
from fuzz.programs.commands import DECLARATIONS

MOST_MARKS = 24
SCHEMA = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8") + "".join(
    f"CREATE TABLE mark{n} (a float8);\n" for n in range(MOST_MARKS)
)
_PROBE = re.compile(r"MARK;|SHOW\((.*?)\);")
_MARKED = "SELECT attrelid::regclass::text FROM pg_attribute WHERE attname = 'a' AND atthasdef"


class Result(NamedTuple):
    """`marks` has the server's verdict and pgmulti's for each."""

    script: str
    marks: dict
    errors: list

    @property
    def wrong(self):
        return [name for name, (theirs, ours) in self.marks.items() if ours not in (theirs, "unknown")] + self.errors


def _block(body, probe):
    numbers = itertools.count()
    text = _PROBE.sub(lambda found: probe(n, found[1]) if (n := next(numbers)) < MOST_MARKS else "NULL;", body)
    return f"DO $do$<<top>> {DECLARATIONS} BEGIN SELECT NULL::text AS v INTO r; {text} END$do$;"


class Trials:
    def __init__(self, connection, major):
        self._connection, self._major, self._shown = connection, major, {}
        connection.add_notice_handler(
            lambda notice: self._shown.setdefault(notice.message_primary, notice.message_hint)
        )

    def _marked(self, script):
        with self._connection.transaction(force_rollback=True):
            self._connection.execute(script)
            return {name for [name] in self._connection.execute(_MARKED)}

    def _compared(self, n, value):
        """The mark is set where the value is as the server first showed it."""
        mark = f"ALTER TABLE mark{n} ALTER a SET DEFAULT random();"
        if not value:
            return mark
        shown = self._shown.get(str(n)) or "-"
        test = "IS NULL" if shown == "-" else f"= {sql.Literal(shown[1:]).as_string(self._connection)}"
        return f"IF ({value})::text {test} THEN {mark} END IF;"

    def run(self, body):
        """None if the server rejects the program."""
        self._shown.clear()
        notice = "RAISE NOTICE '{}' USING HINT = coalesce('=' || ({})::text, '-');"
        try:
            self._marked(_block(body, lambda n, value: notice.format(n, value) if value else "NULL;"))
            script = _block(body, self._compared)
            marked = self._marked(script)
        except psycopg.Error:
            if self._connection.broken:
                raise
            return None
        schema, program = pgmulti.Source("schema.sql", SCHEMA), pgmulti.Source("program.sql", script)
        report = pgmulti.tables(program, schema=schema, profile=f"pg{self._major}")
        ours = {table.target.removeprefix("public."): table.verdict for table in report.tables}
        names = re.findall(r"TABLE (mark\d+)", script)
        errors = [each.message for each in report.diagnostics if each.severity == "error"]
        return Result(script, {name: ("single" if name in marked else "multi", ours[name]) for name in names}, errors)


@contextmanager
def trials_on(server):
    options = "-c statement_timeout=10s" + " -c jit=off" * (server.major >= 11)
    settings = {"autocommit": True, "prepare_threshold": None, "options": options}
    with server.scratch() as database, psycopg.connect(server.dsn(database), **settings) as connection:
        connection.execute(SCHEMA)
        yield Trials(connection, server.major)
