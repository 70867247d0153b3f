"""Every rule, by id. Importing a module of rules registers them."""

from pgmulti_rules import cautions, diagnostics, lints, replication, statements, tables, triggers, versions, volatility
from pgmulti_rules.registry import RULES

__all__ = [
    "RULES",
    "cautions",
    "diagnostics",
    "lints",
    "replication",
    "statements",
    "tables",
    "triggers",
    "versions",
    "volatility",
]
