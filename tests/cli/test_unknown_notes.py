"""What is unknown is said once, with its first cause, the tables that it reaches and the step that settles it."""

from support.command_line import report, run

TABLES = "".join(f"CREATE TABLE t{number} (a int);\n" for number in range(30))
HIDDEN = TABLES + "\\! psql -f more.sql\n" * 5


def test_tables_gives_the_cause_once():
    output = run("tables", "-", sql=HIDDEN).stdout
    assert output.count("note[") == output.count("help:") == 1
    assert "so 30 tables are in doubt" in output and "--> -:31:1" in output
    assert "also: 4 more places like it" in output and "unknown: 30 tables: public.t0, " in output
    assert output.count("\nunknown  public.t") == 30 and len(output.splitlines()) < 45


def test_check_gives_the_cause_once():
    output = run("check", "-", sql=HIDDEN + "COPY t1 FROM 'f'; COPY t2 FROM 'f';").stdout
    assert output.count("note[") == 1 and "unknown: 2 tables: public.t1, public.t2" in output


def test_all_and_json_keep_every_note():
    assert run("tables", "-", "--all", sql=HIDDEN).stdout.count("note[") == 5
    assert all(table["reasons"] for table in report("tables", "-", sql=HIDDEN)["tables"])


def test_notes_that_need_different_steps_stay_apart():
    output = run("check", "-", sql="COPY a FROM 'f'; COPY b FROM 'f'; COPY ${x} FROM 'f';").stdout
    assert output.count("note[") == 2 and "--schema" in output and "--var x=" in output


def test_a_guard_on_rows_gets_no_advice_to_take_a_snapshot():
    guard = "DO $$BEGIN IF EXISTS (SELECT FROM t1) THEN ALTER TABLE t2 ALTER a SET DEFAULT random(); END IF; END$$;"
    output = run("tables", "-", sql=TABLES + guard).stdout
    assert "depends on the state of the database" in output and "snapshot" not in output


def test_github_is_told_how_many_annotations_it_does_not_show():
    sql = "".join(f"COPY unseen{number} FROM 'f';\n" for number in range(25))
    notices = [line for line in run("check", "-", "--format", "github", sql=sql).stdout.splitlines() if "::" in line]
    assert len(notices) == 26 and "16 more notes" in notices[9]
    assert "more" not in run("check", "-", "--format", "github", sql=sql[: sql.index("COPY unseen10")]).stdout
