"""How to install and run each real migration tool, and one history written as a project of each.

No migration fails, whatever the tool does. The catalog shows what it did: a table lands in the schema `side` only if
an earlier SET still holds, `hidden` gets a second column only if a temporary table is gone, and `ordered` has the
column of whichever of 9 and 10 ran first.
"""

import hashlib
import json
from collections.abc import Callable
from typing import NamedTuple

from support.tool_packages import Installer, apt, go, maven, npm, pip

Files = dict[str, str]


class Migration(NamedTuple):
    number: int
    name: str
    statements: tuple[str, ...]
    down: str = "SELECT 1;"
    opts_out: bool = False  # Asks the tool to run it outside a transaction.

    def up(self, separator: str = "\n", around_body: str = "{}") -> str:
        """`around_body` wraps a statement that has semicolons within it."""
        return separator.join(around_body.format(each) if "$$" in each else each for each in self.statements) + "\n"

    def if_opts_out(self, text: str) -> str:
        return text if self.opts_out else ""


STAMP = """CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.grams := 1;
  RETURN NEW;
END $$;"""
TRIGGER = "CREATE TRIGGER stamp BEFORE INSERT ON parcel FOR EACH ROW EXECUTE FUNCTION stamp();"
TABLES = ("CREATE TABLE parcel (id serial, grams int DEFAULT 0);", "CREATE TABLE crate (label varchar(10));")
HIDDEN = ("CREATE TABLE public.hidden (a int);", "CREATE TEMP TABLE hidden (a int);")
SET_LOCAL = "SET LOCAL search_path = side, public;"
HISTORY = (
    Migration(1, "tables", ("CREATE SCHEMA side;", *TABLES), down="DROP TABLE crate;"),
    Migration(2, "trigger", (STAMP, TRIGGER), down="DROP TRIGGER stamp ON parcel;"),
    Migration(3, "set_local", (SET_LOCAL, "CREATE TABLE with_set_local (a int);")),
    Migration(4, "after_set_local", ("CREATE TABLE after_set_local (a int);",)),
    Migration(5, "opt_out", (SET_LOCAL, "CREATE TABLE with_opt_out (a int);"), opts_out=True),
    Migration(6, "after_opt_out", ("CREATE TABLE after_opt_out (a int);",)),
    Migration(7, "set", ("SET search_path = side, public;", "CREATE TABLE with_set (a int);", *HIDDEN)),
    Migration(8, "after_set", ("CREATE TABLE after_set (a int);", "ALTER TABLE hidden ADD new_session int;")),
    Migration(9, "nine", ("CREATE TABLE IF NOT EXISTS public.ordered (nine int);",)),
    Migration(10, "ten", ("CREATE TABLE IF NOT EXISTS public.ordered (ten uuid DEFAULT gen_random_uuid());",)),
)
NEVER_RUN = "CREATE TABLE public.never_run (a int);\n"


def each_migration(files_of: Callable[[Migration], Files]) -> Files:
    return {path: text for migration in HISTORY for path, text in files_of(migration).items()}


def yoyo(m: Migration) -> Files:
    stem = f"migrations/{m.number}_{m.name}"
    return {f"{stem}.sql": m.if_opts_out("-- transactional: false\n") + m.up(), f"{stem}.rollback.sql": m.down}


YOYO_EXTRAS = {
    "migrations/0_dependent.sql": "-- depends: 1_tables\nALTER TABLE public.crate ADD key uuid;\n",
    "migrations/post-apply.sql": "ALTER TABLE public.crate ALTER key SET DEFAULT gen_random_uuid();\n",
}


def node_pg_migrate(m: Migration) -> Files:
    return {f"migrations/{m.number}_{m.name}.sql": f"-- Up Migration\n{m.up()}-- Down Migration\n{m.down}\n"}


def dbmate(m: Migration) -> Files:
    text = f"-- migrate:up{m.if_opts_out(' transaction:false')}\n{m.up()}-- migrate:down\n{m.down}\n"
    return {f"db/migrations/{m.number}_{m.name}.sql": text}


