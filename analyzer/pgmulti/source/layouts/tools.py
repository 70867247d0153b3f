"""The migration tools: one description for each. What they do inside a file is in `markers`, under the same names.

Patterns are kept as text, so that only those of the tool at hand are compiled.
"""

from typing import Literal, NamedTuple

from pgmulti.source.errors import InputError

Order = Literal["number", "consecutive", "text", "diesel", "dialect", "journal", "depends", "checkpoint", "own"]


class Tool(NamedTuple):
    """How one migration tool finds its migrations, and how it runs them.

    Paths are relative to the folder of the migrations. The tool is known by that folder's path (`home`), by one of
    its `files` (`NAME:WORD` has to contain the word), by its `signature` in a migration, or else by `own_names`.
    """

    name: str
    home: str = ""
    files: tuple[str, ...] = ()
    # Words in lower case, of which the text must have one, and the pattern to try if it does.
    signature: tuple[str, str] | None = None
    own_names: str = ""
    # The paths that it runs as migrations, and those that it runs before them.
    names: str = r"\d[^/]*\.sql"
    first: tuple[str, ...] = ()
    # What else belongs to the tool, and so is no script of the user's.
    owns: tuple[str, ...] = ()
    # With "own", a module of the tool's name lists the migrations.
    order: Order = "number"
    # Whether a migration is one transaction, and whether a SET in it still holds in the next.
    is_transaction: bool = True
    keeps_session: bool = True
    # The platform whose objects exist before the first migration.
    platform: str = ""


# Any name but those of golang-migrate and Flyway, whose files may have a comment that reads like a marker.
_ANY = r"(?![VU]\d[\d._]*__|R__)[^/]*(?<!\.up)\.sql"

# Plain SQL files, each run by a psql of its own.
PSQL = Tool("psql", is_transaction=False, keeps_session=False)

_DESCRIPTIONS = (
    Tool("sqitch", order="own", is_transaction=False, keeps_session=False),
    # A changelog is one script, whose changesets begin and commit their own transactions.
    Tool(
        "liquibase",
        signature=("liquibase", r"(?i)\A\s*--\s*liquibase\s*formatted"),
        names=r"[^/]*\.sql",
        order="own",
        is_transaction=False,
    ),
    Tool(
        "supabase",
        home="supabase/migrations",
        files=("../config.toml:project_id",),
        names=r"\d+_[^/]*\.sql",
        first=("../roles.sql",),
        owns=("../schemas", "../tests", "../functions", "../snippets"),
        order="text",
        keeps_session=False,
        platform="supabase",
    ),
    Tool(
        "drizzle",
        files=("meta/_journal.json", "*/snapshot.json"),
        signature=("statement-breakpoint", r"--> statement-breakpoint"),
        names=rf"{_ANY}|\d[^/]*/migration\.sql",
        order="journal",
    ),
    Tool(
        "prisma",
        files=("migration_lock.toml", "../schema.prisma"),
        own_names=r"\d{14}[^/]*/migration\.sql",
        names=r"[^/]+/migration\.sql",
        order="text",
    ),
    Tool(
        "hasura",
        files=("../config.yaml:metadata_directory", "../../config.yaml:metadata_directory"),
        own_names=r"\d{13}_[^/]*/up\.sql",
        names=r"\d+_[^/]*[/.]up\.sql",
        keeps_session=False,
    ),
    Tool(
        "graphile-migrate",
        files=("../.gmrc", "../.gmrc.js", "../.gmrc.cjs"),
        signature=("--! previous:", r"(?m)^--! Hash: sha1:"),
        names=r"committed/\d{6}[^/]*\.sql|current\.sql|current/\d[^/]*\.sql",
        first=("afterReset.sql",),
    ),
    Tool("goose", signature=("+goose", r"(?im)^--\s*\+goose\s+up\b"), names=r"\d+_[^/]*\.sql"),
    Tool("dbmate", signature=("migrate:up", r"(?m)^--\s*migrate:up\b"), owns=("../schema.sql",), order="text"),
    Tool("sql-migrate", signature=("+migrate", r"(?m)^--\s*\+migrate\s+Up\b"), names=r"[^/]*\.sql"),
    Tool(
        "atlas",
        files=("atlas.sum",),
        signature=("atlas:", r"(?m)^--\s*atlas:(?:txtar|checkpoint|txmode|delimiter)\b"),
        names=_ANY,
        order="checkpoint",
    ),
    Tool(
        "tern",
        files=("tern.conf", "../tern.conf"),
        signature=(
            "drop below|tern:|template",
            r'---- (?:create above / drop below|tern: disable-tx) ----|\{\{-? *template "[^"]+\.sql"',
        ),
        names=r"\d+_[^/]+\.sql",
        keeps_session=False,
    ),
    Tool(
        "node-pg-migrate",
        signature=("up migration", r"(?im)^[ \t]*--[ \t-]*up migration[ \t-]*$"),
        names=rf"(?=\d){_ANY}",
    ),
    Tool(
        "play", signature=("!ups", r"(?m)^(?:#|--).*!Ups"), names=r"\d+\.sql", order="consecutive", is_transaction=False
    ),
    Tool(
        "mybatis",
        files=("../environments/development.properties",),
        signature=("@undo", r"(?im)^--\s*//\s*@UNDO"),
        first=("bootstrap.sql",),
    ),
    Tool(
        "yoyo",
        files=("yoyo.ini", "../yoyo.ini"),
        signature=("depends", r"\A(?:[ \t]*(?:--.*)?\n)*?[ \t]*--[ \t]*depends[ \t]*:"),
        names=_ANY,
        order="depends",
        keeps_session=False,
    ),
    Tool(
        "refinery",
        files=("../refinery.toml", "../Cargo.toml:refinery", "../../Cargo.toml:refinery"),
        names=r"[UV]\d+(?:\.\d+)?__\w+\.sql",
        order="own",
    ),
    Tool("flyway", own_names=r"(?:[VB]\d[\d._]*|R)__.*", names=r"(?:[VB]\d[\d._]*|R)__.*", order="own"),
    Tool(
        "diesel",
        files=("../diesel.toml",),
        own_names=r"(?:\d{14}|\d{4}-\d\d-\d\d-\d{6})[^/]*/up\.sql",
        names=r"[^/]+/up\.sql",
        order="diesel",
    ),
    Tool("sqlx", files=("../.sqlx", "../Cargo.toml:sqlx", "../../Cargo.toml:sqlx"), names=r"\d+_[^/]*\.sql"),
    Tool(
        "pop",
        files=("../database.yml:dialect", "../config/database.yml:dialect"),
        signature=(".options", r"\{\{-? *index \.Options "),
        own_names=r"\d+_[^/.]+\.(?:postgres|autocommit)[\w.]*\.up\.sql",
        names=r"\d+_[^/]*\.up\.sql",
        order="dialect",
    ),
    Tool("db-migrate", own_names=r"\d{14}-[^/]*-up\.sql", names=r"\d{14}-[^/]*-up\.sql"),
    Tool("golang-migrate", own_names=r"\d+_[^/]*\.up\.sql", names=r"\d+_[^/]*\.up\.[^/]*"),
    PSQL,
)
# Where two tools fit a folder equally well, the earlier one is taken.
TOOLS = {tool.name: tool for tool in _DESCRIPTIONS}


def tool_named(name: str) -> Tool:
    if name not in TOOLS:
        raise InputError(f'unknown tool "{name}"; choose from {", ".join(sorted(TOOLS))}')
    return TOOLS[name]
