"""Checks that run on the server, and stop what guard.py cannot see in a script's text.

`may_commit` runs before each commit, and fails if the transaction wrote to a shared catalog. `checked` sees assembled
SQL just before it runs, since no rollback undoes a COPY to a file or a call of dblink.
"""

import re
from dataclasses import dataclass

import psycopg
from psycopg import sql

from pgmulti.server.verify.guard import OUTSIDE_FUNCTIONS, OUTSIDE_STATEMENTS
from pgmulti.server.verify.routine_bodies import QUERY_RUNNERS, Edit, edited, statements, with_checks
from pgmulti.server.verify.wal_reader import Connection, one_row
from pgmulti.source.errors import InputError

# query_canceled is the one error that EXCEPTION WHEN OTHERS lets through. SCHEMA marks the error as ours.
_FUNCTIONS = r"""
CREATE SCHEMA {schema};
GRANT USAGE ON SCHEMA {schema} TO PUBLIC;

CREATE FUNCTION {schema}.refuse(what text) RETURNS void LANGUAGE plpgsql STRICT AS $$
BEGIN
  RAISE query_canceled USING MESSAGE = what, SCHEMA = {name};
END$$;

CREATE FUNCTION {schema}.shared_write() RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT current_setting('track_counts')::boolean THEN
    RETURN 'turning off track_counts hides whether a statement';
  END IF;
  RETURN (
    SELECT 'a change to the shared catalog ' || min(catalog::regclass::text) FROM unnest({catalogs}::oid[]) catalog
    WHERE pg_stat_get_xact_tuples_inserted(catalog) + pg_stat_get_xact_tuples_updated(catalog)
          + pg_stat_get_xact_tuples_deleted(catalog) > 0
       OR catalog IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'));
END$$;

CREATE FUNCTION {schema}.may_commit() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  SET CONSTRAINTS ALL IMMEDIATE;  -- Runs the deferred triggers, as the commit is about to.
  PERFORM {schema}.refuse({schema}.shared_write());
  RETURN true;
END$$;

CREATE FUNCTION {schema}.checked(code text) RETURNS text LANGUAGE plpgsql STRICT
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  plain text;
  start text;
BEGIN
  -- With its comments too, since what looks like one may stand in a dollar-quoted string.
  FOREACH plain IN ARRAY ARRAY[regexp_replace(code, {comment}, E'\\1 ', 'g'), code] LOOP
    plain := lower(regexp_replace(replace(plain, '"', ' '), '[[:space:]]+', ' ', 'g') COLLATE "C");
    start := {start};
    IF plain ~ (start || {holds_code}) THEN
      start := {start_in_code};
      IF plain ~ (start || {unchecked_code}) OR plain ~ {other_language} THEN
        PERFORM {schema}.refuse('assembled code that itself assembles SQL or commits hides whether it');
      END IF;
    END IF;
    PERFORM {schema}.refuse('assembled SQL (' || left(coalesce(
      substring(plain FROM start || {statement}), substring(plain FROM {call})), 60) || ')');
  END LOOP;
  RETURN code;
END$$;
"""
# In the server's dialect, for lower-case text with single spaces. The one capturing group is shown to the user.
_PATTERNS = {
    "comment": r"('(?:[^']|'')*')|--[^\n\r]*|/\*(?:[^*]|\*+[^*/])*\*+/",
    "start": r"(?:^|;|\*/) ?",
    "start_in_code": r"(?:^|[;'$]|\*/|\\[nrt]|\m(?:begin|atomic|then|else|loop)\M) ?",
    "holds_code": r"(?:do|create (?:or replace )?(?:function|procedure))\M",
    "unchecked_code": r"(?:commit ?(?:;|and\M)|(?:(?:return query|(?:for|open) [^;]* (?:in|for)) )?"
    r"execute\M(?! ?pgmulti_verify_\w+\.checked| on\M))",
    "other_language": r"\mlanguage ?'? ?pl(?!pgsql\M)",
    "statement": "("
    + OUTSIDE_STATEMENTS.replace(r"\b", r"\y").replace(r" \. ", r" ?\. ?")
    + r"|copy(?=\M.*\m(?:to|from) ?(?:program\M|(?:e|u&)?'|\$))"
    + r"|(?:grant|revoke)(?= [^;]*\mon (?:database|tablespace|parameter) (?!to |from )"
    + r"| (?![^;]*\mon\M)[^;]*\m(?:to|from)\M))",
    "call": rf"\m({OUTSIDE_FUNCTIONS}|{QUERY_RUNNERS}) ?\((?! ?pgmulti_verify_\w+\.checked)",
}
# pg_shdepend also records the owners and grantees of the scratch database's own objects, and those rows go with it.
_SHARED_CATALOGS = """SELECT array_agg(oid)::text FROM pg_class
WHERE relisshared AND relkind = 'r' AND relname <> 'pg_shdepend'"""
_COMMITS = re.compile(r"(?:commit|end)\b(?! prepared)|prepare transaction ['$eE]")
_ROLLS_BACK = re.compile(r"(?:rollback|abort)\b(?!(?: work| transaction)? to\b| prepared)")


@dataclass(frozen=True)
class CheckedQuery:
    """The text to send, and where the session must run the commit check in the same transaction."""

    text: str
    check_before: bool = False
    check_after: bool = False


class ServerChecks:
    """The checks on the server.

    Their functions are in a schema named like the scratch database, so in any other database no commit succeeds.
    """

    def __init__(self, scratch: Connection) -> None:
        self._schema = scratch.info.dbname
        self.check = f"SELECT {self._schema}.may_commit()"
        if one_row(scratch, "SHOW track_counts")[0] != "on":
            raise InputError(
                "track_counts is off, and verify needs it to see changes to roles and databases:"
                " turn it on, as a superuser can with --set track_counts=on"
            )
        literals = _PATTERNS | {"name": self._schema, "catalogs": one_row(scratch, _SHARED_CATALOGS)[0]}
        values = {name: sql.Literal(value) for name, value in literals.items()}
        scratch.execute(sql.SQL(_FUNCTIONS).format(schema=sql.Identifier(self._schema), **values))

    def refused(self, error: psycopg.Error) -> str | None:
        """What the checks stopped, if `error` is theirs."""
        is_ours = isinstance(error, psycopg.errors.QueryCanceled) and error.diag.schema_name == self._schema
        return error.diag.message_primary if is_ours else None

    def prepare(self, text: str, in_transaction: bool, has_failed: bool) -> CheckedQuery:
        """`text` with its checks, for a session in the given state. Several statements stay one query."""
        text = with_checks(text, self._schema)
        found = statements(text)
        edits: list[Edit] = []
        commits_implicitly = False
        for each in found:
            head = " ".join(token.name for token in each[:6])
            commits = _COMMITS.match(head) is not None
            if commits and not has_failed and (in_transaction or commits_implicitly):
                edits.append((each[0].start, each[0].start, f"{self.check}; "))
            if commits or _ROLLS_BACK.match(head):
                in_transaction, commits_implicitly = head.endswith(" and chain"), False
            else:
                in_transaction |= each[0].name in ("begin", "start")
                commits_implicitly = not in_transaction
            has_failed = False
        if len(found) == 1:
            return CheckedQuery(text, check_before=bool(edits), check_after=commits_implicitly)
        if commits_implicitly:
            edits.append((found[-1][-1].end, found[-1][-1].end, f"; {self.check}"))
        return CheckedQuery(edited(text, edits))
