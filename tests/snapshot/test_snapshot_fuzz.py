"""A damaged snapshot gives a result, or an InputError with the cause and the place. Every run tries the same damage."""

import copy
import gzip
import json
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pgmulti
from pgmulti.replay.snapshot.format import NAMED_BY, SHAPES
from support.seeded import seeded

pytestmark = pytest.mark.slow

TEXT = (Path(__file__).parents[1] / "data" / "snapshot_format_1.json").read_text(encoding="utf-8")
DOCUMENT = json.loads(TEXT)
Entries = list[dict[str, Any]]
SCRIPT = pgmulti.Source(
    "load.sql",
    "".join(
        f"INSERT INTO {name} DEFAULT VALUES; ALTER TABLE {name} ADD z noise; COPY {name} (z) FROM 'f';\n"
        for name in ("plain", "by_cast", "by_domain", "events", "events_old", "typed", "remote", "derived")
    )
    + "INSERT INTO labels VALUES (1); REFRESH MATERIALIZED VIEW totals; SELECT call_out(); CREATE TABLE n (LIKE heir);"
    + "ALTER TABLE heir ALTER extra TYPE mood; DROP TYPE span CASCADE; DROP SCHEMA public CASCADE;",
)
WRONG = (None, True, False, 0, -1, 1.5, 10**30, -(10**400), 1e308, float("inf"), float("nan"), "", "x", [], {})
NESTED = ([[]], [[1, 2]], [None], [{"object": "schema"}], {"name": "x"}, ["a", "b", "c"], [["a", "b", "c"]])
BROKEN_SQL = (
    *(
        "{} (",
        "({}",
        "{} '",
        "{} /*",
        "{} $$",
        "{}; DROP TABLE public.plain",
        "{}\0 ignored",
        "\ud800{}",
        "",
        ";",
        "--",
    ),
    "(" * 3000 + "{}" + ")" * 3000 + " (",
)
ODD_SQL = (
    *("NULL", "DEFAULT", "*", "$1", "${x}", '"${x}"', ":x", '""', "a.b.c.d.e", "(SELECT 1)", "1e999999", "9" * 5000),
    *("{} -- x", "{}[]", "{} DEFAULT random()", "{}, ADD z int", "{}, DROP id", "{}(99999999999)", "{}(-1)", "{}(x)"),
    *(
        "count(*) OVER ()",
        "''::regclass",
        "nextval('')",
        "repeat('x', 2000000000)",
        "2 ^ 1e9",
        "1 / 0",
        "plain",
        "z int",
    ),
    *(
        "public.plain%TYPE",
        "SETOF int",
        "SELECT",
        "TABLE public.labels",
        "VALUES (1)",
        "x()",
        "char(0)",
        "numeric(0,-9)",
    ),
    "1" + " + 1" * 3000,
    "abs(" * 400 + "1" + ")" * 400,
)
SQL_FIELDS = "type base default definition query using check function source target left right of_type arguments result"


def places(entries: Entries, names: str = "") -> list[tuple[dict[str, Any], str]]:
    found = [(each, name) for each in entries if isinstance(each, dict) for name in each]
    return [(each, name) for each, name in found if not names or name in names.split()]


def pick(rng: random.Random, entries: Entries, names: str = "") -> tuple[dict[str, Any], str]:
    """Each field of each kind is as likely as another, however few entries have it."""
    found = places(entries, names)
    wanted = rng.choice(sorted({(str(each.get("object")), name) for each, name in found}))
    return rng.choice([(each, name) for each, name in found if (str(each.get("object")), name) == wanted])


def wrong_type(rng: random.Random, entries: Entries) -> None:
    entry, name = pick(rng, entries)
    others = (each for each in WRONG + NESTED if type(each) is not type(entry[name]) and each not in (None, False))
    entry[name] = rng.choice([each for each in others if name != "batch_size" or type(each) is not int])


def broken_sql(rng: random.Random, entries: Entries) -> None:
    entry, name = pick(rng, entries, SQL_FIELDS)
    entry[name] = rng.choice(BROKEN_SQL).replace("{}", str(entry[name]))


def dangling(rng: random.Random, entries: Entries) -> None:
    entry, name = pick(rng, entries, "relation domain type base parents owned_by of_type server function default_calls")
    entry[name] = json.loads(re.sub(r'"[^",]+"', '"gone"', json.dumps(entry[name]).replace('\\"', "")))


def repeated(rng: random.Random, entries: Entries) -> None:
    entries.insert(rng.randrange(len(entries)), copy.deepcopy(pick(rng, entries)[0]))


def lost_field(rng: random.Random, entries: Entries) -> None:
    entry, name = pick(rng, entries)
    del entry[name]


def any_value(rng: random.Random, entries: Entries) -> None:
    entry, name = pick(rng, entries)
    entry[rng.choice([name, rng.choice([name, *SHAPES.get(str(entry.get("object")), ())])])] = rng.choice(
        WRONG + NESTED
    )


def odd_number(rng: random.Random, entries: Entries) -> None:
    entry, name = pick(rng, entries, "rows average_width length alignment batch_size")
    entry[name] = rng.choice([each for each in WRONG if type(each) in (int, float)])


def odd_sql(rng: random.Random, entries: Entries) -> None:
    entry, name = pick(rng, entries, SQL_FIELDS)
    entry[name] = rng.choice(ODD_SQL).replace("{}", str(entry[name]))


def borrowed(rng: random.Random, entries: Entries) -> None:
    """Another entry's field: a kind that does not fit, a second owner, a definition of something else."""
    entry, name = pick(rng, entries)
    alike = [each for each in entries if isinstance(each, dict) and each.get("object") == entry.get("object")]
    rng.choice(rng.choice([alike, [each for each, _ in places(entries, name)]]))[name] = copy.deepcopy(entry[name])


