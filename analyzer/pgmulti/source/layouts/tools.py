"""The migration tools: one description for each.

Patterns are kept as text, so that only those of the tool at hand are compiled.
"""

from typing import Literal, NamedTuple

from pgmulti.source.errors import InputError

# `orders` has those of a single folder. The others have a module each.
Order = Literal[
    "number",
    "consecutive",
    "text",
    "diesel",
    "dialect",
    "journal",
    "depends",
    "checkpoint",
    "flyway",
    "plan",
    "changelog",
]
Template = Literal["", "atlas", "flyway", "liquibase", "goose", "go", "mybatis", "play", "graphile"]


class Tool(NamedTuple):
    """How one migration tool finds its migrations, and how it runs them.

    Paths are relative to the folder of the migrations. The tool is known by that folder's path (`home`), by one of
    its `files` (`NAME:WORD` has to contain the word), by its `signature` in a migration, or else by `own_names`.
    """

    name: str
    home: str = ""
    files: tuple[str, ...] = ()
    # A text with the signature has one of the signs, in lower case. They spare other files the cost of the pattern.
    signs: tuple[str, ...] = ()
    signature: str = ""
    own_names: str = ""
    # The paths that it runs as migrations, and those that it runs before them.
    names: str = r"\d[^/]*\.sql"
    first: tuple[str, ...] = ()
    # What else belongs to the tool, and so is no script of the user's.
    owns: tuple[str, ...] = ()
    order: Order = "number"
    # The comments that start a file's halves, and the one that ends a statement. Each matches from the `--`.
    up: str = ""
    down: str = ""
    separator: str = ""
    # Whether a migration is one transaction, and the text in a file that switches that off.
    is_transaction: bool = True
    no_transaction: str = ""
    # Whether a SET in one migration still holds in the next.
    keeps_session: bool = True
    # Whether it restores the search path and the role after each of `names`, so that only a callback's SET holds.
    restores_session: bool = False
    template: Template = ""
    # The platform whose objects exist before the first migration.
    platform: str = ""

    @property
    def spans_folders(self) -> bool:
        return self.order in ("flyway", "plan", "changelog")


# Any name but those of golang-migrate and Flyway, whose files may have a comment that reads like a marker.
_ANY = r"(?![VU]\d[\d._]*__|R__)[^/]*(?<!\.up)\.sql"

# Plain SQL files, each run by a psql of its own.
PSQL = Tool("psql", is_transaction=False, keeps_session=False)

