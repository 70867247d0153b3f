"""A snapshot holds no password, URI credentials or bearer token, and is judged as if it did."""

import json
from pathlib import Path

import psycopg

import pgmulti
from pgmulti.cli import main
from pgmulti.server.snapshot.script import Timeouts
from pgmulti.server.snapshot.take import take_snapshot
from support.postgres import Server

# Every secret has "hush" in each of its parts, and each "kept" is no secret.
EXPRESSIONS = [
    "'host=kept password=hush'",
    "'PASSWORD = hush host=kept'",
    "'sslpassword=hush;hush,hush)hush$hush*hush/hush host=kept'",
    r"E'host=kept\npassword=hush'",
    r"E'password=\'hush hush\' host=kept'",
    r"E'password=hush\\'",
    r"'password=hush\ hush host=kept'",
    "'password=''hush hush'' host=kept'",
    r"'password=''hush\''hush hush'' host=kept'",
    "'password=hush''hush\"hush host=kept'",
    "$$password=hush$$",
    "$a$it's password='hush hush' host=kept$a$",
    "$é$password=hush$$hush$é$",
    "U&'password=hush'",
    "'host=kept '\n'password=hush'",
    "'host=kept pass'\n'word=hush'\n  'hush'",
    "E'host=kept'\n' a=\\'b\\' password=hush'",
    "'password=' -- it's kept\n 'hush'",
    "lower(/* it's /* kept */ */ 'password=hush')",
    "'password=' || 'hush' || ' host=kept'",
    "'password=' /* kept */ || 'hush'",
    "'password=''' || 'hush hush' || ''' host=kept'",
    "'password=' || quote_literal('hush') || ' host=kept'",
    "'password=' || current_user || ' host=kept'",
    "concat('password=', 'hush', ' host=kept')",
    "format('host=%s password=hush', 'kept')",
    "format('host=%s password=%s dbname=%s', 'kept', 'hush', 'kept')",
    "format('host=%s password=%L user=%s', replace('kept', 'a', 'b'), lower('hush'), 'kept')",
    "format('password=%2$s host=%1$s', 'kept', 'hush') || 'kept'",
    "format('password=''%s'' host=%s', 'hush hush', 'kept')",
    "format('postgresql://%s:%s@%s/db', 'hush', 'hush', 'kept')",
    "format('Bearer %s', 'hush')",
    "'postgresql://hush:hush@kept/db'",
    "'postgresql://u:hush%40shush@hush/hush@kept/db'",
    "'https://hush@kept/a'",
    "'https://kept:8080/kept@kept'",
    "'postgresql://kept/db?password=hush'",
    "'postgresql://u:' || 'hush' || '@kept'",
    "concat('postgresql://u:', 'hush', '@kept')",
    "'postgresql://' || current_user || ':hush@kept'",
    "'Server=kept;Pwd={hush hush}'",
    """'{"Authorization": "Bearer hush.hush-hush_hush=", "a": "kept"}'::json::text""",
    """'{"password": "hush hush", "a": "kept"}'::jsonb::text""",
    "'Authorization: Basic hush=='",
    "'Bearer ' || 'hush'",
    "json_build_object('url', 'http://kept:80', 'password', 'hush', 'mail', 'kept@kept')::text",
    "quote_literal('password=hush') || 'kept'",
    "set_config('app.password', 'hush', true)",
    "replace('password=hush', 'kept', 'kept')",
    "'select f(''host=kept password=hush'', ''kept'')'",
    "'select f(''password=''''hush hush'''' host=kept'')'",
    "'select f(''password='' || ''hush'', ''kept'')'",
    "'select f(''password='' || kept || '' host=kept'')'",
    "'select format(''host=%s password=%L user=%s'', ''kept'', ''hush hush'', ''kept'')'",
    "$q$select format('password=%s', 'hush'), 'kept'$q$",
    "'ALTER ROLE kept PASSWORD ''hush'''",
    "format('ALTER ROLE %I PASSWORD %L', 'kept', 'hush')",
    "format('UPDATE %I SET password=%L', 'kept', 'hush')",
]
OTHER_PLACES = """
SET check_function_bodies = off;
CREATE FUNCTION a(dsn text DEFAULT 'password=hush') RETURNS void LANGUAGE plpgsql
SET app.dsn = 'host=h password=hush' SET app.password = 'hush' AS $$
DECLARE v_password text := 'hush'; -- it's password=hush
BEGIN /* set password=hush*/
    dsn := 'password='; dsn := dsn || 'hush';
    CREATE USER MAPPING FOR PUBLIC SERVER s OPTIONS (password 'hush');
END -- password=hush$$;
CREATE FUNCTION b() RETURNS void LANGUAGE sql AS 'SELECT ''password=hush''';
CREATE FUNCTION c() RETURNS void LANGUAGE sql AS $$ connect(password="hush") $$;
CREATE DOMAIN d AS text DEFAULT 'password=hush' CHECK (VALUE <> 'Bearer hush');
CREATE TYPE e AS ENUM ('a', 'password=hush', '');
CREATE TABLE t (a text CHECK (a <> 'password=hush'), password text CHECK (password <> ''));
CREATE INDEX ON t (a) WHERE a = 'password=hush';
CREATE POLICY p ON t USING (password = 'hush') WITH CHECK (a = 'x://u:hush@h');
CREATE RULE r AS ON DELETE TO t DO ALSO SELECT 'password=hush';
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.a = 'password=hush') EXECUTE PROCEDURE f();
CREATE TABLE whole (a text) PARTITION BY LIST (a);
CREATE TABLE part PARTITION OF whole FOR VALUES IN ('password=hush');
UPDATE pg_proc SET prolang = (SELECT oid FROM pg_language WHERE lanname = 'internal') WHERE proname = 'c';
"""
ORDINARY_BODY = """
DECLARE "it's" text; password text; bearer text;
BEGIN
    password=lower(password);
    PERFORM 1 FROM t WHERE password = crypt(x, password) AND t.password=md5(x);
    UPDATE t SET password=NEW.password, old_password=OLD.password WHERE password<>'';
    EXECUTE 'UPDATE t SET a=1, password=crypt($1, password) WHERE t.password = $2';
    EXECUTE 'UPDATE ' || x || ' SET password=NEW.password' || ' AND password=p';
    EXECUTE format('SELECT bearer FROM %I WHERE (password=%s)', 't', 'a');
    EXECUTE $q$ALTER TABLE t ADD COLUMN password text, ADD bearer text$q$;
    RAISE NOTICE 'password=%', password;
    PERFORM 'password', 'https://example.org/a', x LIKE '%password=%';
END"""


