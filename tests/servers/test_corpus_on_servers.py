"""Every '-- observed:' line is what real servers do, so that no expected verdict is an opinion."""

from collections.abc import Iterator
from concurrent.futures import Future, wait

import pytest

from support.cases import BY_MINOR, Case, all_cases
from support.observer import observing
from support.postgres import Installation
from support.wal import Observation, Recycler

Observations = dict[Case, Future[Observation]]


@pytest.fixture(scope="module")
def observations(request: pytest.FixtureRequest, installation: Installation) -> Iterator[Observations]:
    """Runs ahead of the tests, through just the cases that the command line selected for this version."""
    selected = [item.callspec.params for item in request.session.items if "observations" in item.fixturenames]
    cases = [parameters["case"] for parameters in selected if parameters["installation"] in (installation.major, None)]
    recycler = Recycler()
    with observing(installation, cases, recycler.observe) as pending:
        yield pending
        wait([future for future in pending.values() if not future.cancel()])
        recycler.close()


@pytest.mark.parametrize("case", [case for case in all_cases() if case.observed], ids=lambda case: case.name)
def test_server_agrees(installation: Installation, case: Case, observations: Observations) -> None:
    observation = observations[case].result()
    wanted = case.observed.get(installation.major)
    assert observation.verdict in (("multi", "single") if wanted == BY_MINOR else (wanted,)), (
        f"{case.location}: the header says {wanted or 'rejected'}, "
        f"PostgreSQL {installation.version} says {observation.verdict or observation.rejection}"
    )
    disagreements = [
        f"line {each.location.line}: {each.table} is {each.inserts.verdict}, not {each.predicted or 'left alone'}"
        for each in observation.disagreements
    ]
    assert disagreements == [], f"{case.location}: verify disagrees with pg{installation.major}"
