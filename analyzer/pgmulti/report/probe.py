"""The results of `probe`, as text, Markdown and JSON."""

from collections import Counter
from collections.abc import Iterator

from pgmulti.engine.measure_results import Measurement
from pgmulti.engine.probe_results import Case, Misfit, Probe
from pgmulti.report import json_format, markdown
from pgmulti.report.grid import Grid, aligned
from pgmulti.report.measure import measurement_json
from pgmulti.report.replication import fault_lines, subscriber_probe_json
from pgmulti.report.review_mail import differences_json, review_mail
from pgmulti.report.terminal import Paint, plural, printable

_UNEXPRESSED = "Behaviour that no gate can express"
_BROKEN = "Writes that fail"
_FAULTS = "Faults of the subscriber"


def _heading(probe: Probe) -> str:
    count = len(probe.observations.verdicts) + len(probe.subscriber.observations)
    return f"PostgreSQL {probe.observations.server_version}: {plural(count, 'case')} observed"


def _operations(probe: Probe) -> Grid:
    """A case counts as batched if rows of any of its tables shared a record."""
    seen = [(case.operation, set(found.values()) != {"single"}) for case, found in probe.observations.verdicts.items()]
    seen += ((each.operation, each.inserts.is_batched) for each in probe.subscriber.observations)
    cases, batched = Counter(operation for operation, _ in seen), Counter(operation for operation, yes in seen if yes)
    rows = [
        (operation, str(cases[operation]), str(batched[operation])) for operation in probe.fit.gates if cases[operation]
    ]
    return Grid(("operation", "cases", "batched"), rows, (1, 2))


def _name(case: Case) -> str:
    return f"{case.operation}, {case.name}"


def _misfit(misfit: Misfit) -> str:
    case, table, observed, predicted = misfit
    return f"{_name(case)}: {table} is {observed} on the server, and {predicted} under the profile"


def _sections(probe: Probe) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each list of findings that is not empty: its title, and its sentences with their scripts."""
    unexpressed = [(_misfit(each), each.case.script) for each in probe.fit.misfits]
    if unexpressed := unexpressed + [(sentence, "") for sentence in probe.subscriber.unexpressed]:
        yield _UNEXPRESSED, unexpressed
    if probe.broken:
        yield _BROKEN, [(f"{_name(case)}: {kind}: {message}", case.script) for case, kind, message in probe.broken]


def _notes(probe: Probe) -> Iterator[str]:
    if probe.version_note:
        yield probe.version_note
    yield from map(_misfit, probe.fit.undecided)
    skipped = Counter(each.message for each in probe.observations.failures if each.kind == "skipped")
    yield from (f"{plural(count, 'case')} not observed: {message}" for message, count in skipped.items())
    if probe.behaviour is None and probe.fit.gates != probe.fit.base.gates:
        yield "to find what the new batching breaks, and the profile's hazards, give an unpatched server to --against"
    if probe.subscriber.skipped:
        yield f"logical replication was not observed: {probe.subscriber.skipped}"


def render_text(probe: Probe, paint: Paint) -> Iterator[str]:
    yield from (printable(_heading(probe)), "", *aligned(_operations(probe), paint))
    yield from ("", paint("strong", "Profile"), *_indented(probe.profile, 2))
    for title, findings in _sections(probe):
        yield from ("", paint("strong", title))
        for sentence, script in findings:
            yield from (f"  {printable(sentence)}", *_indented(script, 4))
    if probe.subscriber.faults:
        yield from ("", paint("strong", _FAULTS))
    for fault in probe.subscriber.faults:
        yield from (printable(f"  {fault.operation}, {fault.case}: {fault.message}"), *_indented(fault.script, 4))
    if notes := [f"note: {printable(note)}" for note in _notes(probe)]:
        yield from ("", *notes)
    yield from _behaviour(probe)


def _behaviour(probe: Probe) -> Iterator[str]:
    """Markdown for a mail, which reads well in a terminal too."""
    if probe.behaviour:
        yield from ("", *map(printable, review_mail(probe.behaviour).splitlines()))


def _indented(text: str, width: int) -> Iterator[str]:
    return ((" " * width + line).rstrip() for line in text.splitlines())


def render_markdown(probe: Probe) -> Iterator[str]:
    yield f"## {markdown.prose(_heading(probe))}"
    yield from markdown.table("What batches", _operations(probe))
    yield from ("", "### Profile", "", "```toml", *probe.profile.splitlines(), "```")
    if notes := [f"- Note: {markdown.prose(note)}" for note in _notes(probe)]:
        yield from ("", *notes)
    for title, findings in _sections(probe):
        yield from ("", f"## {title}")
        for sentence, script in findings:
            yield from ("", markdown.prose(sentence))
            if script:
                yield from ("", "```sql", *script.splitlines(), "```")
    yield from _behaviour(probe)
    if probe.subscriber.faults:
        yield from ("", f"## {_FAULTS}", "")
    for fault in probe.subscriber.faults:
        yield from fault_lines(fault)


def _case_json(case: Case) -> json_format.Json:
    return {"operation": case.operation, "case": case.name, "sql": case.script}


def _misfit_json(misfit: Misfit) -> json_format.Json:
    case, table, observed, predicted = misfit
    return {**_case_json(case), "table": table, "observed": observed, "predicted": predicted}


def render_json(probe: Probe, measurement: Measurement | None) -> str:
    observations = probe.observations
    return json_format.dumps(
        {
            "server_version": observations.server_version,
            "extends": probe.fit.base.name,
            "profile": probe.profile,
            "cases": [{**_case_json(case), "observed": found} for case, found in observations.verdicts.items()],
            "unexpressed": [_misfit_json(each) for each in probe.fit.misfits],
            "undecided": [_misfit_json(each) for each in probe.fit.undecided],
            "failures": [
                {**_case_json(case), "kind": kind, "message": message} for case, kind, message in observations.failures
            ],
            "subscriber": subscriber_probe_json(probe.subscriber),
            "differences": differences_json(probe.behaviour) if probe.behaviour else None,
            "measurement": measurement_json(measurement) if measurement else None,
        }
    )