_DESCRIPTIONS = (
    Tool("sqitch", order="plan", is_transaction=False, keeps_session=False),
    # A changelog is one script, whose changesets begin and commit their own transactions.
    Tool(
        "liquibase",
        signs=("liquibase",),
        signature=r"(?i)\A\s*--\s*liquibase\s*formatted",
        names=r"[^/]*\.sql",
        order="changelog",
        is_transaction=False,
        template="liquibase",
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
        signs=("statement-breakpoint",),
        signature=r"--> statement-breakpoint",
        names=rf"{_ANY}|\d[^/]*/migration\.sql",
        order="journal",
        separator=r"--> statement-breakpoint",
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
        platform="hasura",
    ),
    Tool(
        "graphile-migrate",
        files=("../.gmrc", "../.gmrc.js", "../.gmrc.cjs"),
        signs=("--! previous:",),
        signature=r"(?m)^--! Hash: sha1:",
        names=r"committed/\d{6}[^/]*\.sql|current\.sql|current/\d[^/]*\.sql",
        first=("afterReset.sql",),
        template="graphile",
    ),
    Tool(
        "goose",
        signs=("+goose",),
        signature=r"(?im)^--\s*\+goose\s+up\b",
        names=r"\d+_[^/]*\.sql",
        up=r"(?i)--\s*\+goose\s+up\b",
        down=r"(?i)--\s*\+goose\s+down\b",
        no_transaction=r"(?im)^--\s*\+goose\s+NO TRANSACTION",
        template="goose",
    ),
    Tool(
        "dbmate",
        signs=("migrate:up",),
        signature=r"(?m)^--\s*migrate:up\b",
        owns=("../schema.sql",),
        order="text",
        up=r"--\s*migrate:up\b",
        down=r"--\s*migrate:down\b",
    ),
    Tool(
        "sql-migrate",
        signs=("+migrate",),
        signature=r"(?m)^--\s*\+migrate\s+Up\b",
        names=r"[^/]*\.sql",
        up=r"(?i)--\s*\+migrate\s+up\b",
        down=r"(?i)--\s*\+migrate\s+down\b",
        no_transaction=r"(?m)^--\s*\+migrate\s+Up\b.*\bnotransaction",
    ),
    Tool(
        "atlas",
        files=("atlas.sum",),
        signs=("atlas:",),
        signature=r"(?m)^--\s*atlas:(?:txtar|checkpoint|txmode|delimiter)\b",
        names=_ANY,
        order="checkpoint",
        up=r"-- migration\.sql --",
        down=r"-- (?!migration\.sql )\S+ --\s*$",
        no_transaction=r"(?m)^--\s*atlas:txmode\s+none",
        template="atlas",
    ),
    Tool(
        "tern",
        files=("tern.conf", "../tern.conf"),
        signs=("drop below", "tern:", "template"),
        signature=r'---- (?:create above / drop below|tern: disable-tx) ----|\{\{-? *template "[^"]+\.sql"',
        names=r"\d+_[^/]+\.sql",
        keeps_session=False,
        down=r"---- create above / drop below ----",
        no_transaction=r"(?m)^---- tern: disable-tx ----",
        template="go",
    ),
    Tool(
        "node-pg-migrate",
        signs=("up migration",),
        signature=r"(?im)^[ \t]*--[ \t-]*up migration[ \t-]*$",
        names=rf"(?=\d){_ANY}",
        up=r"(?i)--[\s-]*up\s+migration",
        down=r"(?i)--[\s-]*down\s+migration",
    ),
    Tool(
        "play",
        signs=("!ups",),
        signature=r"(?m)^(?:#|--).*!Ups",
        names=r"\d+\.sql",
        order="consecutive",
        is_transaction=False,
        up=r"(?:#|--).*!Ups",
        down=r"(?:#|--).*!Downs",
        template="play",
    ),
    Tool(
        "mybatis",
        files=("../environments/development.properties",),
        signs=("@undo",),
        signature=r"(?im)^--\s*//.*@UNDO",
        first=("bootstrap.sql",),
        down=r"(?i)--\s*//.*@UNDO",
        template="mybatis",
    ),
    Tool(
        "yoyo",
        files=("yoyo.ini", "../yoyo.ini"),
        signs=("depends",),
        signature=r"\A(?:[ \t]*(?:--.*)?\n)*?[ \t]*--[ \t]*depends[ \t]*:",
        names=_ANY,
        order="depends",
        keeps_session=False,
        no_transaction=r"(?im)^--\s*transactional:\s*false",
    ),
    Tool(
        "refinery",
        files=("../refinery.toml", "../Cargo.toml:refinery", "../../Cargo.toml:refinery"),
        names=r"[UV]\d+(?:\.\d+)?__\w+\.sql",
        order="flyway",
    ),
    Tool(
        "flyway",
        own_names=r"(?:[VB]\d[\d._]*|R)__.*",
        names=r"(?:[VB]\d[\d._]*|R)__.*",
        order="flyway",
        restores_session=True,
        template="flyway",
    ),
    Tool(
        "diesel",
        files=("../diesel.toml",),
        own_names=r"(?:\d{14}|\d{4}-\d\d-\d\d-\d{6})[^/]*/up\.sql",
        names=r"[^/]+/up\.sql",
        order="diesel",
    ),
    Tool(
        "sqlx",
        files=("../.sqlx", "../Cargo.toml:sqlx", "../../Cargo.toml:sqlx"),
        names=r"\d+_[^/]*\.sql",
    ),
    Tool(
        "pop",
        files=("../database.yml:dialect", "../config/database.yml:dialect"),
        signs=(".options",),
        signature=r"\{\{-? *index \.Options ",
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