def circular(rng: random.Random, entries: Entries) -> None:
    """One or two objects that are made of each other."""
    named = [each for each, _ in places(entries, rng.choice(["kind", "category", "query"]))]
    ring = rng.sample(named, min(len(named), rng.randint(1, 2)))
    for entry, other in zip(ring, ring[::-1], strict=True):
        name = [other.get("schema"), other.get("name")]
        text = f"{name[0]}.{name[1]}" + rng.choice(["", "", "[]"])
        ties = {"of_type": text, "parents": [name], "owned_by": [*name, "id"]}
        entry.update([rng.choice(list(ties.items())), ("base", text), ("query", f"TABLE {text}")])
        for column in (each for each, _ in places(entries, "type") if each.get("relation") == entry.get("name")):
            column["type"] = rng.choice([text, column["type"]])


def rearranged(rng: random.Random, entries: Entries) -> None:
    entry = entries.pop(rng.randrange(len(entries)))
    entries[rng.randrange(len(entries)) : 0] = rng.choice([[], [entry], [entry], [rng.choice(WRONG + NESTED)]])


Damage = Callable[[random.Random, Entries], None]
# These leave no valid snapshot of another database, so no other verdict would be right.
EVIDENT: list[Damage] = [wrong_type, broken_sql, dangling, repeated]
ANY = [*EVIDENT, lost_field, any_value, odd_number, odd_sql, odd_sql, borrowed, circular, rearranged]
randoms = st.integers(0, 2**32).map(random.Random)


def written(entries: Entries, **header: Any) -> str:
    head = json.dumps({name: value for name, value in (DOCUMENT | header).items() if name != "objects"})
    lines = ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries)
    return f'{head[:-1]},\n"objects":[\n{lines}\n]}}'


def verdicts(tables: tuple[pgmulti.Table, ...]) -> Iterator[tuple[str, str]]:
    for table in tables:
        yield table.target, table.verdict
        yield from verdicts(table.partitions)


def read(source: pgmulti.Source | Path) -> pgmulti.Report | None:
    try:
        pgmulti.check(SCRIPT, schema=source)
        return pgmulti.tables(source)
    except pgmulti.InputError as error:
        message = str(error)
    is_about_the_whole = re.search(
        'not a snapshot|newer than|empty|truncated|compress|it has no "(format|server|data|obj)', message
    )
    assert re.match(r".*catalog\.json:\d+: \w", message) or (is_about_the_whole and "catalog.json: " in message)
    assert not re.search(r"\wError\b", message), "a Python exception is no cause"
    return None


def damaged(damages: list[Damage], rng: random.Random) -> tuple[Entries, pgmulti.Report | None]:
    entries = json.loads(TEXT)["objects"]
    for damage in damages:
        damage(rng, entries)
    return entries, read(pgmulti.Source("catalog.json", written(entries)))


@pytest.fixture(scope="module")
def truth() -> dict[str, str]:
    return dict(verdicts(pgmulti.tables(pgmulti.Source("catalog.json", TEXT)).tables))


@seeded(60)
@given(st.sampled_from(EVIDENT), randoms)
def test_evident_damage_gives_no_other_verdict(truth: dict[str, str], damage: Damage, rng: random.Random) -> None:
    if report := damaged([damage], rng)[1]:
        found = dict(verdicts(report.tables))
        assert [name for name in truth if found.get(name) not in (truth[name], "unknown")] == []


@seeded(80)
@given(st.lists(st.sampled_from(ANY), min_size=1, max_size=3), randoms)
def test_no_damage_loses_an_object_silently(damages: list[Damage], rng: random.Random) -> None:
    entries, report = damaged(damages, rng)
    if report is None:
        return
    found = dict(verdicts(report.tables))
    for entry in (each for each in entries if each["object"] in NAMED_BY):
        table = f"{entry.get('schema')}.{entry.get('relation')}"
        if entry["object"] == "relation" and entry.get("kind") in ("table", "foreign"):
            assert f"{entry['schema']}.{entry['name']}" in found
        elif entry["object"] == "trigger" and " stamp BEFORE INSERT" in str(entry.get("definition")):
            assert found.get(table) != "multi"
        elif entry["object"] == "column" and entry.get("default") == "public.jitter()" and found.get(table) == "multi":
            assert entry.get("generated") or entry.get("identity")


@seeded(40)
@given(st.sampled_from(["utf-8", "utf-16", "latin-1", "gzip", "header", "nesting"]), st.binary(max_size=4), randoms)
def test_damaged_bytes(tmp_path_factory: pytest.TempPathFactory, how: str, noise: bytes, rng: random.Random) -> None:
    if how == "header":
        data = written(DOCUMENT["objects"], **{rng.choice([*DOCUMENT][:4]): rng.choice(WRONG + NESTED)}).encode()
    elif how == "nesting":
        depth, (opening, closing) = rng.choice([500, 990, 100_000]), rng.choice(["[]", ('{"a":', "}")])
        value = rng.choice([opening * depth + "1" + closing * depth, "9" * depth])
        data = TEXT.replace(rng.choice(["180006", "50", '"text"', '["sad","fine"]']), value, 1).encode()
    else:
        data = gzip.compress(TEXT.encode(), mtime=0) if how == "gzip" else TEXT.encode(how)
        start = rng.randrange(len(data))
        data = data[:start] + noise + data[start + rng.choice([0, 1, 3, 200, len(data)]) :]
    path = tmp_path_factory.getbasetemp() / "catalog.json"
    path.write_bytes(data)
    read(path)
