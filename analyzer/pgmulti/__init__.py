"""Says whether PostgreSQL batches each write, and why not. Only the names exported here are public."""

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pgmulti.engine.analysis import check, tables
    from pgmulti.engine.results import Diagnostic, Hazard, Reason, Report, Table, Wal, Write
    from pgmulti.source.errors import InputError
    from pgmulti.source.files import Source
    from pgmulti_rules.facts import Location
else:

    def __getattr__(name: str) -> object:
        """The names are loaded on first use, so that a command loads only what it needs."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = importlib.import_module(_HOMES.get(name, "pgmulti.engine.results"))
        return globals().setdefault(name, getattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


_HOMES = {
    "check": "pgmulti.engine.analysis",
    "tables": "pgmulti.engine.analysis",
    "InputError": "pgmulti.source.errors",
    "Source": "pgmulti.source.files",
    "Location": "pgmulti_rules.facts",
}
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
