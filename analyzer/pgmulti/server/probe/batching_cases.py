"""The small writes from which `probe` learns a server's gates: kinds of table, query and statement, crossed.

Each case has one trait that a patch might gate on, so that a gate which explains it explains nothing else by chance.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pgmulti.engine.probe_results import Case
from pgmulti_rules.facts import Operation


class Target(NamedTuple):
    """A kind of table. `written` is the relation that the statement names, and `stores` are those that get the rows."""

    name: str
    sql: str
    since: int = 10
    written: str = "t"
    stores: tuple[str, ...] = ("t",)
    operations: tuple[Operation, ...] = ("copy", "insert", "merge", "rewrite")


class Statement(NamedTuple):
    """A way to write. `{t}` stands for the target, or `{query}` for the query."""

    operation: Operation
    name: str
    sql: str
    before: str = ""
    since: int = 10
    data: str = ""


_SERIES = "FROM generate_series(1, 4) g"
_ROWS = "1\n2\n3\n4\n"
_LOADS: tuple[Operation, ...] = ("copy", "insert", "merge")
_PLAIN = "CREATE TABLE t (a int, b float8);"
_PARTITIONED = """CREATE TABLE t (a int, b float8) PARTITION BY RANGE (a);
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (3);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (3) TO (9);"""
_LEAVES = ("t1", "t2")
_TRANSITION = "AFTER INSERT ON t REFERENCING NEW TABLE AS n FOR EACH STATEMENT"
_POLICY = f"{_PLAIN}\nALTER TABLE t ENABLE ROW LEVEL SECURITY;\nCREATE POLICY p ON t USING (a > 0);"
_INLINED = "CREATE FUNCTION one() RETURNS float8 VOLATILE LANGUAGE sql AS 'SELECT 1::float8';"
_FUNCTION = "CREATE FUNCTION one() RETURNS float8 {} LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';"


def _trigger(table: str, when: str) -> str:
    return f"""{table}
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER g {when} EXECUTE PROCEDURE f();"""


def _column(definition: str, before: str = "") -> str:
    return f"{before}\nCREATE TABLE t (a int, b {definition});".lstrip()


TARGETS = (
    Target("a plain table", _PLAIN),
    Target("a primary key", "CREATE TABLE t (a int PRIMARY KEY);"),
    Target("an expression index", f"{_PLAIN}\nCREATE INDEX ON t ((a + 1)) WHERE a > 1;"),
    Target("a CHECK constraint", "CREATE TABLE t (a int NOT NULL CHECK (a > 0));"),
    Target("a deferrable constraint", "CREATE TABLE t (a int UNIQUE DEFERRABLE INITIALLY DEFERRED);"),
    Target("an exclusion constraint", "CREATE TABLE t (a int, EXCLUDE (a WITH =));"),
    Target("a foreign key", _column("int REFERENCES r", "CREATE TABLE r (b int PRIMARY KEY);")),
    Target("a referenced table", "CREATE TABLE t (a int PRIMARY KEY);\nCREATE TABLE r (a int REFERENCES t);"),
    Target("a constant default", _column("int DEFAULT 1")),
    Target("a stable default", _column("timestamptz DEFAULT now()")),
    Target("a volatile default", _column("float8 DEFAULT random()")),
    Target("a volatile default that is inlined away", _column("float8 DEFAULT one()", _INLINED)),
    Target("a domain's volatile default", _column("d", "CREATE DOMAIN d AS float8 DEFAULT random();")),
    Target("a serial column", _column("serial")),
    Target("an identity column", _column("int GENERATED ALWAYS AS IDENTITY")),
    Target("a stored generated column", _column("int GENERATED ALWAYS AS (a * 2) STORED"), 12),
    Target("a virtual generated column", _column("int GENERATED ALWAYS AS (a * 2) VIRTUAL"), 18),
    Target("TOAST", _column("text DEFAULT repeat('x', 9000)") + "\nALTER TABLE t ALTER b SET STORAGE EXTERNAL;"),
    Target("a dropped column", f"{_PLAIN}\nALTER TABLE t DROP b;"),
    Target("40 columns", f"CREATE TABLE t (a int, {', '.join(f'c{n} int' for n in range(39))});"),
    Target(
        "heap under another name",
        "DROP ACCESS METHOD IF EXISTS m;\nCREATE ACCESS METHOD m TYPE TABLE HANDLER heap_tableam_handler;\n"
        "CREATE TABLE t (a int) USING m;",
        12,
    ),
    Target("a BEFORE ROW trigger", _trigger(_PLAIN, "BEFORE INSERT ON t FOR EACH ROW")),
    Target(
        "a disabled BEFORE ROW trigger",
        _trigger(_PLAIN, "BEFORE INSERT ON t FOR EACH ROW") + "\nALTER TABLE t DISABLE TRIGGER g;",
    ),
    Target("an AFTER ROW trigger", _trigger(_PLAIN, "AFTER INSERT ON t FOR EACH ROW")),
    Target("a row trigger on UPDATE", _trigger(_PLAIN, "BEFORE UPDATE ON t FOR EACH ROW")),
    Target("a statement trigger", _trigger(_PLAIN, "BEFORE INSERT ON t FOR EACH STATEMENT")),
    Target("a transition table", _trigger(_PLAIN, _TRANSITION)),
    Target("row security that exempts the role", _POLICY),
    # COPY FROM is refused under row security. A role that comes with the server leaves nothing behind.
    Target(
        "row security",
        f"{_POLICY}\nGRANT USAGE ON SCHEMA probe TO PUBLIC;\nGRANT ALL ON t TO PUBLIC;\nSET ROLE pg_monitor;",
        operations=("insert", "merge"),
    ),
    Target("an inheritance parent", f"{_PLAIN}\nCREATE TABLE child () INHERITS (t);", operations=_LOADS),
    Target("an inheritance child", "CREATE TABLE parent (a int);\nCREATE TABLE t () INHERITS (parent);"),
    Target("a partitioned table", _PARTITIONED, stores=_LEAVES),
    Target("a partition", _PARTITIONED.replace("(3)", "(5)"), written="t1", stores=("t1",), operations=_LOADS),
    Target(
        "a BEFORE ROW trigger on one partition",
        _trigger(_PARTITIONED, "BEFORE INSERT ON t2 FOR EACH ROW"),
        stores=_LEAVES,
    ),
    Target("a partitioned table's transition table", _trigger(_PARTITIONED, _TRANSITION), stores=_LEAVES),
    Target("a view", f"{_PLAIN}\nCREATE VIEW v AS SELECT a FROM t;", written="v", operations=("insert",)),
    Target(
        "a view WITH CHECK OPTION",
        f"{_PLAIN}\nCREATE VIEW v AS SELECT a FROM t WHERE a > 0 WITH CHECK OPTION;",
        written="v",
        operations=("insert",),
    ),
    Target(
        "an INSTEAD OF trigger",
        f"""{_PLAIN}
