"""Rules that the analyzer raises itself: the causes of `unknown`, and faults in the input."""

from pgmulti_rules.registry import describe

describe(
    "unknown-table",
    "unknown",
    "note",
    """The input does not create this table or view, or not all of it.

    It may have a trigger or a default that was not seen, so the verdict is unknown unless something seen blocks.""",
    "pass the DDL that creates it with --schema",
)
describe(
    "unknown-function",
    "unknown",
    "note",
    """A function or operator is neither built in nor created by the input, or it is not clear which one is meant.

    Built-ins are those of the profile's server version. Contrib extensions count after their CREATE EXTENSION.""",
    "pass its CREATE FUNCTION or CREATE EXTENSION with --schema",
)
describe(
    "unknown-type",
    "unknown",
    "note",
    """A column's type is neither built in nor created by the input.

    It may be a domain with a volatile default or a constraint, and its casts are not known.""",
    "pass its CREATE TYPE, CREATE DOMAIN or CREATE EXTENSION with --schema",
)
describe(
    "unknown-value",
    "unknown",
    "note",
    """The answer depends on a value that only the server can work out.

    The planner may fold a volatile call away, depending on the result of an immutable function. Analysis never runs
    its input.""",
    "write the constant out, or try the statement on a server",
)
describe(
    "unknown-setting",
    "unknown",
    "note",
    """The answer depends on a server setting that the input does not set.

    From PostgreSQL 12, changing between `timestamp` and `timestamptz` rewrites the table unless the session's time
    zone is UTC.""",
    "pass it with --set NAME=VALUE",
)
describe(
    "unknown-wrapper",
    "unknown",
    "note",
    """A foreign table's wrapper is not postgres_fdw.

    Each wrapper decides in its own code whether it batches.""",
    "see the wrapper's documentation for batch inserts",
)
describe(
    "unfilled-placeholder",
    "unknown",
    "note",
    """A placeholder or psql variable without a value stands where the answer depends on it.

    A placeholder for a plain value, as in a WHERE clause, needs none.""",
    "pass it with --var NAME=VALUE",
)
describe(
    "not-analyzed",
    "unknown",
    "note",
    """SQL that may change the schema cannot be followed.

    The tables that it could have changed are `unknown` from there on, and only those.""",
    "run `pgmulti snapshot` on a database that has run this SQL, and pass that file with --schema",
)
describe(
    "syntax-error",
    "diagnostic",
    "error",
    """PostgreSQL's parser rejects the statement.

    The rest of the file is still judged. If the statement is DDL, the tables that it names are then `unknown`.""",
    "correct the statement",
)
describe(
    "unreadable-input",
    "diagnostic",
    "error",
    """The text is not valid in its encoding, is cut short or has a stray backslash, or an include cannot be read.

    The other statements and files are still judged.""",
    "pass the whole script and its includes, as UTF-8 or in the encoding that SET client_encoding names",
)
describe(
    "rejected-statement",
    "diagnostic",
    "error",
    """The server would refuse the statement, given the statements before it and the profile's version.

    It changes nothing and writes nothing. Only certain failures are reported, such as a name that is taken, a
    DROP that other objects depend on, a value for a generated column, a COPY FREEZE that is not allowed or a write
    into a read-only foreign table: this is no full validation.""",
    "correct the statement, or check the order of the files and --profile",
)
describe(
    "row-security",
    "lint",
    "warning",
    """The server refuses COPY FROM into a table whose row security applies to the role that runs it.

    Superusers and roles with BYPASSRLS are exempt, and so is the table's owner unless it has FORCE ROW LEVEL SECURITY.
    `SET row_security = off` exempts no one. The COPY's verdict is the one for an exempt role.

    It is a warning where the script has set a role that is not exempt, with SET ROLE or SET SESSION AUTHORIZATION. A
    role that the input does not create is taken to be an ordinary one. Where the role or the table's owner is not
    known, it is a note.""",
    "COPY into a temporary table, then INSERT ... SELECT from it: the policies still check each row, one by one",
)
describe(
    "unrecognized-reloption",
    "diagnostic",
    "error",
    """The table option `append_optimized` exists only in a proposed patch.

    Released servers refuse the statement. The rest is judged as if the option had been left out.""",
    "remove the option, or use --profile append-optimized for a patched server",
)
describe(
    "unknown-access-method",
    "unknown",
    "note",
    """Under a profile where each table access method decides for itself, the table's is not heap.

    Only its own code says whether it has the new callbacks.""",
    'declare it in a profile that extends this one: access-method = { basis = "source", batching = ["NAME"] }',
)
describe(
    "unknown-minor-version",
    "unknown",
    "note",
    """The answer differs between minor versions of the profile's release.

    From 14 on, the minors since August 2026 do not inline a STRICT SQL function that has ANY or ALL over an array that
    may be empty. The earlier ones do.""",
    "try the statement on your server",
)
describe(
    "unknown-plan",
    "unknown",
    "note",
    """The profile looks at the output list of the plan's top node, and the planner chooses that node.

    A volatile call under a sort, a limit, an aggregate or a subquery may or may not end up there.""",
    "see whether the call is in the first Output line of EXPLAIN (VERBOSE)",
)
