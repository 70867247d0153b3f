"""Groups a publisher's changes into runs of consecutive inserts, which a subscriber could batch."""

from collections.abc import Iterator, Sequence

from pgmulti.writes.replication.stream import Change
from pgmulti_rules.facts import Break, Run


def _break(last: Change, following: Change | None) -> Break | None:
    if last.is_routed:
        return Break("partition", "", last.at)
    if following is None or following.transaction != last.transaction:
        return Break("commit")
    table, other = last.sent.table, following.sent.table
    if following.action != "insert":
        return Break(following.action, other.qualified, following.at)
    if other.qualified != table.qualified:
        return Break("table", other.qualified, following.at)
    # The publisher describes the table anew, in a message of its own.
    if table.relation is not other.relation:
        return Break("ddl", table.qualified, following.at)
    return None


def runs_of(changes: Sequence[Change]) -> Iterator[Run]:
    members: list[Change] = []
    for position, change in enumerate(changes):
        if change.action != "insert":
            continue
        members.append(change)
        if ended_by := _break(change, changes[position + 1] if position + 1 < len(changes) else None):
            yield _run(members, ended_by)
            members = []


def _run(members: Sequence[Change], ended_by: Break) -> Run:
    counts = [member.rows for member in members if member.rows is not None]
    is_counted = len(counts) == len(members)
    return Run(
        table=members[-1].sent.table.qualified,
        rows=sum(counts) if is_counted else None,
        is_exact=is_counted and all(member.is_exact for member in members),
        statements=len(members),
        at=members[0].at,
        end_line=members[-1].at.end_line,
        ended_by=ended_by,
        doubt=next((member.doubt for member in members if member.doubt), None),
    )
