"""Random migration histories over a few tables, each ending in a write."""

from functools import cache
from typing import NamedTuple

from hypothesis import strategies as st

import pgmulti
from support.cases import JUDGED


class Script(NamedTuple):
    text: str
    profile: str
    name: str = ""


_START = """\
CREATE EXTENSION pgcrypto;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN NEW; END$$;
CREATE FUNCTION pick() RETURNS float8 LANGUAGE plpgsql {volatility} AS $$BEGIN RETURN 1; END$$;
CREATE DOMAIN score AS float8 DEFAULT {value};
CREATE TABLE crate (n int, at timestamp, b {type} {default});
CREATE TABLE scan (n int, at timestamp, b {type} {default}) PARTITION BY LIST (n);
CREATE TABLE scan_1 PARTITION OF scan FOR VALUES IN (1);
CREATE TABLE scan_2 PARTITION OF scan FOR VALUES IN (2);
"""
_CHANGES = (
    "CREATE TRIGGER {trigger} {timing} INSERT ON {table} FOR EACH {level} EXECUTE FUNCTION touch();",
    "CREATE OR REPLACE TRIGGER {trigger} {timing} INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION touch();",
    "DROP TRIGGER {trigger} ON {table};",
    "ALTER TRIGGER early ON {table} RENAME TO late;",
    "ALTER TABLE {table} DISABLE TRIGGER ALL;",
    "ALTER TABLE {root} ALTER b SET DEFAULT {value};",
    "ALTER TABLE {root} ALTER b DROP DEFAULT;",
    "ALTER TABLE {root} ADD c {type} {default};",
    "ALTER TABLE {root} DROP b;",
    "ALTER TABLE {root} RENAME b TO c;",
    "ALTER TABLE scan DETACH PARTITION scan_2;",
    "ALTER TABLE crate SET (append_optimized = on);",
    "ALTER DOMAIN score SET DEFAULT {value};",
    "ALTER DOMAIN score DROP DEFAULT;",
    "ALTER FUNCTION pick() {volatility};",
    "DROP FUNCTION pick() CASCADE;",
    "DROP FUNCTION touch() CASCADE;",
    "DROP EXTENSION pgcrypto CASCADE;",
    "DROP DOMAIN score CASCADE;",
    "SET timezone = 'UTC';",
)
_WRITES = (
    "COPY {table} (n) FROM 'rows';",
    "COPY {root} (n) FROM 'rows';",
    "COPY {root} FROM 'rows' WHERE n > {value};",
    "INSERT INTO crate (n) SELECT generate_series(1, 9);",
    "ALTER TABLE {root} ADD d {type} {default};",
    "ALTER TABLE {root} ALTER at TYPE timestamptz;",
)
# The analyzer takes a name that it does not know for an unseen object, so it does not reject these after a DROP.
_DROPPED_WITH = {
    "touch": "touch",
    "pick": "pick",
    "score": "score",
    "gen_random_bytes": "pgcrypto",
    "pgcrypto": "pgcrypto",
}
_VALUES = ("0", "random()", "pick()", "pick() + random()", "length(gen_random_bytes(4))", "coalesce(1, random())")
_WORDS = {
    "table": ("crate", "scan", "scan_1", "scan_2"),
    "root": ("crate", "scan"),
    "trigger": ("early", "late"),
    "timing": ("BEFORE", "BEFORE", "AFTER"),
    "level": ("ROW", "ROW", "STATEMENT"),
    "volatility": ("STABLE", "VOLATILE"),
    "type": ("float8", "score"),
    "value": _VALUES,
    "default": ("", "", "", *(f"DEFAULT {value}" for value in _VALUES)),
}


@cache
def _filled(templates: tuple[str, ...]) -> st.SearchStrategy[str]:
    def fill(template: str) -> st.SearchStrategy[str]:
        used = {name: st.sampled_from(words) for name, words in _WORDS.items() if f"{{{name}}}" in template}
        return st.fixed_dictionaries(used).map(template.format_map)

    return st.one_of(map(fill, templates))


@st.composite
def histories(draw: st.DrawFn) -> Script:
    """Without the statements that the server would reject."""
    profile = draw(st.sampled_from(["pg18", "append-optimized"]))
    lines = draw(_filled((_START,))).splitlines() + draw(st.lists(_filled(_CHANGES), max_size=6))
    lines += (JUDGED, draw(_filled(_WRITES)))
    report = pgmulti.check(pgmulti.Source("history.sql", "\n".join(lines)), profile=profile)
    rejected = {each.line for each in report.diagnostics if each.severity == "error"}
    kept, dropped = [], set()
    for number, line in enumerate(lines, 1):
        if number not in rejected and not any(name in line for name in dropped):
            kept.append(line)
            dropped |= {name for name, owner in _DROPPED_WITH.items() if line.startswith("DROP") and owner in line}
    return Script("\n".join([*kept, ""]), profile)
