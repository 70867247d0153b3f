"""Reading snapshots. data/snapshot_format_1.json is never regenerated: files like it must load for ever."""

import gzip
import json
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

import pgmulti
from pgmulti.catalog import objects as o
from pgmulti.catalog.bound import references
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.project import open_project
from pgmulti.engine.run import Observer, Run
from pgmulti.source.errors import InputError
from pgmulti.source.reading.files import Source

FORMAT_1 = Path(__file__).parents[1] / "data" / "snapshot_format_1.json"
TEXT = FORMAT_1.read_text(encoding="utf-8")
VERDICTS = {
    'Café.Crème "brûlée"': "single",
    "public.by_cast": "single",
    "public.by_domain": "single",
    "public.by_operator": "single",
    "public.events": "mixed",
    "public.derived": "multi",
    "public.heir": "multi",
    "public.plain": "multi",
    "public.remote": "multi",
    "public.typed": "multi",
}


def loaded(snapshot):
    project = open_project(Configuration(profile="pg18"), schema=[snapshot])
    run = Run(project.options)
    run.run_all(project.scripts, Observer())
    return run


def verdicts(report: pgmulti.Report) -> dict[str, str]:
    return {table.target: table.verdict for table in report.tables}


def edited(old: str, new: str) -> Source:
    assert old in TEXT
    return Source("catalog.json", TEXT.replace(old, new, 1))


def test_format_1_loads() -> None:
    assert verdicts(pgmulti.tables(FORMAT_1)) == verdicts(pgmulti.tables(schema=[FORMAT_1, FORMAT_1])) == VERDICTS


def test_the_model_has_what_later_rules_read() -> None:
    catalog = loaded(FORMAT_1).catalog
    relations = {relation.name: relation for relation in catalog.all(o.Relation)}
    types = {each.name: each for each in catalog.all(o.Type)}
    functions = {each.name: each for each in catalog.all(o.Function)}
    plain = relations["plain"]
    assert (plain.rows, [column.average_width for column in plain.columns]) == (50, [4, 9, 8])
    assert (plain.options, [each.kind for each in plain.constraints]) == (
        (("fillfactor", "70"),),
        ["check", "primary key"],
    )
    assert relations['Crème "brûlée"'].constraints[0].references == plain.id
    assert relations["plain_id_seq"].owned_by == plain.columns[0].id
    assert relations["typed"].of_type == relations["pair"].id
    assert relations["by_cast"].row_security and catalog.all(o.Policy, relations["by_cast"].id)
    assert relations["labels"].id in relations["totals"].query_uses
    assert relations["derived"].access_method and relations["by_domain"].persistence == "unlogged"
    assert [each.kind for each in types["noise"].constraints] == ["not null", "check"]
    assert (types["noise"].base, types["noise"].length, types["noise"].alignment) == ("float8", 8, 8)
    assert functions["jitter"].id in functions["a_first"].uses
    assert functions["triggered_change_notification"].extension
    assert [each.function for each in catalog.all(o.EventTrigger)] == [functions["on_ddl"].id]
    assert [each.enabled for each in catalog.all(o.Trigger)] == ["origin", "never"]


def test_ddl_builds_on_a_snapshot() -> None:
    script = """
        DROP TYPE span CASCADE; DROP EXTENSION tcn; DROP TRIGGER stamp ON events_old;
        ALTER FUNCTION mix(int, int) STABLE; DROP CAST (int AS mood); ALTER SERVER far OPTIONS (DROP batch_size);"""
    report = pgmulti.tables(Source("next.sql", script), schema=FORMAT_1)
    assert [each.message for each in report.diagnostics if each.severity == "error"] == []
    changed = {"public.events": "multi", "public.by_operator": "multi", "public.remote": "single"}
    assert verdicts(report) == VERDICTS | changed


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True).encode(),
        lambda text: json.dumps(json.loads(text)).encode(),
    ],
    ids=["gzip", "bom", "utf-16-crlf", "reformatted", "one-line"],
)
def test_however_it_is_saved_or_named(save: Callable[[str], bytes], tmp_path: Path) -> None:
    path = tmp_path / "catalog"
    path.write_bytes(save(TEXT.replace("180006", "170002")))
    report = pgmulti.tables(path)
    assert (report.profile, verdicts(report)) == ("pg17", VERDICTS)


def test_from_a_pipe() -> None:
    command = [sys.executable, "-m", "pgmulti", "tables", "-", "--format", "json"]
    done = subprocess.run(command, input=TEXT.replace("180006", "170002").encode(), capture_output=True)
    report = json.loads(done.stdout)
    assert (report["profile"], len(report["tables"])) == ("pg17", len(VERDICTS))


def test_reasons_point_at_the_line_of_the_object() -> None:
    tables = {table.target: table for table in pgmulti.tables(FORMAT_1).tables}
    for target, name in (("public.events", "stamp"), ("public.by_operator", "n"), ("public.by_domain", "noise")):
        origin = tables[target].reasons[0].origin
        assert origin and origin.path == str(FORMAT_1)
        assert f'"name":"{name}"' in TEXT.splitlines()[origin.line - 1]


