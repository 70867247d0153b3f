"""The migration tools: one description for each. Patterns are kept as text, so that start-up compiles none."""

from typing import Literal, NamedTuple

from pgmulti.source.errors import InputError

Order = Literal["number", "text", "diesel", "flyway", "plan", "changelog", "journal", "depends", "checkpoint"]
Template = Literal["", "flyway", "liquibase", "goose", "go", "mybatis", "play", "graphile"]


class Tool(NamedTuple):
    """How one migration tool finds its migrations, and how it runs them."""

    name: str
    # Recognition. A tool is known by one of its own `files`, given relative to the folder of the migrations, or by
    # a `signature` in a migration's text, or, failing both, by `names` that no other tool uses.
    files: tuple[str, ...] = ()
    signature: str = ""
    has_own_names: bool = False
    # The paths that it runs, relative to the folder of the migrations.
    names: str = r"\d[^/]*\.sql"
    order: Order = "number"
    # The comments that start a file's halves, and the one that ends a statement. Each matches from the `--`.
    up: str = ""
    down: str = ""
    separator: str = ""
    # Whether a migration is one transaction, and the text in a file that switches that off.
    is_transaction: bool = False
    no_transaction: str = ""
    # Whether a SET in one migration still holds in the next.
    keeps_session: bool = False
    template: Template = ""
    # The platform whose objects exist before the first migration.
    platform: str = ""


# Plain SQL files, each run by a psql of its own.
PSQL = Tool("psql")

