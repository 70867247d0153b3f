"""Tries on two servers the ways in which buffering can change behaviour, and groups the differences by cause."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from pgmulti.engine.behaviour_results import Behaviour, Change, Example, Way
from pgmulti.engine.differences import Difference
from pgmulti.server.differences.run import server_pair
from pgmulti.server.probe.behaviour_cases import Trial, trials
from pgmulti.server.probe.behaviour_screen import scripts_that_agree

_CRASH = Way("crash", "A server crashes", "The connection was lost while the statement ran.")


def compare_behaviour(dsn: str, against: str, chosen: Iterable[Trial] | None = None) -> Behaviour:
    """Runs the `chosen` scripts, or all, in a scratch database of each server. Raises InputError."""
    wanted = list(trials() if chosen is None else chosen)
    examples: defaultdict[Way, list[Example]] = defaultdict(list)
    differing: set[tuple[str, str]] = set()
    with server_pair(dsn, against) as pair:
        major = min(_major(pair.server_version), _major(pair.against_version))
        runnable = [trial for trial in wanted if trial.since <= major]
        agreeing = scripts_that_agree(dsn, against, [trial.sql for trial in runnable])
        for trial in runnable:
            # A difference that a few rows show needs no second example with many.
            if trial.sql in agreeing or (trial.case, trial.statement) in differing:
                continue
            # Later differences of a script follow from its first.
            for difference in pair.compare(trial.sql, f"{trial.way.name}.sql")[:1]:
                differing.add((trial.case, trial.statement))
                examples[_cause(trial, difference)].append(_example(trial, difference))
    return Behaviour(
        server_version=pair.server_version,
        against_version=pair.against_version,
        is_same_server=pair.is_same_server,
        scripts_run=len(runnable),
        scripts_too_new=len(wanted) - len(runnable),
        changes=[
            Change(way, tuple(sorted(examples[way], key=lambda example: len(example.script))))
            for way in (_CRASH, *_ways())
            if way in examples
        ],
    )


def _major(version: str) -> int:
    """Of "18.6 (Debian)" or "19devel"."""
    return int(re.split(r"\D", version)[0])


def _ways() -> list[Way]:
    return list(dict.fromkeys(trial.way for trial in trials()))


def _cause(trial: Trial, difference: Difference) -> Way:
    if difference.kind == "crash":
        return _CRASH
    if not (difference.server.error and difference.against.error) or difference.kind == "rows":
        return trial.way
    symptom = "other-context" if difference.kind == "error-context" else "other-error"
    return next(way for way in _ways() if way.takes == symptom)


def _example(trial: Trial, difference: Difference) -> Example:
    return Example(
        case=trial.case,
        statement=trial.statement,
        needs_many_rows=trial.is_large,
        script=trial.shown,
        difference=replace(difference, operation=trial.operation),
    )
