"""Constraints as other people's migrations name and rename them."""

import pgmulti


def verdicts(tmp_path, script):
    path = tmp_path / "script.sql"
    path.write_text(script)
    report = pgmulti.check(str(path))
    assert [finding.rule for finding in report.diagnostics if finding.severity == "error"] == []
    return [write.verdict for write in report.writes]


def test_a_unique_constraint_on_the_primary_key_makes_no_second_index(tmp_path):
    script = """
        CREATE TABLE t (id int, PRIMARY KEY (id), UNIQUE (id));
        ALTER TABLE t ADD CONSTRAINT t_id_key UNIQUE (id);
        COPY t FROM '/f';
    """
    assert verdicts(tmp_path, script) == ["multi"]


def test_a_loop_that_renames_every_constraint_leaves_the_tables_decided(tmp_path):
    tables = "".join(f"CREATE TABLE t{n} (a int UNIQUE, b int, c int, d int, UNIQUE (b, c));" for n in range(40))
    script = """
        DO $$ DECLARE r record; BEGIN
          FOR r IN SELECT c.relname, k.conname, md5(k.conname) AS new_name
                   FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid WHERE contype = 'u' LOOP
            EXECUTE format('ALTER TABLE %I RENAME CONSTRAINT %I TO %I', r.relname, r.conname, r.new_name);
          END LOOP;
        END $$;
        COPY t7 FROM '/f';
    """
    assert verdicts(tmp_path, tables + script) == ["multi"]


def test_hasura_has_installed_pgcrypto(tmp_path):
    migration = tmp_path / "migrations" / "default" / "1600000000000_init"
    migration.mkdir(parents=True)
    (migration / "up.sql").write_text("CREATE TABLE t (salt text DEFAULT gen_salt('bf'), a int);")
    assert [table.verdict for table in pgmulti.tables(str(tmp_path / "migrations")).tables] == ["single"]