CREATE VIEW v AS SELECT a FROM t;
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO t VALUES (NEW.a); RETURN NEW; END';
CREATE TRIGGER g INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE PROCEDURE f();""",
        written="v",
        operations=("copy", "insert"),
    ),
)

_COPY = Statement("copy", "", "COPY {t} (a) FROM STDIN", data=_ROWS)
_INSERT = Statement("insert", "", f"INSERT INTO {{t}} (a) SELECT g {_SERIES}")
_MERGE = Statement(
    "merge",
    "",
    "MERGE INTO {t} USING generate_series(1, 4) g ON a = g WHEN NOT MATCHED THEN INSERT (a) VALUES (g)",
    since=15,
)
_FILLED = f"ALTER TABLE t ADD z int;\nINSERT INTO t (a) SELECT g {_SERIES};"
_REWRITE = Statement("rewrite", "", "ALTER TABLE t ALTER z TYPE bigint", _FILLED)
_VALUES = Statement("insert", "VALUES", "INSERT INTO {t} (a) VALUES (1), (2), (3), (4)")
_RETURNING = _INSERT._replace(name="RETURNING", sql=f"{_INSERT.sql} RETURNING a")
_ON_CONFLICT = _INSERT._replace(name="ON CONFLICT DO NOTHING", sql=f"{_INSERT.sql} ON CONFLICT DO NOTHING")
_EXPLAINED = _INSERT._replace(name="EXPLAIN ANALYZE", sql=f"EXPLAIN ANALYZE {_INSERT.sql}")
_KEYED = "CREATE TABLE t (a int PRIMARY KEY, b float8);"
_RANDOM = _column("float8 DEFAULT random()")
_TWO_COLUMNS = "1\t1\n2\t2\n3\t3\n4\t4\n"
_SUPPLIED = "a volatile default of a supplied column"

# Each is tried on every one of the TARGETS.
WRITES = (_COPY, _INSERT, _MERGE, _REWRITE)

# Each is tried once, on its table.
CLAUSES = (
    (_RANDOM, Statement("copy", _SUPPLIED, "COPY t FROM STDIN", data=_TWO_COLUMNS)),
    (
        "CREATE TABLE t (a int, b float8 DEFAULT random(), c int);",
        Statement("copy", f"{_SUPPLIED}, and another omitted", "COPY t (a, b) FROM STDIN", data=_TWO_COLUMNS),
    ),
    (_RANDOM, Statement("copy", "the DEFAULT option", "COPY t FROM STDIN (DEFAULT 'D')", since=16, data=_TWO_COLUMNS)),
    (_PLAIN, _COPY._replace(name="WHERE", sql=f"{_COPY.sql} WHERE a > 0", since=12)),
    (_PLAIN, _COPY._replace(name="a volatile WHERE", sql=f"{_COPY.sql} WHERE random() < 2", since=12)),
    (_PLAIN, _COPY._replace(name="ON_ERROR", sql=f"{_COPY.sql} (ON_ERROR ignore)", since=17)),
    (_PLAIN, _VALUES),
    (_PLAIN, _RETURNING),
    (_PLAIN, _EXPLAINED),
    (_KEYED, _ON_CONFLICT),
    (_KEYED, Statement("insert", "ON CONFLICT DO UPDATE", f"{_INSERT.sql} ON CONFLICT (a) DO UPDATE SET b = 1")),
    (_PLAIN, Statement("insert", "inside WITH", f"WITH w AS ({_INSERT.sql}) SELECT 1")),
    (_PLAIN, Statement("insert", "a prepared statement", "EXECUTE p", f"PREPARE p AS {_INSERT.sql};")),
    (_RANDOM, Statement("insert", _SUPPLIED, f"INSERT INTO t SELECT g, g {_SERIES}")),
    (_PLAIN, _MERGE._replace(name="RETURNING", sql=f"{_MERGE.sql} RETURNING a", since=17)),
    (_PLAIN, _MERGE._replace(name="EXPLAIN ANALYZE", sql=f"EXPLAIN ANALYZE {_MERGE.sql}")),
    (
        _PLAIN,
        _REWRITE._replace(
            name="a new column with a volatile default", sql="ALTER TABLE t ADD y float8 DEFAULT random()"
        ),
    ),
    (_PLAIN, _REWRITE._replace(name="a volatile USING", sql=f"{_REWRITE.sql} USING random()")),
    ("", Statement("create-table-as", "SELECT INTO", f"SELECT g INTO t {_SERIES}")),
    ("", Statement("create-table-as", "EXECUTE", "CREATE TABLE t AS EXECUTE p", f"PREPARE p AS SELECT g {_SERIES};")),
    ("", Statement("create-table-as", "EXPLAIN ANALYZE", f"EXPLAIN ANALYZE CREATE TABLE t AS SELECT g {_SERIES}")),
    (
        "",
        Statement(
            "create-matview", "EXPLAIN ANALYZE", f"EXPLAIN ANALYZE CREATE MATERIALIZED VIEW t AS SELECT g {_SERIES}"
        ),
    ),
)

# A name, what the query needs, and the query.
QUERIES = (
    ("a plain query", "", f"SELECT g {_SERIES}"),
    ("a query of a table", f"CREATE TABLE s AS SELECT g {_SERIES};", "SELECT g FROM s"),
    ("a stable output", _FUNCTION.format("STABLE"), f"SELECT g + one() AS g {_SERIES}"),
    ("a volatile output", "", f"SELECT g + random() AS g {_SERIES}"),
    ("a volatile output that is inlined away", _INLINED, f"SELECT g + one() AS g {_SERIES}"),
    ("nextval as an output", "CREATE SEQUENCE s;", f"SELECT nextval('s') AS g {_SERIES}"),
    ("a volatile filter", "", f"SELECT g {_SERIES} WHERE random() < 2"),
    ("a volatile output under LIMIT", "", f"SELECT g + random() AS g {_SERIES} LIMIT 4"),
)

# Each is tried with every one of the QUERIES.
FROM_QUERIES = (
    Statement("insert", "", "INSERT INTO t (b) {query}", _PLAIN),
    Statement("create-table-as", "", "CREATE TABLE t AS {query}"),
    Statement("create-matview", "", "CREATE MATERIALIZED VIEW t AS {query}"),
    Statement(
        "refresh-matview", "", "REFRESH MATERIALIZED VIEW t", "CREATE MATERIALIZED VIEW t AS {query} WITH NO DATA;"
    ),
)

_REMOTE = "CREATE TABLE remote (a int, b float8);"
_FOREIGN = "CREATE FOREIGN TABLE {} SERVER loopback OPTIONS (table_name 'remote'{});"
_BATCH_SIZE = ", batch_size '100'"
_BATCHING = f"{_REMOTE}\n{_FOREIGN.format('t (a int, b float8)', _BATCH_SIZE)}"

# A kind of foreign table, and the statements to try on it. Its rows arrive in the table `remote`.
FOREIGN = (
    (Target("a foreign table", f"{_REMOTE}\n{_FOREIGN.format('t (a int, b float8)', '')}", 11), (_COPY, _INSERT)),
    (
        Target("a foreign table with batch_size", _BATCHING, 14),
        (_COPY, _INSERT, _VALUES, _RETURNING, _ON_CONFLICT, _EXPLAINED),
    ),
    (
        Target(
            "a foreign table with batch_size and a volatile default",
            f"{_BATCHING}\nALTER FOREIGN TABLE t ALTER b SET DEFAULT random();",
            14,
        ),
        (_COPY, _INSERT),
    ),
    (
        Target(
            "a foreign partition with batch_size",
            f"{_REMOTE}\nCREATE TABLE t (a int, b float8) PARTITION BY RANGE (a);\n"
            + _FOREIGN.format("t1 PARTITION OF t FOR VALUES FROM (0) TO (9)", _BATCH_SIZE),
            14,
        ),
        (_COPY, _INSERT),
    ),
)


def _case(target: Target, statement: Statement, query: str = "") -> Case:
    setup, sql = (
        text.replace("{t}", target.written).replace("{query}", query)
        for text in (f"{target.sql}\n{statement.before}".strip(), statement.sql)
    )
    name = ", ".join(filter(None, (target.name, statement.name)))
    since = max(target.since, statement.since)
    return Case(statement.operation, name, setup, sql, statement.data, since, target.stores)


def _local_cases() -> Iterator[Case]:
    for target in TARGETS:
        yield from (_case(target, write) for write in WRITES if write.operation in target.operations)
    for table, statement in CLAUSES:
        yield _case(Target("", table), statement)
    for name, needed, query in QUERIES:
        yield from (_case(Target(name, needed), statement, query) for statement in FROM_QUERIES)


def _with_reloption(case: Case, option: str) -> Case:
    turned_on = "".join(f"\nALTER TABLE {table} SET ({option} = on);" for table in case.stores)
    # Only the owner can set it.
    setup, set_role, role = case.setup.partition("\nSET ROLE")
    return case._replace(name=f"{case.name}, {option} on", setup=setup + turned_on + set_role + role)


def cases_for(major: int, reloptions: Sequence[str] = ()) -> list[Case]:
    """The cases whose syntax this version has. A load is tried again with each of a patch's `reloptions` on."""
    cases = list(_local_cases())
    cases += [_with_reloption(case, option) for option in reloptions for case in cases if case.operation in _LOADS]
    cases += (_case(target, each)._replace(is_foreign=True) for target, statements in FOREIGN for each in statements)
    return [case for case in cases if case.since <= major]
