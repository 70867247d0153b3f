"""The scripts of `dotnet ef migrations script`, which hold many migrations."""

import re
from collections.abc import Iterator

from pgmulti.source.events import Event, Guarded, MigrationStart
from pgmulti.source.statement import Edit, Statement

# The history table can be given any name, but has this column, or its snake_case form.
_ID = r'"?(?:MigrationId|migration_id)"?'
_TABLE = r'(?:(?:\w+|"[^"]+")\.)?"?(?P<table>[^"\s(]+)"?'
_CREATES_HISTORY = rf"CREATE TABLE IF NOT EXISTS {_TABLE}\s*\(\s*{_ID}"
_RECORDS = rf"""INSERT INTO (?:\S*"__EFMigrationsHistory"|{_TABLE} \({_ID}, "?(?:ProductVersion|product_version))"""
_GUARD = (
    r"DO \$\w*\$\s*BEGIN\s+IF "
    rf"(?P<guard>NOT EXISTS\s*\(SELECT 1 FROM {_TABLE} WHERE {_ID} = '(?P<migration>[^']+)'\))"
)


def as_migrations(events: Iterator[Event], path: str) -> Iterator[Event]:
    """A migration ends where it is recorded. With --idempotent, each statement first asks whether it has been."""
    is_whole_history = False
    for event in events:
        if type(event) is not Statement:
            yield event
            continue
        is_whole_history |= re.match(_CREATES_HISTORY, event.text) is not None
        is_last = re.search(_RECORDS, event.text) is not None
        if found := re.match(_GUARD, event.text):
            holds = Edit(*found.span("guard"), "true")
            yield Guarded(event, holds, found["migration"], is_last, found["table"] if is_whole_history else "")
        else:
            yield event
        if is_last:
            yield MigrationStart(path)
