"""Whether adding a column, or changing its type, makes the server rewrite the table."""

import re
from typing import Literal, NamedTuple

from pgmulti.catalog import objects as o
from pgmulti.catalog import releases
from pgmulti.catalog.bound import Bound
from pgmulti.catalog.store import Catalog
from pgmulti.semantics.folding.conversions import has_constraints
from pgmulti.semantics.folding.folder import Folder
from pgmulti.semantics.names import type_label
from pgmulti.semantics.settings import setting
from pgmulti.semantics.volatility import planned_calls, stored_calls
from pgmulti.source.placeholders import placeholders_in
from pgmulti.source.statement import Origin
from pgmulti_rules.facts import Unknown


class RewriteCause(NamedTuple):
    """Why a table is rewritten. `text` is for people; code goes by `kind`, and by the name of the `column`."""

    kind: Literal["generated", "identity", "domain", "default", "type", "time zone", "expression", "storage"]
    text: str
    column: str = ""


# Unknown if the table may be rewritten, and None if it is not.
Cause = RewriteCause | Unknown | None
# Zones that have never had another offset than zero: by name, as a POSIX specification, a number or an interval.
_ALWAYS_UTC = (
    r"(?:posix/)?(?:(?:etc/)?(?:utc|uct|gmt|gmt[+-]?0|greenwich|universal|zulu)|factory)"
    r"|(?:[a-z]+|<[^>]*>|interval\s*')?\s*[+-]?0+(?:[.:]0+)*(?:\s*(?:hours?|minutes?))?'?"
)


def type_change_cause(catalog: Catalog, old: o.Column, new: o.Column, transform: Bound, at: Origin) -> Cause:
    """`transform` is the USING expression, or the column itself, converted to the new type."""
    before, after = (type_label(catalog, column.type, column.modifiers) for column in (old, new))
    text = f'column "{old.name}" changes {f"from {before} " if before else ""}to {after}'
    through = Folder(catalog).fold(transform).passthrough
    if through is None or through.negated or through.column not in (old.id, ""):
        same_type = (old.type, old.modifiers) == (new.type, new.modifiers)
        return RewriteCause("type", f'column "{old.name}" is recomputed by USING' if same_type else text, old.name)
    if through.doubt or not through.in_utc:
        return through.doubt
    zone = setting(catalog, "timezone")
    if isinstance(zone, Unknown):
        return zone
    if zone is None or zone.lower().endswith("localtime") or placeholders_in(zone):
        message = f"{text}, which is a rewrite unless the session's time zone is UTC"
        return Unknown(
            "unknown-setting", message, "pass --set timezone=UTC, or the zone that the migration runs in", at.location()
        )
    if re.fullmatch(_ALWAYS_UTC, zone.strip().lower()):
        return None
    return RewriteCause("time zone", f"{text} in the time zone {zone}", old.name)


def added_column_cause(catalog: Catalog, column: o.Column) -> Cause:
    name = f'the new column "{column.name}"'
    if column.generated == "virtual":
        return None
    if column.generated:
        return RewriteCause("generated", f"{name} is a stored generated column", column.name)
    if column.identity:
        return RewriteCause("identity", f"{name} is an identity column", column.name)
    # A domain takes no type modifiers, so even an undefined type that has some is not one.
    constrained = False if column.modifiers else has_constraints(catalog, column.type)
    if constrained is True:
        text = f"{name} has the domain {type_label(catalog, column.type)}, which has constraints"
        return RewriteCause("domain", text, column.name)
    found = catalog.type(column.type)
    default = column.default or (found.default if found else None)
    if default and catalog.server < releases.FAST_DEFAULTS:
        return RewriteCause("default", f"{name} has a default", column.name)
    if catalog.server >= releases.PLANS_ADDED_DEFAULTS:
        calls = planned_calls(catalog, default.expression) if default else ()
    else:
        calls = stored_calls(catalog, column.default.expression) if column.default else ()
    if volatile := next((call for call in calls if not call.doubt), None):
        text = f"the default of {name} calls the volatile function {volatile.function}()"
        return RewriteCause("default", text, column.name)
    return calls[0].doubt if calls else constrained or None
