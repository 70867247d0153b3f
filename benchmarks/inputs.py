"""Generated SQL, piece by piece."""

import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

DUMP_HEAD = """--
-- PostgreSQL database dump
--

-- Dumped from database version 18.0
-- Dumped by pg_dump version 18.0

SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);

CREATE TABLE public.sale (
    id integer NOT NULL,
    item text,
    price numeric(10,2),
    sold timestamp with time zone DEFAULT now(),
    paid boolean,
    note text
);

"""
DUMP_TAIL = """ALTER TABLE ONLY public.sale ADD CONSTRAINT sale_pkey PRIMARY KEY (id);

--
-- PostgreSQL database dump complete
--
"""
TWO_LINES = "CREATE TABLE t (id serial, key uuid DEFAULT gen_random_uuid());\nCOPY t (id) FROM stdin;\n"
_STAMP = "CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;\n"


def write(path: Path, pieces: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pieces)
    return path


def write_history(folder: Path, migrations: Iterable[str]) -> Path:
    for n, text in enumerate(migrations):
        write(folder / f"{n:05}_step.sql", [text])
    return folder


def _sales(count: int) -> Iterator[tuple[int, str, str, str, bool, str | None]]:
    chance = random.Random(1)
    for number in range(count):
        item = f"{chance.choice(('bolt', 'Schlüssel', 'nut'))} {chance.getrandbits(48):x}"
        sold = f"2024-01-{number % 28 + 1:02} 10:00:{number % 60:02}+00"
        note = chance.choice((None, "it's; late", "gift"))
        yield number, item, f"{chance.random() * 100:.2f}", sold, chance.random() < 0.5, note


def insert_dump(rows: int) -> Iterator[str]:
    yield DUMP_HEAD
    for number, item, price, sold, paid, note in _sales(rows):
        quoted = "NULL" if note is None else "'" + note.replace("'", "''") + "'"
        values = f"{number}, '{item}', {price}, '{sold}', {str(paid).lower()}, {quoted}"
        yield f"INSERT INTO public.sale VALUES ({values});\n"
    yield DUMP_TAIL


def copy_dump(rows: int, repeats: int = 1) -> Iterator[str]:
    yield f"{DUMP_HEAD}COPY public.sale (id, item, price, sold, paid, note) FROM stdin;\n"
    null = "\\N"
    lines = (
        f"{n}\t{item}\t{price}\t{sold}\t{'ft'[paid]}\t{note or null}\n"
        for n, item, price, sold, paid, note in _sales(rows)
    )
    yield from lines if repeats == 1 else ["".join(lines)] * repeats
    yield f"\\.\n\n{DUMP_TAIL}"


def migration(n: int) -> str:
    """A table with its index, a change to an earlier one, and a write; now and then a function or a trigger."""
    sql = f"""CREATE TABLE t{n} (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    amount numeric(12, 2),
    created timestamptz DEFAULT {"clock_timestamp()" if n % 7 == 0 else "now()"}
);
CREATE INDEX ON t{n} (name);
ALTER TABLE t{n // 2} ADD COLUMN c{n} int;
INSERT INTO t{n} (name) VALUES ('a'), ('b');
"""
    if n % 5 == 0:
        sql += f"""CREATE FUNCTION f{n}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER g BEFORE INSERT ON t{n} FOR EACH ROW EXECUTE FUNCTION f{n}();
"""
    return sql


def tables(count: int) -> Iterator[str]:
    """They share a trigger function, a domain and a table that they refer to."""
    yield f"{_STAMP}CREATE DOMAIN code AS text CHECK (VALUE <> '');\nCREATE TABLE owner (id int PRIMARY KEY);\n"
    for n in range(count):
        yield f"CREATE TABLE t{n} (id serial PRIMARY KEY, owner int, code code, at timestamptz DEFAULT now());\n"
        yield f"ALTER TABLE t{n} ADD CONSTRAINT t{n}_owner FOREIGN KEY (owner) REFERENCES owner (id);\n"
        if n % 3 == 0:
            yield f"CREATE TRIGGER g BEFORE INSERT ON t{n} FOR EACH ROW EXECUTE FUNCTION stamp();\n"
        yield f"COPY t{n} (owner) FROM '/data/{n}.csv';\n"


