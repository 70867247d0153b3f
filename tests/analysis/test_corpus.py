"""Grade the analyzer on every case, under every profile that the case names."""

from pathlib import Path

import pytest

import pgmulti
from support.cases import Case, all_cases


def question(case: Case, profile: str):
    """`--quick` grades a case under its last profile only, of which the headers say most."""
    marks = [] if profile == list(case.verdicts)[-1] else [pytest.mark.slow]
    return pytest.param(case, profile, id=f"{profile}-{case.name}", marks=[pytest.mark.xdist_group(profile), *marks])


QUESTIONS = [question(case, profile) for case in all_cases() for profile in case.verdicts]


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Shared, because pytest's own tmp_path gets slow over thousands of tests."""
    return tmp_path_factory.mktemp("cases")


def test_every_case_has_a_verdict() -> None:
    assert [case.location for case in all_cases() if not case.verdicts] == []


@pytest.mark.parametrize(("case", "profile"), QUESTIONS)
def test_analyzer_agrees(case: Case, profile: str, folder: Path) -> None:
    script = folder / f"{case.name}.sql"
    script.write_text(case.text, encoding="utf-8")
    report = pgmulti.check([str(script)], profile=profile, isolate=True)

    if profile not in case.expected:
        errors = [f"line {each.line}: {each.message}" for each in report.diagnostics if each.severity == "error"]
        assert errors == [], f"{case.location}: the server accepts this script"

    writes = [write for write in report.writes if write.line == case.judged_line]
    verdicts = {write.verdict for write in writes} - {"none"} or {"none"}
    if verdicts == {"unknown"} and case.header("unknown") == "allowed":
        return
    reasons = {reason.rule for write in writes for reason in write.reasons}
    assert verdicts == {case.verdicts[profile]}, f"{case.location}: reasons given: {sorted(reasons)}"

    # The rule and hazard headers speak of the last profile listed: an earlier one may have another reason.
    if profile == list(case.verdicts)[-1]:
        if rule := case.header("rule"):
            assert rule in reasons, case.location
        if hazard := case.header("hazard"):
            assert hazard in ({each.rule for write in writes for each in write.hazards} or {"none"}), case.location
