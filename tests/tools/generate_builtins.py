"""Read built-in and contrib functions, operators, casts and types off real servers, into the analyzer's data.

Run it with all versions installed (`PGMULTI_TEST_VERSIONS=all tests/run` installs them):

    PGMULTI_TEST_VERSIONS=all PYTHONPATH=tests .venv/bin/python tests/tools/generate_builtins.py

That keeps what is known of the version after those, which no registry has yet. To read it from a build:

    PYTHONPATH=tests .venv/bin/python tests/tools/generate_builtins.py --next BUILD/bin

A contrib extension that the build has not installed is taken to be as in the version before.

Given the paths of installations, it reads only the extensions of `OUTSIDE_CONTRIB` that they have:

    PYTHONPATH=tests .venv/bin/python tests/tools/generate_builtins.py /usr/lib/postgresql/15
"""

import argparse
import itertools
import json
from collections import defaultdict
from pathlib import Path

import psycopg
from psycopg import sql

from pgmulti.catalog.builtins import FOLDER
from support.extension_servers import extension_server
from support.postgres import MAJORS, Installation, installations_under_test, running

NEXT = MAJORS[-1] + 1
# Their releases are not tied to PostgreSQL's, so what one server has is taken to hold for every version.
OUTSIDE_CONTRIB = (
    "address_standardizer",
    "address_standardizer_data_us",
    "pg_cron",
    "pg_partman",
    "postgis",
    "postgis_raster",
    "postgis_sfcgal",
    "postgis_tiger_geocoder",
    "postgis_topology",
    "timescaledb",
    "vector",
)

