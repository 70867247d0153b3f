"""The built-in cases for a subscriber. Each has tables of its own, and `{t}` stands for the first."""

from typing import NamedTuple

_TABLE = "CREATE TABLE {t} (id int PRIMARY KEY, note text);"
_TWO_TABLES = _TABLE + "\nCREATE TABLE {t}_other (id int PRIMARY KEY, note text);"
_PARTITIONED = """CREATE TABLE {t} (id int PRIMARY KEY, note text) PARTITION BY RANGE (id);
CREATE TABLE {t}_all PARTITION OF {t} DEFAULT;"""
_FUNCTION = "\nCREATE FUNCTION {t}() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN %s; END$$;"
_ROW_TRIGGER = "\nCREATE TRIGGER t %s INSERT ON {t} FOR EACH ROW EXECUTE PROCEDURE {t}();"
_ALWAYS = "\nALTER TABLE {t} ENABLE ALWAYS TRIGGER t;"
_MARKED = "CREATE TABLE {t} (id int PRIMARY KEY, note text, mark %s);"
_MARKING = _MARKED % "int" + _FUNCTION % "NEW.mark := NEW.id; RETURN NEW" + _ROW_TRIGGER % "BEFORE"
_ALL_MARKED = "SELECT bool_and(mark IS NOT DISTINCT FROM id) FROM {t}"
# The rows that are there before the subscription, for the initial sync.
EARLY_ROWS = "INSERT INTO {t} SELECT generate_series(-20, -1);"


def _insert(first: int, last: int) -> str:
    return f"INSERT INTO {{t}} SELECT generate_series({first}, {last});"


class Case(NamedTuple):
    """One case, as a release handles it.

    Each of `changes` is a transaction on the publisher. Afterwards the rows are equal, unless the worker `must_stop`,
    and the query `holds` is true on the subscriber. `gate` is the rule that explains it if the case does not batch.
    """

    name: str
    subscriber: str = _TABLE
    changes: tuple[str, ...] = (_insert(1, 100),)
    publisher: str = _TABLE
    gate: str = ""
    holds: str = ""
    must_stop: bool = False
    syncs: bool = False
    since: int = 10

    @property
    def table(self) -> str:
        return self.name.replace("-", "_")

    def sql(self, template: str) -> str:
        return template.format(t=self.table)


CASES = (
    Case("plain", syncs=True),
    Case("run-of-1", changes=(_insert(1, 1),)),
    Case("run-of-2", changes=(_insert(1, 2),)),
    Case("run-after-a-short-run", changes=(_insert(1, 1), _insert(2, 101))),
    Case(
        "alternating-tables",
        _TWO_TABLES,
        ("\n".join(f"INSERT INTO {{t}} VALUES ({n}); INSERT INTO {{t}}_other VALUES ({n});" for n in range(1, 11)),),
        _TWO_TABLES,
    ),
    Case(
        "change-after-inserts",
        changes=(_insert(1, 100) + "\nUPDATE {t} SET note = 'new' WHERE id = 100;\nDELETE FROM {t} WHERE id = 99;",),
    ),
    Case("several-buffers", changes=("INSERT INTO {t} SELECT n, md5(n::text) FROM generate_series(1, 2500) n;",)),
    Case(
        "after-row-trigger",
        _TABLE
        + "\nCREATE TABLE {t}_log (id int);"
        + _FUNCTION % "INSERT INTO public.{t}_log VALUES (NEW.id); RETURN NULL"
        + _ROW_TRIGGER % "AFTER"
        + _ALWAYS,
        gate="row-trigger",
        holds="SELECT ARRAY(SELECT id FROM {t} ORDER BY id) = ARRAY(SELECT id FROM {t}_log ORDER BY id)",
        syncs=True,
    ),
    Case(
        "volatile-default",
        _MARKED % "float8 DEFAULT random()",
        gate="volatile-default",
        # Each worker's rows apart, since two workers may start from one seed.
        holds="SELECT count(DISTINCT mark + sign(id)) = count(*) FROM {t}",
        syncs=True,
    ),
    Case("serial-default", _MARKED % "serial", holds="SELECT count(DISTINCT mark) = count(*) FROM {t}", syncs=True),
    Case("before-row-trigger", _MARKING + _ALWAYS, gate="before-row-trigger", holds=_ALL_MARKED, syncs=True),
    # An ordinary trigger does not fire in a replication worker.
    Case(
        "before-row-trigger-not-fired",
        _MARKING,
        gate="before-row-trigger",
        holds="SELECT count(mark) = 0 FROM {t}",
        syncs=True,
    ),
    Case(
        "stored-generated-column",
        _MARKED % "int GENERATED ALWAYS AS (id) STORED",
        gate="stored-generated-column",
        holds=_ALL_MARKED,
        syncs=True,
        since=12,
    ),
    Case("partitioned-target", _PARTITIONED, gate="partitioned-target", syncs=True, since=13),
    Case(
        "check-reads-table",
        _TABLE
        + "\nCREATE FUNCTION {t}() RETURNS bigint LANGUAGE plpgsql VOLATILE"
        + "\n  AS $$BEGIN RETURN (SELECT count(*) FROM public.{t}); END$$;"
        + "\nALTER TABLE {t} ADD CONSTRAINT sees_earlier_rows CHECK ({t}() = id - 1);",
    ),
    # Last, because a stopped worker costs a new subscription.
    Case(
        "conflict",
        _TABLE + "\nINSERT INTO {t} VALUES (50, 'local');",
        holds="SELECT array_agg(note) = '{{local}}' FROM {t}",
        must_stop=True,
    ),
)
