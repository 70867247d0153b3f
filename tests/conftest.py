"""The fixtures that give tests a server, a browser or an editor, the marks that follow from them, and `--quick`."""

import os
import signal
import tempfile
from collections.abc import Iterator

import pytest

from support.install import install_missing
from support.neovim import NO_NEOVIM, find_neovim
from support.optional import skip_unless_complete
from support.pooler import NO_PGBOUNCER, find_pgbouncer
from support.postgres import Installation, Server, ServerError, installations_under_test, majors_under_test, running
from support.replication import NO_PGLOGICAL, pglogical_installation

# A test gets the mark by using the fixture, directly or through another. `browser` is in integration/conftest.py.
MARKS_BY_FIXTURE = {
    "installations": "server",
    "pglogical": "server",
    "pgbouncer": "pooler",
    "browser": "browser",
    "neovim": "editor",
}
NOT_QUICK = {*MARKS_BY_FIXTURE.values(), "slow"}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--quick", action="store_true", help=f"leave out tests marked {', '.join(sorted(NOT_QUICK))}")
    parser.addoption("--install-missing", action="store_true", help="install the programs that the selected tests need")


def pytest_configure(config: pytest.Config) -> None:
    # The commands that tests run use checkpoints as a user's would, but not the user's own.
    cache = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    config.add_cleanup(cache.cleanup)
    os.environ["PGMULTI_CACHE_DIR"] = cache.name
    # A background job starts with Ctrl-C ignored, and would pass that on to the programs that tests interrupt.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "installation" in metafunc.fixturenames:
        # With no server yet, or none wanted, the test is collected once, for whichever is the newest when it runs.
        majors = () if metafunc.config.option.quick else majors_under_test()
        # One xdist worker takes all the tests of a version, so that its clusters start only once.
        versions = [
            pytest.param(each, id=f"pg{each}", marks=pytest.mark.xdist_group(f"server{each}")) for each in majors
        ]
        metafunc.parametrize("installation", versions or [pytest.param(None, id="pg")], indirect=True, scope="session")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    for item in items:
        if "installation" in item.fixturenames:
            item.add_marker(pytest.mark.server(major=item.callspec.params["installation"]))
        for fixture in MARKS_BY_FIXTURE.keys() & item.fixturenames:
            item.add_marker(MARKS_BY_FIXTURE[fixture])
    if config.option.quick:
        config.hook.pytest_deselected(items=[item for item in items if _marks(item) & NOT_QUICK])
        items[:] = [item for item in items if not _marks(item) & NOT_QUICK]


def pytest_collection_finish(session: pytest.Session) -> None:
    if session.config.option.install_missing:
        install_missing({mark for item in session.items for mark in _marks(item)})


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if any("server" in report.keywords for report in terminalreporter.getreports("passed")):
        versions = ", ".join(installation.version for installation in installations_under_test())
        terminalreporter.write_line(f"PostgreSQL versions under test: {versions}")


def _marks(item: pytest.Item) -> set[str]:
    return {mark.name for mark in item.iter_markers()}


@pytest.fixture(scope="session")
def installations() -> tuple[Installation, ...]:
    """The versions under test, oldest first. A missing one fails the test; it is never skipped."""
    try:
        return installations_under_test()
    except ServerError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture(scope="session")
def installation(request: pytest.FixtureRequest, installations: tuple[Installation, ...]) -> Installation:
    """Each version under test in turn. Pass it to `running` for a cluster with settings of your own."""
    return {each.major: each for each in installations}[request.param or installations[-1].major]


@pytest.fixture(scope="session")
def server(installation: Installation) -> Iterator[Server]:
    """A cluster of each version under test in turn. It is shared, so work inside `server.scratch()`."""
    with running(installation) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def newest_server(installations: tuple[Installation, ...]) -> Iterator[Server]:
    """A shared cluster of the newest version under test, for behaviour that is the same in all."""
    with running(installations[-1]) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def pglogical() -> Installation:
    return pglogical_installation() or skip_unless_complete(NO_PGLOGICAL)


@pytest.fixture(scope="session")
def pgbouncer() -> str:
    return find_pgbouncer() or skip_unless_complete(NO_PGBOUNCER)


@pytest.fixture(scope="session")
def neovim() -> str:
    return find_neovim() or skip_unless_complete(NO_NEOVIM)
