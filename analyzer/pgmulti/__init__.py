"""Says whether PostgreSQL batches each write, and why not. Only the names exported here are public."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pgmulti.engine.api import check, tables
    from pgmulti.engine.results import Diagnostic, Hazard, Reason, Report, Table, Wal, Write
    from pgmulti.source.errors import InputError
    from pgmulti.source.reading.files import Source
    from pgmulti_rules.facts import Location

__all__ = [
    "Diagnostic",
    "Hazard",
    "InputError",
    "Location",
    "Reason",
    "Report",
    "Source",
    "Table",
    "Wal",
    "Write",
    "check",
    "tables",
]


def __getattr__(name: str) -> object:
    """Loads the API on first use, since the command line imports this package before it can set anything up."""
    if name not in __all__:
        raise AttributeError(f"module 'pgmulti' has no attribute {name!r}")
    from pgmulti.engine import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
