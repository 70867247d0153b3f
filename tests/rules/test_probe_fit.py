"""The inference of `probe`, given what a server with a known profile would do."""

import tomllib

import pytest

from pgmulti.engine.probe_results import Failure, Observations
from pgmulti.server.probe.batching_cases import cases_for
from pgmulti.server.probe.fit import fit, predict
from pgmulti.server.probe.profile_text import profile_text
from pgmulti_rules.profile import load_profile


def observed_under(profile, operations):
    cases = [case for case in cases_for(profile.server, profile.reloptions) if case.operation in operations]
    verdicts = {case: found for case, [found] in predict(cases, [profile]).items() if "unknown" not in found.values()}
    return Observations(str(profile.server), profile.server, profile.reloptions, verdicts)


def text_of(fitted, reloptions=()):
    rules = {op: gates + fitted.base.cautions[op] for op, gates in fitted.gates.items() if op != "table-sync"}
    return profile_text(fitted.base, 'a "build"', reloptions, rules, ["two\nlines"])


@pytest.mark.parametrize(
    ("name", "base", "operations"),
    [
        ("buffered-v1", "pg18", ("create-table-as",)),
        ("append-optimized", "pg18", ("insert",)),
        ("pg16", "pg11", ("copy",)),
    ],
)
def test_the_written_profile_gives_the_observed_verdicts(name, base, operations, tmp_path):
    wanted = load_profile(name)
    observations = observed_under(wanted, operations)
    fitted = fit(load_profile(base)._replace(server=wanted.server), observations)
    assert (fitted.misfits, fitted.undecided) == ((), ())
    (path := tmp_path / "probed.toml").write_text(text_of(fitted, wanted.reloptions))
    written = load_profile(str(path))._replace(server=wanted.server)
    assert observed_under(written, operations).verdicts == observations.verdicts
    for operation in operations:
        assert {gate.rule.id for gate in written.gates[operation]} >= {gate.rule.id for gate in wanted.gates[operation]}


def test_behaviour_that_no_gate_expresses_is_listed_and_changes_no_gate():
    base = load_profile("pg18")
    observations = observed_under(base, ("copy",))
    odd = {"TOAST": "single", "a disabled BEFORE ROW trigger": "multi"}
    observations.verdicts.update({case: {"t": odd[case.name]} for case in observations.verdicts if case.name in odd})
    fitted = fit(base, observations)
    assert {each.case.name: each.observed for each in fitted.misfits} == odd
    assert fitted.gates == base.gates


def test_foreign_tables_keep_their_gates_if_none_could_be_tried():
    observations = observed_under(load_profile("buffered-v1"), ("insert",))
    foreign = [case for case in observations.verdicts if case.is_foreign]
    local = {case: found for case, found in observations.verdicts.items() if not case.is_foreign}
    skipped = tuple(Failure(case, "skipped", "no postgres_fdw") for case in foreign)
    written = tomllib.loads(text_of(fit(load_profile("pg18"), observations._replace(verdicts=local, failures=skipped))))
    assert "foreign-table" not in written["insert"]
    assert written["insert"]["on-conflict"] == {"basis": "observed", "tables": "local"}