_DESCRIPTIONS = (
    Tool("sqitch", order="plan"),
    Tool("liquibase", order="changelog", is_transaction=True, keeps_session=True, template="liquibase"),
    Tool(
        "supabase",
        files=("../../supabase/migrations", "../config.toml:project_id"),
        names=r"\d+_[^/]*\.sql",
        order="text",
        is_transaction=True,
        platform="supabase",
    ),
    Tool(
        "drizzle",
        files=("meta/_journal.json",),
        signature=r"--> statement-breakpoint",
        names=r"[^/]*\.sql|\d[^/]*/migration\.sql",
        order="journal",
        separator=r"--> statement-breakpoint",
        is_transaction=True,
        keeps_session=True,
    ),
    Tool(
        "prisma",
        files=("migration_lock.toml", "../schema.prisma"),
        has_own_names=True,
        names=r"[^/]+/migration\.sql",
        order="text",
        is_transaction=True,
        keeps_session=True,
    ),
    Tool(
        "hasura",
        files=("../../config.yaml:metadata_directory", "../config.yaml:metadata_directory", "../../metadata/databases"),
        names=r"\d+_[^/]*(?:/|\.)up\.sql",
        is_transaction=True,
    ),
    Tool(
        "graphile-migrate",
        files=("../../.gmrc", "../../.gmrc.js", "../../.gmrc.cjs"),
        signature=r"\A--! Previous:",
        names=r"\d{6}[^/]*\.sql",
        is_transaction=True,
        no_transaction=r"(?m)^--! no-transaction",
        template="graphile",
    ),
    Tool(
        "goose",
        signature=r"(?im)^--\s*\+goose\s+up\b",
        names=r"\d+_[^/]*\.sql",
        up=r"(?i)--\s*\+goose\s+up\b",
        down=r"(?i)--\s*\+goose\s+down\b",
        is_transaction=True,
        no_transaction=r"(?im)^--\s*\+goose\s+NO TRANSACTION",
        keeps_session=True,
        template="goose",
    ),
    Tool(
        "dbmate",
        signature=r"(?m)^--\s*migrate:up\b",
        order="text",
        up=r"--\s*migrate:up\b",
        down=r"--\s*migrate:down\b",
        is_transaction=True,
        no_transaction=r"(?m)^--\s*migrate:up\b.*\btransaction:false",
        keeps_session=True,
    ),
    Tool(
        "sql-migrate",
        signature=r"(?m)^--\s*\+migrate\s+Up\b",
        names=r"[^/]*\.sql",
        up=r"(?i)--\s*\+migrate\s+up\b",
        down=r"(?i)--\s*\+migrate\s+down\b",
        is_transaction=True,
        no_transaction=r"(?m)^--\s*\+migrate\s+Up\b.*\bnotransaction",
        keeps_session=True,
    ),
    Tool(
        "atlas",
        files=("atlas.sum",),
        signature=r"(?m)^--\s*atlas:(?:txtar|checkpoint|txmode|delimiter)\b",
        names=r"[^/]*\.sql",
        order="checkpoint",
        up=r"-- migration\.sql --",
        down=r"-- (?!migration\.sql )\S+ --\s*$",
        is_transaction=True,
        no_transaction=r"(?m)^--\s*atlas:txmode\s+none",
        keeps_session=True,
    ),
    Tool(
        "tern",
        files=("tern.conf", "../tern.conf"),
        signature=r'---- create above / drop below ----|---- tern: disable-tx ----|\{\{-?\s*template\s+"[^"]+\.sql"',
        names=r"\d+_[^/]+\.sql",
        down=r"---- create above / drop below ----",
        is_transaction=True,
        no_transaction=r"(?m)^---- tern: disable-tx ----",
        template="go",
    ),
    Tool(
        "node-pg-migrate",
        signature=r"(?im)^\s*--[\s-]*up\s+migration\s*$",
        names=r"[^/]*\.sql",
        up=r"(?i)--[\s-]*up\s+migration",
        down=r"(?i)--[\s-]*down\s+migration",
        is_transaction=True,
        keeps_session=True,
    ),
    Tool(
        "play",
        signature=r"(?m)^(?:#|--).*!Ups",
        names=r"\d+\.sql",
        up=r"(?:#|--).*!Ups",
        down=r"(?:#|--).*!Downs",
        keeps_session=True,
        template="play",
    ),
    Tool(
        "mybatis",
        files=("../environments/development.properties",),
        signature=r"(?im)^--\s*//\s*@UNDO",
        down=r"(?i)--\s*//\s*@UNDO",
        is_transaction=True,
        template="mybatis",
    ),
    Tool(
        "yoyo",
        files=("yoyo.ini", "../yoyo.ini"),
        signature=r"(?m)\A(?:\s*--.*\n)*?\s*--\s*depends:",
        names=r"[^/]*\.sql",
        order="depends",
        is_transaction=True,
        no_transaction=r"(?im)^--\s*transactional:\s*false",
        keeps_session=True,
    ),
    Tool(
        "refinery",
        files=("../refinery.toml", "../Cargo.toml:refinery", "../../Cargo.toml:refinery"),
        names=r"(?:.*/)?[UV]\d+(?:\.\d+)?__\w+\.sql",
        is_transaction=True,
        keeps_session=True,
    ),
    Tool(
        "flyway",
        has_own_names=True,
        names=r"(?:.*/)?(?:[VB]\d+(?:[._]\d+)*|R)__[^/]*\.sql",
        order="flyway",
        is_transaction=True,
        keeps_session=True,
        template="flyway",
    ),
    Tool(
        "diesel",
        has_own_names=True,
        names=r"\d[^/]*/up\.sql",
        order="diesel",
        is_transaction=True,
        keeps_session=True,
    ),
    Tool(
        "sqlx",
        files=("../.sqlx", "../Cargo.toml:sqlx", "../../Cargo.toml:sqlx"),
        names=r"\d+_[^/]*\.sql",
        is_transaction=True,
        no_transaction=r"\A-- no-transaction",
        keeps_session=True,
    ),
    Tool(
        "pop",
        files=("../database.yml:dialect", "../config/database.yml:dialect"),
        names=r"\d+_[^/]*\.up\.sql",
        is_transaction=True,
        keeps_session=True,
    ),
    Tool("db-migrate", has_own_names=True, names=r"\d{14}-[^/]*-up\.sql", is_transaction=True, keeps_session=True),
    Tool("golang-migrate", has_own_names=True, names=r"\d+_[^/]*\.up\.sql", is_transaction=True, keeps_session=True),
    PSQL,
)
# Where two tools fit a folder equally well, the earlier one is taken.
TOOLS = {tool.name: tool for tool in _DESCRIPTIONS}


def tool_named(name: str) -> Tool:
    if name not in TOOLS:
        raise InputError(f'unknown tool "{name}"; choose from {", ".join(sorted(TOOLS))}')
    return TOOLS[name]
