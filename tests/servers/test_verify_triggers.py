"""`verify` tells a trigger's inserts from those of the statement that fired it."""

import json

from support.command_line import run

SCRIPT = """
CREATE TABLE t (a int);
CREATE TABLE log (a int);
CREATE TABLE p (a int) PARTITION BY LIST (a);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
CREATE TABLE moved (a int) PARTITION BY LIST (a);
CREATE TABLE moved1 PARTITION OF moved FOR VALUES IN (1);
CREATE TABLE moved2 PARTITION OF moved FOR VALUES IN (2);
CREATE VIEW v AS SELECT 1 AS a;
CREATE VIEW recent AS TABLE log;
CREATE FUNCTION note() RETURNS void LANGUAGE sql AS 'INSERT INTO recent VALUES (0)';
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM note(); RETURN NEW; END';
CREATE FUNCTION echo() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO t VALUES (0); RETURN NEW; END';
CREATE FUNCTION mirror() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO p VALUES (2); RETURN NEW; END';
CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW WHEN (NEW.a > 0) EXECUTE FUNCTION echo();
CREATE TRIGGER g AFTER INSERT ON p1 FOR EACH ROW EXECUTE FUNCTION mirror();
CREATE TRIGGER g INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE FUNCTION audit();
COPY t FROM stdin;\n1\n2\n3\n\\.
COPY v FROM stdin;\n1\n2\n\\.
COPY moved1 FROM stdin;\n1\n\\.
UPDATE moved SET a = 2;
COPY p FROM stdin;\n1\n1\n\\.
"""


def compared(server, profile):
    done = run("verify", "--dsn", server.dsn(), "--profile", profile, "--format=json", "-", sql=SCRIPT)
    keys = ("outcome", "observed", "tuples", "batched", "one_row")
    found = json.loads(done.stdout)["comparisons"]
    return [(each["table"].removeprefix("public."), *(each[key] for key in keys)) for each in found]


def test_triggers_have_an_outcome_of_their_own(newest_server):
    assert compared(newest_server, "pg18") == [
        ("t", "trigger", "single", 3, False, False),
        ("t", "agree", "multi", 3, True, False),
        ("log", "trigger", "single", 2, False, False),
        ("v", "not-observable", None, 0, False, False),
        ("moved1", "agree", "multi", 1, False, True),
        ("p1", "agree", "multi", 2, True, False),
        ("p2", "trigger", "single", 2, False, False),
    ]


def test_a_trigger_does_not_excuse_a_wrong_verdict(newest_server):
    assert ("p1", "disagree", "multi", 2, True, False) in compared(newest_server, "pg11")
