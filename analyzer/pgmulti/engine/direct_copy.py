"""Finds the partitions that are blocked only through their parent, so that a COPY straight into them batches."""

from dataclasses import replace

from pgmulti.catalog import objects as o
from pgmulti.catalog.store import Catalog
from pgmulti.engine.judge import Judgement, judge
from pgmulti.writes.statements import into
from pgmulti.writes.tables import leaves
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import Default, Trigger, Write
from pgmulti_rules.profile import Profile

_NAMES_SHOWN = 3
_PARTITIONS_SHARE_IDENTITY = 17


def with_direct_copy(catalog: Catalog, write: Write, judgement: Judgement, profile: Profile) -> Judgement:
    """The judgement, with that advice for the write and for each such partition."""
    partitions = judgement.table.partitions
    blocked = {each.target for each in partitions if each.verdict == "single"}
    if write.operation != "copy" or not blocked or write.target.managed_by:
        return judgement
    # Defaults are what `Write.supplied` cannot tell, since an audit omits them and gives every other column.
    omitted = {each.column for each in write.defaults if isinstance(each, Default) and not each.supplied}
    parent = catalog.relation(write.target_id)
    if profile.server < _PARTITIONS_SHARE_IDENTITY:
        omitted |= {each.name for each in parent.columns if each.identity and _may_omit(write, each.name)}
    direct: dict[str, Write] = {}
    for leaf in leaves(catalog, parent)[0]:
        if (name := catalog.qualified(leaf)) in blocked:
            own = _into_partition(catalog, write, leaf, omitted)
            if judge(own, profile).table.verdict == "multi":
                direct[name] = own
    if not direct:
        return judgement

    def advised(name: str) -> str:
        return _advice(write, [direct[name]], omitted)

    partitions = tuple(
        replace(
            each,
            reasons=tuple(
                replace(reason, advice=advised(each.target), sql="") if RULES[reason.rule].kind == "gate" else reason
                for reason in each.reasons
            ),
        )
        if each.target in direct
        else each
        for each in partitions
    )
    return judgement._replace(
        table=replace(judgement.table, partitions=partitions), advice=_advice(write, list(direct.values()), omitted)
    )


def _may_omit(write: Write, column: str) -> bool:
    """Without a list of columns, this may be an audit, which omits an identity column."""
    return write.supplied is None or column not in write.supplied


def _into_partition(catalog: Catalog, write: Write, leaf: o.Relation, omitted: set[str]) -> Write:
    """The same COPY, with the partition's own defaults. PARTITION OF copies the parent's, and ATTACH does not."""
    supplied = {column.name for column in leaf.columns} - omitted if write.supplied is None else write.supplied
    return into(catalog, "copy", leaf, supplied)._replace(
        default_option=write.default_option, where_calls=write.where_calls
    )


def _advice(write: Write, direct: list[Write], omitted: set[str]) -> str:
    names = [each.target.name for each in direct]
    more = f" or {len(names) - _NAMES_SHOWN:,} more" if names[_NAMES_SHOWN:] else ""
    changes = ["each row must belong in that partition"]
    defaulted = [{each.column for each in own.defaults if isinstance(each, Default)} for own in direct]
    if missing := sorted(column for column in omitted if not all(column in each for each in defaulted)):
        columns = ", ".join(f'"{column}"' for column in missing)
        changes.append(f"the loader must supply {columns}, which would be NULL without the parent's default")
    elif omitted:
        changes.append("the partition's own defaults apply")
    if any(isinstance(each, Trigger) and each.on_insert and not each.per_row for each in write.target.triggers):
        changes.append(f"the statement triggers of {write.target.name} do not fire")
    return f"a COPY straight into partition {', '.join(names[:_NAMES_SHOWN])}{more} batches: {'; '.join(changes)}"