def graphile_migrate() -> Files:
    files, previous = {".gmrc": "{}", "migrations/current.sql": "-- Enter migration here\n"}, ""
    for m in HISTORY:
        body = m.if_opts_out("--! no-transaction\n") + m.up()
        # The tool refuses a committed migration whose hash is not this one.
        digest = "sha1:" + hashlib.sha1(f"{previous}\n{body}".lstrip().encode()).hexdigest()
        files[f"migrations/committed/{m.number:06}.sql"] = (
            f"--! Previous: {previous or '-'}\n--! Hash: {digest}\n\n{body}"
        )
        previous = digest
    return files


def drizzle() -> Files:
    # The journal gives the order, so the last two are listed against their names.
    listed = [*HISTORY[:-2], HISTORY[-1], HISTORY[-2]]
    entries = [
        {"idx": index, "version": "7", "when": index + 1, "tag": f"{m.number:04}_{m.name}", "breakpoints": True}
        for index, m in enumerate(listed)
    ]
    return each_migration(lambda m: {f"drizzle/{m.number:04}_{m.name}.sql": m.up("--> statement-breakpoint\n")}) | {
        "drizzle/meta/_journal.json": json.dumps({"version": "7", "dialect": "postgresql", "entries": entries}),
        "drizzle/0011_unlisted.sql": NEVER_RUN,
    }


DRIZZLE_RUNNER = """
const db = require("drizzle-orm/node-postgres").drizzle(process.env.DATABASE_URL);
require("drizzle-orm/node-postgres/migrator").migrate(db, {migrationsFolder: "drizzle"}).then(() => db.$client.end());
"""


def flyway(m: Migration) -> Files:
    script = f"sql/V{m.number}__{m.name}.sql"
    files = {script: m.up(), f"sql/U{m.number}__{m.name}.sql": m.down}
    return files | ({f"{script}.conf": "executeInTransaction=false\n"} if m.opts_out else {})


FLYWAY_EXTRAS = {
    "sql/R__key.sql": "ALTER TABLE public.crate ADD key uuid;\n",
    "sql/afterMigrate.sql": "ALTER TABLE public.crate ALTER key SET DEFAULT gen_random_uuid();\n",
    "sql/later/V10.1__nested.sql": "CREATE TABLE ${flyway:defaultSchema}.nested (a int);\n",
    "sql/afterClean.sql": NEVER_RUN,
}
FLYWAY_RUNNER = """
class Runner {
    public static void main(String[] arguments) {
        org.flywaydb.core.Flyway.configure().dataSource(System.getenv("JDBC_URL"), null, null)
            .locations("filesystem:sql").load().migrate();
    }
}
"""


def liquibase(m: Migration) -> Files:
    options = m.if_opts_out(" runInTransaction:false") + (" endDelimiter://" if STAMP in m.statements else "")
    up = m.up("\n//\n") if STAMP in m.statements else m.up()
    text = f"--liquibase formatted sql\n\n--changeset tests:{m.number}{options}\n{up}--rollback {m.down}\n"
    return {f"changes/{m.number}_{m.name}.sql": text}


LIQUIBASE_EXTRAS = {
    "changelog.yaml": """databaseChangeLog:
  - property: {name: key_default, value: gen_random_uuid(), dbms: postgresql}
  - includeAll: {path: changes, relativeToChangelogFile: true}
  - changeSet:
      id: inline
      author: tests
      changes:
        - sql: {"sql": "CREATE TABLE public.inline (key uuid DEFAULT ${key_default})"}
      rollback:
        - sqlFile: {path: unlisted.sql}
  - changeSet:
      id: other-vendor
      author: tests
      dbms: mysql
      changes:
        - sqlFile: {path: unlisted.sql}
""",
    "unlisted.sql": NEVER_RUN,
}


def mybatis(m: Migration) -> Files:
    up = m.up(around_body="-- @DELIMITER ~\n{}\n~\n-- @DELIMITER ;")
    if m.number == 1:
        up += "CREATE TABLE ${changelog} (id numeric(20) PRIMARY KEY, applied_at varchar(25), description text);\n"
    return {f"scripts/{m.number}_{m.name}.sql": f"-- // {m.name}\n{up}\n-- //@UNDO\n{m.down}\n"}


