"""A workload's text, Markdown and JSON. tests/integration/test_workload_page.py has the page."""

import json
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from pgmulti.engine.lints.lost_batching import is_bulk_loaded
from pgmulti.engine.project.configuration_file import read_fields
from pgmulti.engine.results import Reason
from pgmulti.engine.workload.results import InsertedTable, LeftOut, Load, Workload
from pgmulti.report.markdown import prose
from pgmulti.report.terminal import Paint
from pgmulti.report.workload import json_format, markdown, text

MB = 1024 * 1024
REASON = Reason(
    rule="volatile-default",
    message="a volatile default",
    advice="list it",
    sql="COPY t (a);",
    basis="observed",
    origin=None,
)
BLOCKED = Load(
    query="COPY parcel (grams) FROM STDIN",
    operation="copy",
    target="public.parcel",
    verdict="single",
    reasons=(REASON,),
    calls=2,
    rows=50_000,
    wal_bytes=20 * MB,
    saving_bytes=4 * MB,
    saving_share=0.2,
    remedy="unblock",
    heap_bytes=10 * MB,
    index_bytes=8 * MB,
)
BATCHED = replace(
    BLOCKED,
    target="public.scan",
    verdict="multi",
    reasons=(),
    wal_bytes=10 * MB,
    saving_bytes=0,
    saving_share=0.0,
    remedy="",
    index_bytes=0,
)
SHOP = Workload(
    profile="pg18",
    database="shop",
    server_version=180001,
    has_statements=True,
    loads=(BLOCKED, BATCHED),
    bulk_loaded=("public.parcel", "public.scan"),
)
ODD_NAMES = [
    "public.a*",
    "public.a?",
    "public.[ab]",
    'public.q"\\',
    "public.é📦",
    "public.x\n\x7f\x1b[2J",
    "public.```",
]


def as_text(workload, show_all=False):
    return list(text.render(workload, Paint(False), show_all))


def named(name):
    """A workload with the name wherever users' text can be."""
    reason = replace(REASON, message=name, advice=name, sql=name)
    load = replace(BLOCKED, target=name, query=name, reasons=(reason,), notes=(name,), advice=name)
    table = InsertedTable(target=name, rows=1, verdict="single", reasons=(reason,))
    left_out = LeftOut(kind="dropped", reason="named a dropped table", statements=1, calls=1, tables=(name,))
    return replace(
        SHOP, database=name, loads=(load,), tables=(table,), left_out=(left_out,), notes=(name,), bulk_loaded=(name,)
    )


def test_bars_share_a_scale_and_add_up_to_what_the_server_counted():
    overestimated = replace(BLOCKED, wal_bytes=11 * MB)
    tiny = replace(BLOCKED, wal_bytes=9, saving_bytes=1)
    bars = list(text.bars([BLOCKED, BATCHED, overestimated, tiny]))
    assert bars == ["####======--------..", "==========", "####===----", "#"]


def test_text_is_ascii_and_gives_the_saving_and_the_advice():
    lines = as_text(SHOP)
    assert all(map(str.isascii, lines))
    assert lines[1] == "Batching would save 4.0 MB (13%)."
    assert "1. COPY public.parcel: row by row; batching would save 4.0 MB of 20.0 MB (20%)" in lines
    assert "        COPY t (a);" in lines


def test_what_a_profile_saves_is_told_apart_from_what_the_fixes_save():
    by_profile = replace(BATCHED, remedy="profile", saving_bytes=3 * MB)
    headline = as_text(replace(SHOP, profile="buffered-v1", loads=(BLOCKED, by_profile)))[1]
    assert headline.startswith("Batching would save 7.0 MB (23%). buffered-v1 alone saves 3.0 MB (10% of all WAL)")


def test_long_lists_are_cut_with_a_count():
    workload = replace(SHOP, loads=tuple(replace(BLOCKED, target=f"public.t{number}") for number in range(25)))
    for render in (as_text, markdown.render):
        cut, whole = ("\n".join(render(workload, show_all)) for show_all in (False, True))
        assert "and 15 more loads" in cut and "public.t9" in cut and "public.t10" not in cut
        assert "public.t24" in whole and "more loads" not in whole


def test_figures_that_are_not_known_are_not_shown_as_zero():
    load = replace(BLOCKED, rows=None, wal_bytes=None, saving_bytes=None, saving_share=None)
    lines = as_text(replace(SHOP, loads=(load,)))
    assert "leaves out 1 load" in lines[1]
    assert lines[4].split()[:6] == ["1.", "?", "?", "?", "?", "2"]


@pytest.mark.parametrize("name", ODD_NAMES, ids=ascii)
def test_the_last_line_configures_just_that_table(name):
    workload = named(name)
    lines = as_text(workload)
    assert all(map(str.isprintable, lines)) and lines[-1].isascii()
    fence, line, closing = list(markdown.render(workload, False))[-3:]
    assert fence == f"{closing}toml" and closing not in line
    assert line == lines[-1] == json.loads(json_format.render(workload))["configuration"]
    patterns = read_fields("pgmulti.toml", line, True)["bulk_loaded"]
    assert [each for each in [*ODD_NAMES, "public.a", "public.ab"] if is_bulk_loaded(each, patterns)] == [name]


def test_names_in_markdown_sentences_are_no_markup():
    sentence = 'column "a" (12%) of <b>x</b>, @ann #1 www.example.com *y* `z'
    assert prose(sentence) == 'column "a" (12%) of `<b>x</b>`, `@ann` `#1` `www.example.com` `*y*` `` `z ``'


@pytest.mark.parametrize("name", ["<img src=x> | [a](b)", "``` *a* `", "a\n# b", "``,` <i>", "a\\|_b_"], ids=ascii)
def test_a_name_adds_no_element_to_the_markdown(name):
    def elements(name):
        rendered = MarkdownIt().enable("table").render("\n".join(markdown.render(named(name), True)))
        return [tag for tag in re.findall(r"<(\w+)", rendered) if tag != "code"]

    assert elements(name) == elements("plain")


def test_json_has_every_load():
    first, second = json.loads(json_format.render(SHOP))["loads"]
    assert (first["target"], first["calls"], first["rows"]) == ("public.parcel", 2, 50_000)
    assert (first["wal_bytes"], first["saving_bytes"], first["saving_share"]) == (20 * MB, 4 * MB, 0.2)
    assert (first["reasons"][0]["sql"], second["verdict"]) == ("COPY t (a);", "multi")