def partition(n: int) -> str:
    head = f"{_STAMP}CREATE TABLE event (day int, at timestamptz DEFAULT now()) PARTITION BY LIST (day);\n"
    return f"{'' if n else head}CREATE TABLE event_{n} PARTITION OF event FOR VALUES IN ({n});\n"


def partitions(count: int) -> Iterator[str]:
    for n in range(count):
        yield partition(n)
        if n % 3 == 0:
            yield f"CREATE TRIGGER g BEFORE INSERT ON event_{n} FOR EACH ROW EXECUTE FUNCTION stamp();\n"
        yield f"COPY event_{n} FROM '/data/{n}.csv';\n"
    yield "ALTER TABLE event ADD key uuid DEFAULT gen_random_uuid();\nCOPY event FROM '/data/all.csv';\n"


def loads_through_root(count: int) -> Iterator[str]:
    """As `pg_dump --load-via-partition-root` writes them."""
    yield from map(partition, range(count))
    yield from (f"COPY event (day) FROM stdin;\n{n}\n{n}\n\\.\n" for n in range(count))


def statements(count: int) -> Iterator[str]:
    yield "CREATE TABLE t (a int, b text, c float8 DEFAULT random());\n"
    kinds = (
        "INSERT INTO t (a, b) VALUES ({0}, lower('A{0}'));\n",
        "COPY t (a) FROM '/data/{0}.csv';\n",
        "UPDATE t SET b = 'x' WHERE a = {0};\n",
        "BEGIN; ALTER TABLE t ADD d{0} int; ROLLBACK;\n",
        "-- pgmulti: ignore[volatile-default]\nCOPY t (b) FROM '/data/{0}.csv';\n",
    )
    yield from (kinds[n % len(kinds)].format(n) for n in range(count))


def _nested_cases(depth: int) -> str:
    return "CASE WHEN random() > 0.5 THEN " * depth + "1" + " ELSE 2 END" * depth


def _with_default(expression: str) -> str:
    return f"CREATE TABLE d (a int DEFAULT {expression}, b int);\nCOPY d (b) FROM stdin;\n"


def _values(row: str) -> Iterator[str]:
    yield "INSERT INTO t VALUES\n"
    yield from (row.format(n) + (",\n" if n < 499_999 else ";\n") for n in range(500_000))


def _doubling(count: int) -> Iterator[str]:
    for n in range(count):
        body = f"f{n - 1}() + f{n - 1}()" if n else "random()::int"
        yield f"CREATE FUNCTION f{n}() RETURNS int LANGUAGE sql AS 'SELECT {body}';\n"
    yield _with_default(f"f{count - 1}()")


EXTREMES: dict[str, Callable[[], Iterable[str]]] = {
    "30,000 chained operators": lambda: [_with_default(" + ".join(["1"] * 30_000))],
    "20,000 UNION arms": lambda: ["INSERT INTO t ", " UNION ALL ".join(f"SELECT {n}" for n in range(20_000)), ";\n"],
    "400 nested CASEs": lambda: [_with_default(_nested_cases(400))],
    "500,000 rows of literals, not ASCII": lambda: _values("({0}, 'Žluťoučký kůň {0} 日本語')"),
    "500,000 rows with casts and calls": lambda: _values("({0}, lower('Žluťoučký kůň {0}'::text))"),
    "A self-recursive SQL function": lambda: [
        "CREATE FUNCTION f(n int) RETURNS int LANGUAGE sql AS 'SELECT f(n + 1)';\n",
        _with_default("f(1)"),
    ],
    "40 functions, each calling the last twice": lambda: _doubling(40),
}
