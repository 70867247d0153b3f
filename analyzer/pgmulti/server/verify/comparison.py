"""Compares the analyzer's verdicts on one statement with the insert records that it wrote to the WAL."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pgmulti.engine.results import Table, Verdict
from pgmulti.engine.verify_results import Comparison, Inserts, Outcome
from pgmulti.server.verify.trigger_writes import FIRST_USER_ID as FIRST_USER_ID
from pgmulti.server.verify.trigger_writes import TriggerCode, trigger_code
from pgmulti.server.verify.wal_reader import Connection
from pgmulti_rules.facts import Location

# The relkinds of a TOAST table, a partitioned table and a view.
_NOT_COMPARED = ("t", "p", "v")
# Runs in the script's session, which alone sees its uncommitted tables, under any search path and client encoding.
_RELATIONS = f"""
WITH RECURSIVE named AS (
  SELECT c.oid, relfilenode, relkind::text, relpersistence::text, relam, relispartition,
         pg_catalog.convert_to(CASE relpersistence WHEN 't' THEN 'pg_temp' ELSE nspname::text END
                               || '.' || relname, 'UTF8') AS name
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  WHERE c.oid >= {FIRST_USER_ID} AND relkind IN ('r', 'm', 'p', 'f', 't', 'v')
), wanted AS (
  SELECT * FROM named WHERE relfilenode::bigint = ANY (%s::bigint[]) OR name = ANY (%s::bytea[])
), above (leaf, oid) AS (
  SELECT oid, oid FROM wanted WHERE relispartition
  UNION ALL SELECT leaf, inhparent FROM above JOIN pg_catalog.pg_inherits ON inhrelid = above.oid
)
SELECT name, relfilenode, relkind::bytea, relpersistence::bytea, relam NOT IN (0, 2),
       ARRAY(SELECT named.name FROM above JOIN named USING (oid) WHERE leaf = wanted.oid)
FROM wanted ORDER BY name
"""


class Prediction(NamedTuple):
    """The analyzer's verdict on one write."""

    operation: str
    table: Table


class Relation(NamedTuple):
    """A row of pg_class on the server. `lineage` names a partition and its ancestors."""

    name: str
    filenode: int
    kind: str
    persistence: str
    has_other_method: bool
    lineage: tuple[str, ...]
    is_written_by_triggers: bool = False

    @property
    def hidden_because(self) -> str:
        if self.kind == "f":
            return "a foreign table's rows are not in this database's WAL"
        if self.persistence != "p":
            return f"{'an unlogged' if self.persistence == 'u' else 'a temporary'} table writes no WAL"
        return "the table's access method wrote no heap records" if self.has_other_method else ""


class Evidence(NamedTuple):
    """What the WAL shows: `inserts` by relfilenode. `unobservable` says why they miss the statement's own write."""

    inserts: Mapping[int, Inserts]
    wal_level: str
    unobservable: str = ""


def find_relations(session: Connection, predictions: Sequence[Prediction], evidence: Evidence) -> list[Relation]:
    tables = (table for _, whole in predictions for table in (whole, *whole.partitions))
    names = [table.target.encode(errors="replace") for table in tables]
    rows = session.execute(_RELATIONS, [list(evidence.inserts), names])
    relations = [
        Relation(name.decode(), filenode, kind.decode(), persistence.decode(), other, tuple(map(bytes.decode, above)))
        for name, filenode, kind, persistence, other, above in rows
    ]
    written = [each for each in relations if each.filenode in evidence.inserts and each.kind not in _NOT_COMPARED]
    is_explained = all(evidence.inserts[each.filenode].verdict == _predicted(predictions, each) for each in written)
    code = TriggerCode() if is_explained else trigger_code(session)
    return [each._replace(is_written_by_triggers=code.may_write((each.name, *each.lineage))) for each in relations]


def _verdict_for(prediction: Prediction, relation: Relation) -> Table | None:
    whole = prediction.table
    if leaf := next((table for table in whole.partitions or (whole,) if table.target == relation.name), None):
        return leaf
    # The analyzer may know that there are partitions that it has not seen.
    covers_all = whole.verdict in ("unknown", "single") or not whole.partitions
    return whole if whole.target in relation.lineage and covers_all else None


def _combined(verdicts: set[Verdict]) -> Verdict | None:
    if "unknown" in verdicts:
        return "unknown"
    return "mixed" if len(verdicts) > 1 else next(iter(verdicts), None)


def _predicted(predictions: Sequence[Prediction], relation: Relation) -> Verdict | None:
    return _combined({table.verdict for each in predictions if (table := _verdict_for(each, relation))})