@pytest.mark.parametrize(
    ("old", "new", "unknown"),
    [
        ("CREATE TRIGGER stamp BEFORE", "CREATE TRIGGER stamp SOMETIME", {"public.events"}),
        ('"default":"(a * 2)"', '"default":"(a *"', {"public.derived"}),
        ('"type":"text"}', '"type":7}', set()),
        ("FUNCTION public.jitter(", "FUNCTION (", {'Café.Crème "brûlée"'}),
        ('"not_null":true,"default":"random()"', '"default":"random("', {"public.by_domain"}),
        (
            '"name":"noise","kind":"domain","category":"N","base":"double precision"',
            '"name":"noise","kind":"domain","category":"N","base":"public.noise"',
            {"public.by_domain"},
        ),
        ('"type":"character varying(20)"}', '"type":"text DEFAULT random()"}', set()),
        ('"average_width":4', '"average_width":1e999', {"public.plain", "public.heir"}),
        ("INSERT ON public.events_old", "INSERT ON public.plain", set(VERDICTS)),
        ('"function":"public.mix(integer,integer)"', '"function":"public.noop()"', set(VERDICTS)),
        ('"context":"assignment"', '"context":"sometimes"', set(VERDICTS)),
    ],
)
def test_what_fails_to_load_is_reported_and_unknown(old: str, new: str, unknown: set[str]) -> None:
    report = pgmulti.tables(edited(old, new))
    assert any("cannot be loaded" in each.message for each in report.diagnostics)
    assert verdicts(report) == VERDICTS | dict.fromkeys(unknown, "unknown")


def test_later_additions_to_the_format_are_ignored() -> None:
    source = edited('{"object":"schema",', '{"object":"novelty"},\n{"object":"schema","novel":1,')
    assert verdicts(pgmulti.tables(source)) == VERDICTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ('{"name": "left-pad"}', "not a snapshot"),
        ("[1, 2]", "not a snapshot"),
        ("[" * 100_000, "not a snapshot"),
        (TEXT.replace('"format_version":1', '"format_version":2'), "format 2.*upgrade pgmulti"),
        (TEXT.replace('"objects"', '"things"'), 'no "objects"'),
        (TEXT.replace('"objects":[\n', '"objects":[\n<<<<<<< HEAD\n'), ":4: the snapshot is damaged"),
        (TEXT.replace('"relation":"events_old",', ""), 'this column has no "relation"'),
        (TEXT.replace('[["public","events"]]', '[["public","gone"]]'), "no relation public.gone"),
        ("Timing is on.\n" + TEXT, ":1: the snapshot is damaged"),
        (TEXT.replace('"name":"by_cast"', '"name":"plain"'), r":\d+: .* public.plain is already at line \d+"),
        (TEXT.replace('},\n{"object":"trigger"', ',"object":"trigger"'), r':\d+: .* "object" is given twice'),
        (TEXT.replace('"partition_bound"', '"bound"'), '"parents" and its "partition_bound" do not agree'),
        (TEXT.replace('"server":"far"', '"server":"near"'), "no server near"),
        (TEXT.replace('"rows":50', '"rows":NaN'), 'its "rows" is not a number from'),
        (TEXT.replace('"rows":50', '"rows":' + "9" * 5000), r":\d+: .* a number is too long"),
        (TEXT.replace('"rows":50', '"rows":' + "[" * 100_000), r":\d+: .* nested too deeply"),
        (TEXT.replace('"public.jitter()"', '"1\\u0000 + random()"'), r":\d+: .* NUL"),
        (TEXT.replace("é", "\udce9"), ":10: .* not valid UTF-8"),
    ],
    ids=range(19),
)
def test_a_bad_file_is_refused_with_the_cause(text: str, cause: str) -> None:
    with pytest.raises(InputError, match=cause):
        pgmulti.tables(schema=Source("catalog.json", text))


def test_a_truncated_file_is_refused(tmp_path: Path) -> None:
    for length in (*range(2, 120), *range(120, len(TEXT) - 1, 97), len(TEXT) - 2):
        with pytest.raises(InputError, match="truncated"):
            pgmulti.tables(schema=Source("catalog", TEXT[:length]))
    (tmp_path / "catalog.json.gz").write_bytes(gzip.compress(TEXT.encode())[:-100])
    with pytest.raises(InputError, match="truncated"):
        pgmulti.tables(schema=tmp_path / "catalog.json.gz")


def test_null_and_false_are_as_good_as_absent() -> None:
    source = edited('"name":"a","type":"integer"', '"name":"a","type":"integer","default":null,"identity":null')
    source = source._replace(text=source.text.replace('"kind":"table"', '"kind":"table","unlogged":false'))
    assert pgmulti.tables(source).tables == pgmulti.tables(Source("catalog.json", TEXT)).tables


def test_what_recurs_is_bound_to_its_own_table() -> None:
    """Defaults and constraints are bound once and copied."""
    own = [line for line in TEXT.splitlines() if re.search(r'"(name|relation)":"plain(_id_seq)?"', line)]
    extra = '{"object":"column","schema":"public","relation":"plain","name":"r","type":"real","default":"random()"},'
    copies = [
        line.replace("plain", name) for name in ("one", "two") for line in (*own, extra) if "published" not in line
    ]
    source = edited('{"object":"event_trigger"', "\n".join([*copies, '{"object":"event_trigger"']))
    for table in (each for each in pgmulti.tables(source).tables if each.target in ("public.one", "public.two")):
        line = source.text.splitlines()[table.reasons[0].origin.line - 1]
        assert json.loads(line.rstrip(","))["relation"] == table.target.removeprefix("public.")

    cluster = loaded(source)
    relations = {relation.name: relation for relation in cluster.catalog.all(o.Relation)}
    for name in ("one", "two"):
        key, label, *_ = relations[name].columns
        assert relations[f"{name}_id_seq"].id in key.default.uses == references(key.default.expression)
        check, primary_key = relations[name].constraints
        assert label.id in check.uses == references(check.check.expression)
        assert primary_key.uses == {key.id}
