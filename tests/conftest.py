"""Servers for the tests. None is ever skipped: a missing one stops the run."""

import signal
from collections.abc import Iterator

import pytest

from support.postgres import Installation, Server, ServerError, installations_under_test, running
from support.replication import NO_PGLOGICAL, pglogical_installation

# A test file that imports one of these chooses servers itself, or is skipped in a run that is not on all versions.
_RUN_AGAIN = ("installations_under_test", "skip_unless_complete")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "server(major): depends on the servers under test; set by conftest.py")
    # A background job starts with Ctrl-C ignored, and would pass that on to the programs that tests interrupt.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        installations_under_test()
    except ServerError as error:
        raise pytest.UsageError(str(error)) from error


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "installation" in metafunc.fixturenames:
        # One xdist worker takes all the tests of a version, so that its clusters start only once.
        versions = [
            pytest.param(each, id=f"pg{each.major}", marks=pytest.mark.xdist_group(f"server{each.major}"))
            for each in installations_under_test()
        ]
        metafunc.parametrize("installation", versions, indirect=True, scope="session")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    """Marks the tests that are worth running again with other servers."""
    for item in items:
        if "installation" in item.fixturenames:
            item.add_marker(pytest.mark.server(major=item.callspec.params["installation"].major))
        elif "newest_server" in item.fixturenames or any(hasattr(item.module, name) for name in _RUN_AGAIN):
            item.add_marker(pytest.mark.server)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    versions = ", ".join(installation.version for installation in installations_under_test())
    terminalreporter.write_line(f"PostgreSQL versions under test: {versions}")
    if pglogical_installation() is None:
        terminalreporter.write_sep("!", NO_PGLOGICAL, red=True, bold=True)


@pytest.fixture(scope="session")
def installation(request: pytest.FixtureRequest) -> Installation:
    """Each version under test in turn. Pass it to `running` for a cluster with settings of your own."""
    return request.param


@pytest.fixture(scope="session")
def server(installation: Installation) -> Iterator[Server]:
    """A cluster of each version under test in turn. It is shared, so work inside `server.scratch()`."""
    with running(installation) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def newest_server() -> Iterator[Server]:
    with running(installations_under_test()[-1]) as cluster:
        yield cluster