# The other settings that `migrate init` writes. The address comes from MIGRATIONS_URL.
MYBATIS_ENVIRONMENT = """time_zone=GMT+0:00
driver=org.postgresql.Driver
send_full_script=false
delimiter=;
full_line_delimiter=false
auto_commit=false
changelog=CHANGELOG
"""
MYBATIS_EXTRAS = {"environments/development.properties": MYBATIS_ENVIRONMENT}


def sqitch() -> Files:
    # sqitch opens no transaction: by convention each script does.
    scripts = each_migration(
        lambda m: {
            f"deploy/{m.name}.sql": m.up() if m.opts_out else f"BEGIN;\n{m.up()}COMMIT;\n",
            f"revert/{m.name}.sql": m.down,
            f"verify/{m.name}.sql": NEVER_RUN,
        }
    )
    changes = "".join(f"{m.name} 2024-01-01T00:00:00Z Tests <tests@example.com>\n" for m in HISTORY)
    return scripts | {
        "sqitch.plan": f"%syntax-version=1.0.0\n%project=tests\n\n{changes}",
        "sqitch.conf": "[core]\nengine = pg\n[user]\nname = Tests\nemail = tests@example.com\n",
        "deploy/unplanned.sql": NEVER_RUN,
    }


def goose(m: Migration) -> Files:
    opt_out = m.if_opts_out("-- +goose NO TRANSACTION\n")
    up = m.up(around_body="-- +goose StatementBegin\n{}\n-- +goose StatementEnd")
    return {f"migrations/{m.number}_{m.name}.sql": f"{opt_out}-- +goose Up\n{up}-- +goose Down\n{m.down}\n"}


GOOSE_EXTRAS = {
    "migrations/11_envsub.sql": "-- +goose Up\n-- +goose ENVSUB ON\nCREATE TABLE public.${UNSET:-fallback} (a int);\n",
}


def tern(m: Migration) -> Files:
    opt_out = m.if_opts_out("---- tern: disable-tx ----\n")
    up = m.up().replace(STAMP, '{{ template "shared/stamp.sql" . }}')
    return {f"migrations/{m.number:03}_{m.name}.sql": f"{opt_out}{up}---- create above / drop below ----\n{m.down}\n"}


def golang_migrate(m: Migration) -> Files:
    stem = f"migrations/{m.number}_{m.name}"
    return {f"{stem}.up.sql": m.up(), f"{stem}.down.sql": m.down}


class Tool(NamedTuple):
    """`command` runs in the project's folder, with $TOOL, $RUNNER, $DATABASE_URL and $JDBC_URL set."""

    name: str
    version: str
    install: Installer
    project: Files
    command: str
    own_tables: str  # A pattern for the tables in which the tool keeps its records.
    runner: str = ""  # The program in $RUNNER, for a tool that is run as a library.
    differs: tuple[str, ...] = ()  # The tables on which the replay is known to differ.


# pgmulti ends a migration's transaction and drops its temporary tables, as if it were deployed on its own.
# Applying many migrations in one run, a tool may keep either for the next.
KEEPS_TEMPORARY = ("public.hidden",)
ONE_TRANSACTION = ("public.after_opt_out", "public.after_set_local", "side.after_opt_out", "side.after_set_local")