def snapshot_of(server: Server, sql: str) -> str:
    with server.scratch() as database:
        with psycopg.connect(server.dsn(database), autocommit=True) as connection:
            connection.execute(sql)
        return take_snapshot(server.dsn(database), Timeouts(10, 60)).decode()


def texts(snapshot: str) -> dict[tuple[str, str], str]:
    found = json.loads(snapshot)["objects"]
    return {(e["object"], e["name"]): e.get("definition") or e.get("query") or e.get("default", "") for e in found}


def in_every_place() -> str:
    return "".join(
        f"CREATE FUNCTION f{n}() RETURNS text LANGUAGE sql AS $body$SELECT {text} $body$;\n"
        f"CREATE VIEW v{n} AS SELECT {text}::text AS a;\n"
        f"CREATE TABLE t{n} (a text DEFAULT f{n}(), c{n} text DEFAULT ({text}));\n"
        for n, text in enumerate(EXPRESSIONS)
    )


def verdicts(schema: str, profile: str) -> dict[str, str]:
    return {t.target: t.verdict for t in pgmulti.tables(pgmulti.Source("s", schema), profile=profile).tables}


def test_secrets_go_and_the_rest_stays(server: Server) -> None:
    snapshot = snapshot_of(server, in_every_place())
    found, wrong = texts(snapshot), []
    for n, written in enumerate(EXPRESSIONS):
        body, *others = found["function", f"f{n}"], found["relation", f"v{n}"], found["column", f"c{n}"]
        wrong += [text for text in (body, *others) if "hush" in text]
        wrong += [body] * (body.count("kept") != written.count("kept"))
    assert not wrong, "\n".join(wrong)
    assert verdicts(snapshot, f"pg{server.major}") == verdicts(in_every_place(), f"pg{server.major}")
    with server.scratch() as database, psycopg.connect(server.dsn(database)) as connection:
        for n in range(len(EXPRESSIONS)):
            connection.execute(found["function", f"f{n}"])
            connection.execute(f"SELECT f{n}(), {found['column', f'c{n}']}")


def test_every_kind_of_object_is_masked_by_psql_too(server: Server, tmp_path: Path) -> None:
    script, direct = tmp_path / "snapshot.sql", tmp_path / "catalog.json"
    with server.scratch() as database:
        server.psql(OTHER_PLACES, database)
        assert main(["snapshot", "--sql", "-o", str(script)]) == 0
        assert main(["snapshot", server.dsn(database), "-o", str(direct)]) == 0
        assert server.run("psql", "-X", "-f", script, database).stdout == direct.read_text()
    assert [line for line in direct.read_text().splitlines() if "hush" in line] == []
    assert pgmulti.check(direct).diagnostics == ()


def test_ordinary_sql_is_left_alone(server: Server) -> None:
    create = (
        f"SET check_function_bodies = off; CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $b${ORDINARY_BODY}$b$"
    )
    assert texts(snapshot_of(server, create))["function", "f"].split("$function$")[1] == ORDINARY_BODY


def test_a_masked_helper_is_still_followed(server: Server) -> None:
    snapshot = snapshot_of(
        server,
        """CREATE TABLE a (id int); CREATE TABLE b (id int);
        CREATE FUNCTION helper() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
            EXECUTE format('ALTER TABLE %I ADD dsn text DEFAULT ''password=%s'' || random()', 'a', 'hush');
            EXECUTE 'ALTER TABLE b ADD dsn text DEFAULT ''x://u:hush@h''';
        END $$""",
    )
    assert "hush" not in snapshot
    report = pgmulti.tables(pgmulti.Source("m.sql", "SELECT helper();"), schema=pgmulti.Source("s.json", snapshot))
    assert {table.target: table.verdict for table in report.tables} == {"public.a": "single", "public.b": "multi"}


def test_two_masked_secrets_are_not_taken_to_be_equal(server: Server) -> None:
    default = "CASE WHEN 'password=a' = 'password=b' THEN 0 ELSE random() END"
    snapshot = snapshot_of(server, f"CREATE TABLE t (a int, b float DEFAULT {default})")
    assert verdicts(snapshot, f"pg{server.major}")["public.t"] != "multi"