# Each view gives an object's package (pg_catalog or its extension) and its id in the generated files.
VIEWS = """
CREATE TEMP VIEW member AS
    SELECT classid, objid, extname::text AS package FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
    WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e' AND extname <> 'plpgsql';
CREATE FUNCTION pg_temp.other_schema(text, oid) RETURNS text LANGUAGE sql AS $$
    SELECT '@' || nspname FROM pg_namespace n, pg_extension WHERE n.oid = $2 AND extname = $1 AND extnamespace <> $2 $$;
CREATE TEMP TABLE type_id AS
    WITH scalar AS (
        SELECT t.oid, typarray, coalesce(package || ':', '') || typname AS id,
               coalesce(package, CASE WHEN typnamespace = 11 THEN 'pg_catalog' END) AS package
        FROM pg_type t LEFT JOIN member ON (classid, objid) = ('pg_type'::regclass, t.oid)
        WHERE t.oid NOT IN (SELECT typarray FROM pg_type))
    SELECT oid AS type_oid, id, package FROM scalar
    UNION ALL SELECT typarray, id || '[]', NULL FROM scalar WHERE typarray <> 0;
CREATE FUNCTION pg_temp.ids(oid[]) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(id, ',' ORDER BY n), '')
    FROM unnest($1) WITH ORDINALITY u (type_oid, n) JOIN type_id USING (type_oid) $$;
CREATE TEMP TABLE function_id AS
    SELECT p.oid AS function_oid,
           coalesce(package || ':', '') || proname || '(' || pg_temp.ids(proargtypes::oid[]) || ')' AS id,
           coalesce(package, CASE WHEN pronamespace = 11 THEN 'pg_catalog' END) AS package
    FROM pg_proc p LEFT JOIN member ON (classid, objid) = ('pg_proc'::regclass, p.oid);
"""
QUERIES = {
    "functions": """
        SELECT package, proname, pg_temp.ids(proargtypes::oid[]), pg_temp.ids(ARRAY[prorettype]),
               concat(provolatile, {kind}, CASE WHEN proisstrict THEN '!' END, CASE WHEN proretset THEN '*' END,
                      CASE WHEN provariadic <> 0 THEN '+' END),
               procost::text, pronargdefaults, inputs, pg_temp.ids(output_types),
               concat(outputs, pg_temp.other_schema(package, pronamespace))
        FROM pg_proc p JOIN function_id ON function_oid = p.oid, LATERAL (
            SELECT string_agg(name, ',' ORDER BY n) FILTER (WHERE coalesce(mode, 'i') IN ('i', 'b', 'v')) AS inputs,
                   string_agg(name, ',' ORDER BY n) FILTER (WHERE mode IN ('o', 'b', 't')) AS outputs,
                   array_agg(type ORDER BY n) FILTER (WHERE mode IN ('o', 'b', 't')) AS output_types
            FROM unnest(proargnames, proargmodes, proallargtypes) WITH ORDINALITY u (name, mode, type, n)) arguments
        WHERE NOT 'internal'::regtype = ANY (proargtypes::oid[])
           OR p.oid IN (SELECT oprcode FROM pg_operator UNION SELECT castfunc FROM pg_cast)""",
    "operators": """
        SELECT coalesce(m.package, 'pg_catalog'), oprname, pg_temp.ids(ARRAY[oprleft, oprright]), id
        FROM pg_operator o JOIN function_id ON function_oid = oprcode
        LEFT JOIN member m ON (classid, objid) = ('pg_operator'::regclass, o.oid)
        WHERE oprright <> 0""",
    "casts": """
        SELECT coalesce(m.package, 'pg_catalog'),
               pg_temp.ids(ARRAY[castsource]) || '>' || pg_temp.ids(ARRAY[casttarget]), castcontext, castmethod, id
        FROM pg_cast c LEFT JOIN function_id ON function_oid = castfunc
        LEFT JOIN member m ON (classid, objid) = ('pg_cast'::regclass, c.oid)""",
    "types": """
        SELECT package, typname, typtype, typcategory,
               concat(CASE WHEN typispreferred THEN 'p' END,
                      CASE WHEN typnotnull OR t.oid IN (SELECT contypid FROM pg_constraint) THEN 'c' END),
               pg_temp.ids(ARRAY[typbasetype, (SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid), {range}]),
               typlen, concat(CASE typalign WHEN 'c' THEN 1 WHEN 's' THEN 2 WHEN 'i' THEN 4 ELSE 8 END,
                              pg_temp.other_schema(package, typnamespace))
        FROM pg_type t JOIN type_id ON type_oid = t.oid""",
    "wrappers": """
        SELECT package, fdwname, fdwhandler::regproc::text
        FROM pg_foreign_data_wrapper w
        JOIN member ON (classid, objid) = ('pg_foreign_data_wrapper'::regclass, w.oid)""",
    "control": """
        SELECT extname, extname, schema, array_to_string(requires, ',')
        FROM pg_extension JOIN pg_available_extension_versions ON (name, version) = (extname, extversion)""",
    "release": "SELECT extname, extname, extversion FROM pg_extension",
}


def read_database(server, database, extensions):
    """(package, kind, name, row) for everything in pg_catalog and in the extensions."""
    dialect = {
        "kind": "prokind"
        if server.major >= 11
        else "CASE WHEN proisagg THEN 'a' WHEN proiswindow THEN 'w' ELSE 'f' END",
        "range": "(SELECT rngtypid FROM pg_range WHERE rngmultitypid = t.oid)" if server.major >= 14 else "0",
    }
    with psycopg.connect(server.dsn(database), autocommit=True) as connection:
        for name in extensions:
            connection.execute(sql.SQL("CREATE EXTENSION IF NOT EXISTS {} CASCADE").format(sql.Identifier(name)))
        connection.execute(VIEWS)
        return {
            (package, kind, name, "|".join("" if field is None else str(field) for field in fields))
            for kind, query in QUERIES.items()
            for package, name, *fields in connection.execute(query.format(**dialect))
            if package
        }


