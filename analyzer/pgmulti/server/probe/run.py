"""Probes a server, and puts what each part found into one profile."""

from collections.abc import Iterator, Sequence

from pgmulti.engine.behaviour_results import Behaviour
from pgmulti.engine.probe_results import Fit, Observations, Probe
from pgmulti.engine.project.profile_choice import nearest_profile, profile_named
from pgmulti.engine.subscriber_results import Gates, SubscriberProbe
from pgmulti.server.probe.batching import observe
from pgmulti.server.probe.behaviour import compare_behaviour
from pgmulti.server.probe.fit import fit
from pgmulti.server.probe.profile_text import follows_copy, profile_text
from pgmulti.server.subscriber.probe import probe_subscriber
from pgmulti.server.verify.connection import connected_anywhere
from pgmulti.source.errors import InputError
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import Operation
from pgmulti_rules.profile import Gate


def probe(dsn: str, against: str | None = None) -> Probe:
    """`against` is a server without the patch, to compare behaviour with. Raises InputError."""
    if against is not None:
        _refuse_unreachable(against)
    observations = observe(dsn)
    if not observations.verdicts:
        raise InputError(f"no case could be observed: {observations.failures[0].message}")
    nearest, version_note = nearest_profile(observations.major)
    fitted = fit(profile_named(nearest), observations)
    behaviour = None if against is None else compare_behaviour(dsn, against)
    subscriber = probe_subscriber(dsn)
    description = f"PostgreSQL {observations.server_version}, as probed"
    notes = list(_notes(observations, fitted, subscriber))
    rules = _rules(fitted, subscriber, behaviour)
    text = profile_text(fitted.base, description, observations.reloptions, rules, notes)
    return Probe(observations, fitted, subscriber, text, version_note, behaviour)


def _refuse_unreachable(against: str) -> None:
    try:
        with connected_anywhere(against):
            pass
    except InputError as error:
        raise InputError(f"--against: {error}") from None


def _rules(fitted: Fit, subscriber: SubscriberProbe, behaviour: Behaviour | None) -> dict[Operation, Sequence[Gate]]:
    rules: dict[Operation, Sequence[Gate]] = {}
    decided = {str(phase): gates for phase, gates in subscriber.gates.items()}
    for change in behaviour.changes if behaviour else ():
        for example in change.examples:
            if (hazard := change.way.hazard) and (written_by := example.difference.operation):
                decided[written_by] = {**decided.get(written_by, {}), hazard: {}}
    for operation, gates in fitted.gates.items():
        start = rules["copy"] if follows_copy(fitted.base, operation) else gates + fitted.base.cautions[operation]
        rules[operation] = _overlaid(start, decided.get(operation, {}))
    return rules


def _overlaid(gates: Sequence[Gate], decided: Gates) -> list[Gate]:
    """A gate that already agrees with what was observed stays as it is."""
    result = list(gates)
    for rule_id, found in decided.items():
        rule, others = RULES[rule_id], [gate for gate in result if gate.rule.id != rule_id]
        if found is False:
            result = others
            continue
        given = {name: value if isinstance(value, str) else ",".join(value) for name, value in found.items()}
        if not any(gate.rule.id == rule_id and given.items() <= gate.parameters.items() for gate in result):
            defaults = {name: valid[0] if valid else "" for name, valid in rule.parameters.items()}
            result = [*others, Gate(rule, "observed", "all", defaults | given)]
    return result


def _notes(observations: Observations, fitted: Fit, subscriber: SubscriberProbe) -> Iterator[str]:
    """What the profile does not say stays with it, as comments."""
    for case, table, observed, predicted in fitted.misfits:
        yield f"No gate expresses this: {case.operation}, {case.name}: {table} is {observed}, not {predicted}."
    yield from (f"No gate expresses this: {sentence}." for sentence in subscriber.unexpressed)
    for message in dict.fromkeys(failure.message for failure in observations.failures):
        operations = dict.fromkeys(each.case.operation for each in observations.failures if each.message == message)
        yield f"Some cases of {', '.join(operations)} were not observed: {message}"
    if subscriber.skipped:
        yield f"Logical replication was not observed: {subscriber.skipped}"
