"""Frameworks whose migrations are code, and how each gives its SQL. docs/frameworks.md has the recipes."""

from typing import NamedTuple

from pgmulti.source.layouts.common import text_or_nothing

_SEARCHED_LENGTH = 1 << 13


class Framework(NamedTuple):
    """A framework, known by a migration with its `suffix` that has one of its `signatures`.

    `dump` is where it writes the whole schema, relative to the folder of the migrations.
    """

    name: str
    suffix: str
    signatures: tuple[str, ...]
    advice: str
    dump: str = ""


_FRAMEWORKS = (
    Framework(
        "Django",
        ".py",
        ("django.db", "migrations.Migration"),
        "write each migration's SQL with `manage.py sqlmigrate`, applying each to a scratch database in turn "
        "(docs/frameworks.md has the loop), and pass that folder",
    ),
    Framework(
        "Alembic",
        ".py",
        ("down_revision", "from alembic"),
        "run `alembic upgrade head --sql > migrations.sql`, and pass that file",
    ),
    Framework(
        "Rails",
        ".rb",
        ("ActiveRecord::Migration", "ActiveRecord::Schema"),
        "set `config.active_record.schema_format = :sql`, run `bin/rails db:schema:dump`, and pass db/structure.sql; "
        "schema.rb has no triggers",
        dump="../structure.sql",
    ),
    Framework(
        "EF Core",
        ".cs",
        ("EntityFrameworkCore", "MigrationBuilder"),
        "run `dotnet ef migrations script --output migrations.sql`, and pass that file",
    ),
)


def framework_of(path: str) -> Framework | None:
    candidates = [framework for framework in _FRAMEWORKS if path.endswith(framework.suffix)]
    text = text_or_nothing(path, _SEARCHED_LENGTH) if candidates else ""
    return next((each for each in candidates if any(signature in text for signature in each.signatures)), None)


def why_not_sql(files: list[str]) -> str:
    """What to tell a user who gave only these files, none of which is SQL."""
    for file in files:
        if framework := framework_of(file):
            return f"{framework.name}'s migrations are not SQL; {framework.advice}"
    return ""
