"""Properties of the verdicts, over the corpus and over random histories. Every run tries the same examples.

PGMULTI_TEST_SCALE=100 tries a hundred times as many.
"""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pgmulti
from support import hiding
from support.cases import JUDGED, all_cases
from support.histories import Script, histories
from support.rewriting import respelled, statements
from support.seeded import seeded

pytestmark = pytest.mark.slow

# SQL that is not shown at all is taken to leave the built-in functions alone: see docs/internals/model.md.
CHANGES_A_BUILT_IN = {"planner-relabelled-built-in"}
SPELLINGS = (str, str.upper, str.lower, str.title, str.swapcase)
GAPS = (
    *("", " ", "   ", "\t", "\n", "\n\n  ", "\f", "/**/", "/* a /* nested */ one */", "/*\n*/", "--\n"),
    "-- it's; \"\n",
    "/* it's; \" ( */",
    "/* CREATE TRIGGER, DROP TABLE t; EXECUTE it; END; */",
    " -- alter table t, then copy t from stdin; begin atomic\n",
    "/* :x ${y} %s ? \\q */",
    "/* é ☃ */",
)

corpus = st.sampled_from([Script(case.text, profile, case.name) for case in all_cases() for profile in case.verdicts])
zoned = st.sampled_from([Script(case.text, [*case.verdicts][-1]) for case in all_cases() if "timestamp" in case.text])
randoms = st.integers(0, 2**32).map(random.Random)


def check(script: Script, **options) -> pgmulti.Report:
    return pgmulti.check(pgmulti.Source("script.sql", script.text), profile=script.profile, **options)


def judged(script: Script, **options) -> list[pgmulti.Write]:
    line = script.text.split("\n").index(JUDGED) + 1
    return [write for write in check(script, **options).writes if write.line > line]


def assert_no_other_verdict(full: list[pgmulti.Write], hidden: list[pgmulti.Write]) -> None:
    """A write may become unknown, or not be found. A rewrite that does not happen must not become certain."""
    verdicts, targets = {write.verdict for write in full}, {write.target for write in full}
    same = [each for each in hidden if each.target in targets or "${" in each.target or each.operation == "rewrite"]
    assert "unknown" in verdicts or {write.verdict for write in same} <= {*verdicts, "unknown"}


def hide(script: Script, rng: random.Random) -> Script:
    known = (hiding.in_missing_include, hiding.in_computed_sql) if script.name in CHANGES_A_BUILT_IN else ()
    pairs = [(way, span) for way in hiding.HIDINGS if way not in known for span in statements(script.text)]
    rng.shuffle(pairs)
    variants = next(filter(None, (list(way(script.text, span)) for way, span in pairs)), [script.text])
    return script._replace(text=rng.choice(variants))


@seeded(500)
@given(corpus, randoms)
def test_hiding_never_turns_one_verdict_into_another(script: Script, rng: random.Random) -> None:
    """support/hiding.py says what counts. To drop a statement without a trace is not hiding but another history."""
    assert_no_other_verdict(judged(script), judged(hide(script, rng)))


@seeded(40)
@given(histories(), randoms)
def test_hiding_in_a_random_history(script: Script, rng: random.Random) -> None:
    full = judged(script)
    for _ in range(4):
        assert_no_other_verdict(full, judged(hide(script, rng)))


@seeded(50)
@given(histories(), randoms)
def test_what_may_have_run_may_also_not_have(script: Script, rng: random.Random) -> None:
    """The other half of an unknown condition: the verdict must hold too for the history that skips the statement."""
    span = rng.choice([each for each in statements(script.text)[4:] if each.end < script.text.index(JUDGED)])
    variants = [*hiding.under_psql_condition(script.text, span), *hiding.under_block_condition(script.text, span)]
    skipped = script._replace(text=script.text[: span.start] + script.text[span.end :])
    # pgmulti takes an unseen table to exist, but the server would reject a later statement that names it.
    created = re.match(r"CREATE TABLE (\w+)", script.text[span.start :])
    is_needed = created and re.search(rf"\b{created[1]}\b", script.text[span.end :])
    if variants and not is_needed and not any(each.severity == "error" for each in check(skipped).diagnostics):
        assert_no_other_verdict(judged(skipped), judged(script._replace(text=rng.choice(variants))))


@seeded(80)
@given(zoned, st.sampled_from(["UTC", "Etc/GMT+0", "Europe/London", "America/Lima"]))
def test_a_time_zone_that_is_not_given(script: Script, zone: str) -> None:
    full, hidden = judged(script, settings={"timezone": zone}), judged(script)
    assert_no_other_verdict(full, hidden)
    assert len(hidden) >= len(full)


def findings(report: pgmulti.Report) -> object:
    """All but the places. A message may quote a token, and a diagnostic may be at either of two on a line."""

    def plain(message: str) -> str:
        return re.sub(r"script\.sql:\d+|\bline \d+", "", message).lower()

    def outcome(write: pgmulti.Write | pgmulti.Table) -> object:
        reasons = {(each.rule, plain(each.message), each.necessity) for each in write.reasons}
        return (
            write.target,
            write.verdict,
            reasons,
            [each.rule for each in write.hazards],
            [*map(outcome, write.partitions)],
        )

    diagnostics = {(each.rule, each.severity, plain(each.title)) for each in report.diagnostics}
    return [*map(outcome, report.writes)], diagnostics


@seeded(300)
@given(
    corpus,
    st.booleans(),
    st.lists(st.sampled_from(SPELLINGS), min_size=1, max_size=3),
    st.lists(st.sampled_from(GAPS), min_size=1, max_size=4),
    st.sampled_from(["\n", "\r\n"]),
    randoms,
)
def test_case_whitespace_and_comments_change_nothing(script, is_hidden, spellings, gaps, newline, rng) -> None:
    script = hide(script, rng) if is_hidden else script
    text = respelled(script.text, lambda word: rng.choice(spellings)(word), lambda: rng.choice(gaps))
    assert findings(check(script._replace(text=text.replace("\n", newline)))) == findings(check(script))


@seeded(100)
@given(corpus)
def test_a_placeholder_elsewhere_changes_nothing(script: Script) -> None:
    """Once there has been one, names are looked up with more suspicion, which must not cost a verdict."""
    after_a_placeholder = script._replace(text="GRANT USAGE ON SCHEMA public TO ${x};\n" + script.text)
    assert findings(check(after_a_placeholder)) == findings(check(script))