def read_server(server):
    """The entries of pg_catalog and of contrib."""
    # A system's server may have extensions besides contrib.
    available = server.execute("SELECT name FROM pg_available_extensions WHERE name !~ 'pl(perl|python|tcl)|pglogical'")
    with server.scratch() as database:
        entries = read_database(server, database, [name for (name,) in available if name not in OUTSIDE_CONTRIB])
    return {entry for entry in entries if entry[1] != "release"}


def read_outside_contrib(prefix):
    """The entries of the extensions of `OUTSIDE_CONTRIB` that an installation has."""
    with extension_server(prefix) as server:
        available = {name for (name,) in server.execute("SELECT name FROM pg_available_extensions")}
        # pg_cron can only be created in the database `postgres`.
        entries = read_database(server, "postgres", sorted(available & {*OUTSIDE_CONTRIB}))
    return {entry for entry in entries if entry[0] in OUTSIDE_CONTRIB}


def spans(versions):
    for _, run in itertools.groupby(enumerate(sorted(versions)), lambda pair: pair[1] - pair[0]):
        first, *rest = (version for _, version in run)
        yield f"{first}-{rest[-1]}" if rest else str(first)


def as_json(kinds):
    """One name a line, for readable diffs."""
    blocks = (
        f'"{kind}": {{\n'
        + ",\n".join(f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in names.items())
        + "\n}"
        for kind, names in kinds.items()
    )
    return "{\n" + ",\n".join(blocks) + "\n}\n"


def read_generated():
    """The versions of each entry of pg_catalog and of contrib, as the files have them now."""
    versions = defaultdict(list)
    for path in Path(FOLDER).glob("*.json"):
        if path.stem in OUTSIDE_CONTRIB:
            continue
        for kind, names in json.loads(path.read_text(encoding="utf-8")).items():
            for name, rows in names.items():
                for span, _, row in (each.partition("|") for each in rows):
                    first, _, last = span.partition("-")
                    versions[path.stem, kind, name, row] += range(int(first), int(last or first) + 1)
    return versions


def read_next_version(bindir):
    with running(Installation(NEXT, str(NEXT), Path(bindir))) as server:
        [(number,)] = server.execute("SHOW server_version_num")
        if int(number) // 10000 != NEXT:
            raise SystemExit(f"{bindir} is not a build of PostgreSQL {NEXT}")
        entries = read_server(server)
    installed = {package for package, *_ in entries}
    versions = defaultdict(list)
    for entry, majors in read_generated().items():
        versions[entry] = [major for major in majors if major != NEXT]
        if entry[0] not in installed and MAJORS[-1] in majors:
            entries.add(entry)
    for entry in entries:
        versions[entry].append(NEXT)
    return {entry: majors for entry, majors in versions.items() if majors}


def read_all_versions():
    installations = installations_under_test()
    if [installation.major for installation in installations] != list(MAJORS):
        raise SystemExit("all versions are needed: set PGMULTI_TEST_VERSIONS=all")
    versions = defaultdict(list, {entry: [NEXT] for entry, majors in read_generated().items() if NEXT in majors})
    for installation in installations:
        with running(installation) as server:
            for entry in read_server(server):
                versions[entry].append(server.major)
    return versions


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    sources = parser.add_mutually_exclusive_group()
    sources.add_argument("prefixes", nargs="*", default=[], metavar="INSTALLATION")
    sources.add_argument("--next", metavar="BINDIR")
    options = parser.parse_args()
    if prefixes := options.prefixes:
        versions = {entry: MAJORS for prefix in prefixes for entry in read_outside_contrib(prefix)}
    else:
        versions = read_next_version(options.next) if options.next else read_all_versions()
    packages = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for (package, kind, name, row), majors in sorted(versions.items()):
        packages[package][kind][name] += [f"|{row}"] if prefixes else (f"{span}|{row}" for span in spans(majors))
    Path(FOLDER).mkdir(exist_ok=True)
    for package, kinds in packages.items():
        Path(FOLDER, f"{package}.json").write_text(as_json(kinds), encoding="utf-8")


if __name__ == "__main__":
    main()
