"""Says whether PostgreSQL batches each write, and why not. Only the names exported here are public."""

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
