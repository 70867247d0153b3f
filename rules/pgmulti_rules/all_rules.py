"""Every rule, by id. Importing a module of rules registers them."""

from pgmulti_rules import diagnostics, hazards, layouts, lints, versions
from pgmulti_rules.gates import replication, statements, tables, triggers, volatility
from pgmulti_rules.registry import RULES

__all__ = [
    "RULES",
    "diagnostics",
    "hazards",
    "layouts",
    "lints",
    "replication",
    "statements",
    "tables",
    "triggers",
    "versions",
    "volatility",
]