JDBC = "org.postgresql:postgresql:42.7.7"
JAVA = 'java -XX:TieredStopAtLevel=1 -cp "$TOOL/lib/*"'
GOOSE_TAGS = "no_clickhouse,no_libsql,no_mssql,no_mysql,no_sqlite3,no_vertica,no_ydb"
TOOLS = (
    Tool(
        "yoyo",
        "9.0.0",
        pip("yoyo-migrations==9.0.0", "setuptools<81"),
        each_migration(yoyo) | YOYO_EXTRAS,
        'PYTHONPATH="$TOOL" python "$TOOL/bin/yoyo" apply --batch --no-config-file'
        ' --database "postgresql+psycopg:${DATABASE_URL#*:}" migrations',
        r"\w+\._?yoyo_\w+",
    ),
    Tool(
        "node-pg-migrate",
        "9.0.0",
        npm("node-pg-migrate@9.0.0", "pg@8"),
        each_migration(node_pg_migrate),
        '"$TOOL/node_modules/.bin/node-pg-migrate" up',
        r"public\.pgmigrations",
        differs=KEEPS_TEMPORARY + ONE_TRANSACTION,
    ),
    Tool(
        "dbmate",
        "2.36.0",
        npm("dbmate@2.36.0"),
        each_migration(dbmate) | {"db/schema.sql": NEVER_RUN},
        '"$TOOL/node_modules/.bin/dbmate" --no-dump-schema --migrations-table public.schema_migrations migrate',
        r"\w+\.schema_migrations",
        differs=KEEPS_TEMPORARY,
    ),
    Tool(
        "graphile-migrate",
        "1.4.1",
        npm("graphile-migrate@1.4.1"),
        graphile_migrate(),
        '"$TOOL/node_modules/.bin/graphile-migrate" migrate',
        r"graphile_migrate\.\w+",
        differs=KEEPS_TEMPORARY,
    ),
    Tool(
        "drizzle",
        "0.45.4",
        npm("drizzle-orm@0.45.4", "pg@8"),
        drizzle(),
        'NODE_PATH="$TOOL/node_modules" node "$RUNNER"',
        r"drizzle\.\w+",
        DRIZZLE_RUNNER,
        differs=KEEPS_TEMPORARY + ONE_TRANSACTION,
    ),
    Tool(
        "flyway",
        "13.13.0",
        maven("org.flywaydb:flyway-core:13.13.0", "org.flywaydb:flyway-database-postgresql:13.13.0", JDBC),
        each_migration(flyway) | FLYWAY_EXTRAS,
        f'{JAVA} --source 17 "$RUNNER"',
        r"public\.flyway_schema_history",
        FLYWAY_RUNNER,
        differs=KEEPS_TEMPORARY,
    ),
    Tool(
        "liquibase",
        "4.33.0",
        maven("org.liquibase:liquibase-core:4.33.0", "info.picocli:picocli:4.7.7", JDBC),
        each_migration(liquibase) | LIQUIBASE_EXTRAS,
        f"{JAVA} liquibase.integration.commandline.LiquibaseCommandLine update"
        ' --changelog-file changelog.yaml --url "$JDBC_URL"',
        r"public\.databasechangelog(lock)?",
    ),
    Tool(
        "mybatis",
        "3.4.0",
        maven("org.mybatis:mybatis-migrations:3.4.0", JDBC),
        each_migration(mybatis) | MYBATIS_EXTRAS,
        f'MIGRATIONS_URL="$JDBC_URL" {JAVA} org.apache.ibatis.migration.Migrator up',
        r"public\.changelog",
        differs=KEEPS_TEMPORARY,
    ),
    Tool(
        "sqitch",
        "debian",
        apt("sqitch", "sqitch", "libdbd-pg-perl"),
        sqitch(),
        '"$TOOL/sqitch" deploy "db:pg:${DATABASE_URL#*:}"',
        r"sqitch\.\w+",
    ),
    Tool(
        "goose",
        "3.27.0",
        go("github.com/pressly/goose/v3/cmd/goose@v3.27.0", GOOSE_TAGS),
        each_migration(goose) | GOOSE_EXTRAS,
        '"$TOOL/goose" -dir migrations postgres "$DATABASE_URL" up',
        r"public\.goose_db_version",
        differs=KEEPS_TEMPORARY,
    ),
    Tool(
        "tern",
        "2.3.4",
        go("github.com/jackc/tern/v2@v2.3.4"),
        each_migration(tern) | {"migrations/shared/stamp.sql": STAMP},
        '"$TOOL/tern" migrate --migrations migrations --conn-string "$DATABASE_URL"',
        r"public\.schema_version",
        differs=KEEPS_TEMPORARY,
    ),
    Tool(
        "golang-migrate",
        "4.19.1",
        go("github.com/golang-migrate/migrate/v4/cmd/migrate@v4.19.1", "postgres"),
        each_migration(golang_migrate),
        '"$TOOL/migrate" -path migrations -database "$DATABASE_URL" up',
        r"public\.schema_migrations",
        differs=KEEPS_TEMPORARY,
    ),
)