def without_moved_rows(
    predictions: Sequence[Prediction], relations: Sequence[Relation], evidence: Evidence, count_moves: Callable[[], int]
) -> Evidence:
    """An UPDATE inserts each row that it moves to another partition, and gets no verdict for that."""
    unlisted = {
        each.filenode: inserts.single_records
        for each in relations
        if each.lineage and _predicted(predictions, each) is None and (inserts := evidence.inserts.get(each.filenode))
        if inserts.verdict == "single"
    }
    if not unlisted or sum(unlisted.values()) > count_moves():
        return evidence
    return evidence._replace(inserts={node: each for node, each in evidence.inserts.items() if node not in unlisted})


def _own_and_triggers(
    predictions: Sequence[Prediction], relation: Relation, relations: Sequence[Relation], evidence: Evidence
) -> tuple[Inserts, Inserts]:
    """A table's records, parted into the statement's own and those of triggers.

    Where both write the table, one-row records of the kind that was not predicted are the triggers', provided that
    some rows went in as predicted, here or in another partition. A batch is always held against the verdict.
    """
    inserts, predicted = evidence.inserts[relation.filenode], _predicted(predictions, relation)
    if not relation.is_written_by_triggers or predicted in ("unknown", "mixed", inserts.verdict):
        return inserts, Inserts()
    if predicted is None:
        return Inserts(), inserts
    rest = inserts.on_path("single" if predicted == "multi" else "multi")
    if rest.is_batched:
        return inserts, Inserts()
    writes_here = [each for each in predictions if _verdict_for(each, relation)]
    for other in relations:
        path, found = _predicted(writes_here, other), evidence.inserts.get(other.filenode)
        if found and path in ("single", "multi") and found.on_path(path).tuples:
            return inserts.on_path(predicted), rest
    return inserts, Inserts()


def compare(
    at: Location, predictions: Sequence[Prediction], gave_up: bool, relations: Sequence[Relation], evidence: Evidence
) -> Iterator[Comparison]:
    """`gave_up` is set if the analyzer says that it could not follow part of the statement."""
    names = {relation.name for relation in relations}
    gave_up |= any(table.verdict == "unknown" and table.target not in names for _, table in predictions)
    shown: set[Prediction] = set()
    for relation in relations:
        inserts = None if evidence.unobservable else evidence.inserts.get(relation.filenode)
        if relation.kind in _NOT_COMPARED or not (inserts or relation.hidden_because):
            continue
        verdicts = {each: table for each in predictions if (table := _verdict_for(each, relation))}
        if inserts and (verdicts or not gave_up):
            inserts, by_triggers = _own_and_triggers(predictions, relation, relations, evidence)
            if by_triggers.tuples:
                yield Comparison(
                    location=at,
                    operation=None,
                    target=relation.name,
                    table=relation.name,
                    outcome="trigger",
                    predicted=None,
                    inserts=by_triggers,
                    note="a trigger inserted these rows",
                )
            if not inserts.tuples:
                continue
        shown.update(verdicts)
        predicted = _combined({table.verdict for table in verdicts.values()})
        if predicted is None and gave_up:
            predicted = "unknown"
        outcome: Outcome
        if inserts is None:
            outcome, note = "not-observable", relation.hidden_because
        elif predicted == "unknown":
            outcome, note = "unknown", "" if verdicts else "the analyzer could not follow the statement"
        elif predicted in (inserts.verdict, "mixed"):
            # A block that writes to one table in both ways may have given one of them no rows.
            outcome, note = "agree", ""
        else:
            outcome, note = "disagree", "" if verdicts else "the analyzer lists no write to this table"
        first = next(iter(verdicts), None)
        yield Comparison(
            location=at,
            operation=first.operation if first else None,
            target=first.table.target if first else relation.name,
            table=relation.name,
            outcome=outcome,
            predicted=predicted,
            inserts=inserts or Inserts(),
            reasons=tuple(dict.fromkeys(reason for table in verdicts.values() for reason in table.reasons)),
            note=note,
        )
    for operation, table in (each for each in predictions if each not in shown):
        yield Comparison(
            location=at,
            operation=operation,
            target=table.target,
            table=table.target,
            outcome="not-observable",
            predicted=table.verdict,
            reasons=table.reasons,
            note=_why_nothing(table.target, relations, evidence),
        )


def _why_nothing(target: str, relations: Sequence[Relation], evidence: Evidence) -> str:
    if evidence.unobservable:
        return evidence.unobservable
    kind = next((relation.kind for relation in relations if relation.name == target), None)
    if kind is None:
        return "no table has this name once the statement has ended"
    if kind == "v":
        return "a view stores no rows"
    if evidence.inserts.keys() - {relation.filenode for relation in relations}:
        return "no rows, or the statement went on to truncate or rewrite the table"
    if evidence.wal_level == "minimal":
        return "no rows, or wal_level=minimal skipped the WAL for storage that is new in this transaction"
    return "no rows were inserted"
