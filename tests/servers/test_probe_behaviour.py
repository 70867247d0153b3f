"""The cases that `probe --against` runs, and the mail that it writes about them."""

import json
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from pgmulti.report.review_mail import differences_json, review_mail
from pgmulti.server.probe.behaviour import compare_behaviour
from pgmulti.server.probe.behaviour_cases import trials
from pgmulti_rules.all_rules import RULES
from support import builds
from support.postgres import running

# A new session of the second server does not fire ordinary triggers, as if a patch had forgotten them.
FORGETS_TRIGGERS = " options='-c session_replication_role=replica'"


def chosen(*cases, statement="INSERT SELECT"):
    return [trial for trial in trials() if trial.case in cases and trial.statement == statement]


def test_each_case_has_a_name_of_its_own_and_both_sizes():
    keys = [(trial.case, trial.statement, trial.is_large) for trial in trials()]
    assert len(set(keys)) == len(keys)
    assert [key[:2] for key in keys[::2]] == [key[:2] for key in keys[1::2]]
    assert all(small.sql != large.sql for small, large in zip(trials()[::2], trials()[1::2], strict=True))
    assert {trial.way.hazard for trial in trials()} - {None} <= set(RULES)


def test_the_scripts_fail_only_on_their_rows(newest_server):
    """A mistake in a script would fail on both servers alike, and hide what the script is there to find."""
    small = [trial for trial in trials() if not trial.is_large and trial.since <= newest_server.major]
    # The last of each is taken. MERGE into a view came only in 17.
    one_for_each_case = {trial.case: trial for trial in sorted(small, key=lambda trial: trial.operation != "merge")}
    one_for_each_statement = {trial.statement: trial for trial in small}
    empty = "DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC;\n"
    script = "".join(
        empty + trial.sql
        for trial in (*one_for_each_case.values(), *one_for_each_statement.values())
        # It has no table to look at afterwards.
        if trial.case != "the query of a new table fails"
    )
    with newest_server.scratch() as database:
        done = newest_server.run("psql", "-Xq", "--set=VERBOSITY=verbose", database, input=script)
    states = {line.split()[1].rstrip(":") for line in done.stderr.splitlines() if line.startswith("ERROR:")}
    bad_rows = {"21000", "22012", "23502", "23503", "23505", "23514", "23P01", "42501", "44000", "54000"}
    assert states == bad_rows
    assert done.stderr.count("ERROR:  42501") == done.stderr.count("violates row-level security policy")


def test_the_short_form_of_a_long_copy_does_the_same(newest_server):
    [_, trial] = chosen("NOT NULL", statement="COPY")
    assert len(trial.shown.splitlines()) == 2
    for script in (trial.sql, trial.shown):
        with newest_server.scratch() as database:
            assert "COPY t, line 1102" in newest_server.psql(script, database, check=False).stderr


def test_one_release_gives_no_difference(newest_server):
    one_for_each_way = {trial.way: trial for trial in trials() if trial.since <= newest_server.major}
    behaviour = compare_behaviour(newest_server.dsn(), newest_server.dsn(), one_for_each_way.values())
    assert (behaviour.changes, behaviour.scripts_run) == ([], len(one_for_each_way))
    assert "None gave a difference." in " ".join(review_mail(behaviour).split())


def test_differences_are_grouped_by_cause_with_a_script_that_shows_them(newest_server):
    scripts = chosen("a foreign key", "a transition table", "CHECK")
    scripts.append(replace(scripts[0], since=99))
    behaviour = compare_behaviour(newest_server.dsn() + FORGETS_TRIGGERS, newest_server.dsn(), scripts)

    assert (behaviour.scripts_run, behaviour.scripts_too_new) == (6, 1)
    found = json.loads(json.dumps(differences_json(behaviour)))
    assert [(each["cause"], each["case"], each["kind"], each["operation"]) for each in found] == [
        ("skipped-check", "a foreign key", "error", "insert"),
        ("trigger-rows", "a transition table", "rows", "insert"),
    ]
    blocks = [token for token in MarkdownIt().parse(review_mail(behaviour)) if token.type == "fence"]
    assert [block.info for block in blocks] == ["sql", "text", "sql", "text"]
    patched, unpatched = blocks[1].content.split("unpatched")
    assert "INSERT 0 2" in patched
    assert "23503" in unpatched
    with newest_server.scratch() as database:
        assert "violates foreign key" in newest_server.psql(blocks[0].content, database, check=False).stderr
    assert not newest_server.execute("SELECT FROM pg_database WHERE datname LIKE 'pgmulti%'").rowcount


@pytest.mark.slow
@builds.needs("buffered-v1", "pg19")
def test_the_faults_of_buffered_v1_are_found():
    with running(builds.installation("buffered-v1")) as patched, running(builds.installation("pg19")) as base:
        behaviour = compare_behaviour(patched.dsn(), base.dsn())
    assert behaviour.hazards >= {"view-check-skipped", "reads-buffered-rows"}
    without_a_rule = {change.way.name for change in behaviour.changes if not change.way.hazard}
    assert without_a_rule == {"blamed-row", "first-error", "trigger-order", "conflict", "failure", "dangling-toast"}


@pytest.mark.slow
@builds.needs("pg19")
def test_two_unpatched_versions_give_no_difference(newest_server):
    with running(builds.installation("pg19")) as newer:
        assert compare_behaviour(newer.dsn(), newest_server.dsn()).changes == []
