"""Has Hypothesis draw cases, runs them, and shrinks those on which pgmulti and the server disagree."""

from contextlib import suppress
from typing import NamedTuple

import hypothesis

from fuzz import comparison, features, history
from fuzz.session import TransactionLost
from fuzz.state import CaseState


class Case(NamedTuple):
    """`accepted` is the script. The statements that the server rejected are no part of it."""

    accepted: list
    rejected: list
    answers: list
    features: set
    simpler: dict

    @property
    def faults(self):
        return [answer for answer in self.answers if answer.fault]

    @property
    def script(self):
        return comparison.script(self.accepted)


class Disagreement(AssertionError):
    def __init__(self, case):
        self.case = case

    def __str__(self):
        return self.case.script + "".join(f"-- {each.sql[:60]}: {each.fault}\n" for each in self.case.faults)


class _Enough(BaseException):
    """Not an Exception, so that Hypothesis lets it through."""


def _run(session, statements, simpler):
    session.reset()
    accepted, rejected, used = [], [], set()
    for statement in statements:
        outcome = session.run(statement)
        (rejected if outcome.rejection else accepted).append(outcome)
        if statement.asks and not outcome.rejection:
            used |= features.of_schema(session.schema)
    return Case(accepted, rejected, comparison.answers(accepted, session.major), used, simpler)


def play(session, plan, in_blocks):
    state = CaseState(session)
    return _run(session, history.statements(state, plan, in_blocks), state.simpler)


def reduced(session, case):
    """Goes on where Hypothesis stops, below whole steps: drops statements, and simplifies expressions."""

    def variants(statement):
        yield []
        for text in sorted((text for text in case.simpler if text in statement.sql), key=len, reverse=True):
            yield from ([statement._replace(sql=statement.sql.replace(text, each, 1))] for each in case.simpler[text])

    def improved(position, replacements):
        statements = [outcome.statement for outcome in case.accepted]
        for replacement in replacements:
            with suppress(TransactionLost):
                smaller = _run(session, statements[:position] + replacement + statements[position + 1 :], case.simpler)
                if smaller.faults:
                    return smaller
        return None

    size = None
    while size != (size := len(case.script)):
        for position in reversed(range(len(case.accepted))):
            case = improved(position, [[]]) or case
        for position in reversed(range(len(case.accepted))):
            while position < len(case.accepted) and (
                smaller := improved(position, variants(case.accepted[position].statement))
            ):
                case = smaller
    return case


def explore(session, seed, count, record, keep_going=False, in_blocks=0.0):
    """Calls `record` with each case, until `count` different ones have shown a verdict.

    Raises the first Disagreement, shrunk, unless it is to `keep_going`.
    """
    seen_seeds, scripts, is_shrinking = {history.SKIPPED}, set(), False

    @hypothesis.seed(f"{seed} {session.major}")
    @hypothesis.settings(
        max_examples=1000 * count,
        database=None,
        deadline=None,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(history.PLANS)
    def agrees(plan):
        nonlocal is_shrinking
        if not is_shrinking:
            # Hypothesis follows each new plan with near copies of it, which would flatter the count.
            if len(set(plan.seeds) - seen_seeds) < len(plan.seeds) * 0.7:
                return
            seen_seeds.update(plan.seeds)
        case = play(session, plan, in_blocks)
        if case.faults and not keep_going:
            is_shrinking = True
            raise Disagreement(case)
        if not is_shrinking and case.script not in scripts:
            scripts.update([case.script] if case.answers else [])
            record(case)
            if len(scripts) == count:
                raise _Enough

    try:
        agrees()
    except _Enough:
        pass
    except Disagreement as found:
        raise Disagreement(reduced(session, found.case)) from None
