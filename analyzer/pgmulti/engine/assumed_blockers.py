"""Adds to an unknown verdict the blockers that were seen: doubt may hide that a write batches, but not those."""

from dataclasses import replace

from pgmulti.catalog.store import Catalog
from pgmulti.engine.judge import Finding, Judgement, judge
from pgmulti.writes.as_seen import as_seen
from pgmulti_rules.facts import Write
from pgmulti_rules.profile import Profile


def judge_in_doubt(catalog: Catalog, write: Write, profile: Profile, with_guesses: bool = False) -> Judgement:
    """As `judge`. Where the verdict is unknown, the findings also have what blocks the write on all that was seen."""
    judgement = judge(write, profile)
    table = judgement.table
    doubt = next((each.reason for each in judgement.avoidable if each.is_doubt), None)
    if doubt is None:
        return judgement
    known = {(reason.rule, reason.origin) for reason in table.reasons}
    assumed = tuple(
        Finding(
            replace(each.reason, message=f"{each.reason.message} (assumed, since {doubt.message})"), each.write_label
        )
        for each in judge(as_seen(catalog, write, with_guesses), profile).avoidable
        if each.blocks and (each.reason.rule, each.reason.origin) not in known
    )
    return judgement._replace(
        table=replace(table, reasons=(*table.reasons, *(each.reason for each in assumed))),
        avoidable=(*judgement.avoidable, *assumed),
    )
