"""Rules about a migration as a whole, which `check` raises beside its verdicts."""

from pgmulti_rules.registry import describe

describe(
    "lost-multi-insert",
    "lint",
    "warning",
    """The file takes a table that existed before it off the batched COPY path.

    The file's net effect counts, for a COPY that omits every column with a default: a trigger that is added and
    dropped again is no finding. The cause may be a trigger, a default, a function that is relabelled or replaced, a
    domain or an attached partition. For a table listed under `bulk-loaded` it is an error.
    Once that key is set, it is a note for every other table.

    It is a note for a table that is born blocked (a warning if it is `bulk-loaded`).

    Doubt does not hide it. Under a condition, after SQL that cannot be followed, and for a table that has not been
    seen, it is still a warning, and says what it assumes.""",
    "follow the advice for the cause, or suppress the finding if the table is never bulk-loaded",
)
describe(
    "table-rewrite",
    "lint",
    "warning",
    """The statement rewrites a table that existed before the file.

    A rewrite copies every row and rebuilds every index while it holds an ACCESS EXCLUSIVE lock, so nothing can read
    or write the table meanwhile. Only real rewrites are reported. SET TABLESPACE is one: it inserts no rows, but copies
    the table's files under the same lock.

    A rewrite under a condition, or of a table that is in doubt or has not been seen, is still a warning, and says
    what it assumes. Where the answer depends on what was not seen, such as a column's old type, there is only a note.

    No rewrite does not mean no lock. Most forms of ALTER TABLE take that same lock, wait for it behind running
    queries, and may scan the table or rebuild an index under it. pgmulti does not judge locks.""",
    "make the change in steps, or run it when the table can be offline",
)
describe(
    "wal-minimal-sync",
    "lint",
    "warning",
    """Several COPYs in one transaction each scan all of shared_buffers.

    Up to PostgreSQL 12, with `wal_level = minimal`, a COPY into a table that was created or truncated in the same
    transaction skips the WAL and syncs the table when it ends. To find the table's pages it looks at every buffer,
    however few rows it loaded. One such COPY is what the shortcut is for, and is no finding; one for each of several
    tables is a note. 13 syncs once, at commit.

    The settings come from a snapshot or from `--set wal_level=` and `--set shared_buffers=`.""",
    "commit first, load with one COPY, or set wal_level = replica",
)
describe(
    "disabled-trigger-blocks",
    "lint",
    "note",
    """The script turns triggers off before a COPY, which stays row by row because of them.

    DISABLE TRIGGER and `session_replication_role` stop a trigger from firing. COPY only asks whether one exists.""",
    "in one transaction, drop the trigger, load, and create it again",
)
describe(
    "insert-could-copy",
    "lint",
    "note",
    """The file loads 1,000 rows or more into a table by INSERT ... VALUES, and a COPY of them would batch.

    Only statements of several rows of constants count, without ON CONFLICT or RETURNING, into a table without rules
    or row security.""",
    "load the rows with COPY",
)
describe(
    "invalid-suppression",
    "lint",
    "warning",
    """A `-- pgmulti:` comment is malformed, or names a rule that does not exist.

    What is mistyped silences nothing.""",
    "write -- pgmulti: ignore[rule, ...] reason, or ignore-file[rule, ...]",
)
describe(
    "unused-suppression",
    "lint",
    "note",
    """A `-- pgmulti: ignore` comment names a rule that has no finding there.

    It covers the whole next statement and no more; `ignore-file` covers the file.""",
    "remove it, or move it to just before the statement that it is meant for",
)
