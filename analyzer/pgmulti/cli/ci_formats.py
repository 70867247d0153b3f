"""Writing a report in a format for a CI service."""

import os

from pgmulti.cli.streams import write_commands, write_lines
from pgmulti.engine.results import Report
from pgmulti.source.layouts.common import ancestors

CI_FORMATS = ("sarif", "github", "gitlab")


def _repository_root() -> str:
    """CI services expect paths relative to it, in whichever folder the job runs."""
    here = os.getcwd()
    return next((each for each in (here, *ancestors(here)) if os.path.exists(os.path.join(each, ".git"))), here)


def write_for_ci(report: Report, name: str) -> None:
    root = _repository_root()
    if name == "github":
        from pgmulti.report.ci import github

        write_commands(github.render(report, root))
    elif name == "gitlab":
        from pgmulti.report.ci import gitlab

        write_lines(gitlab.render(report, root))
    else:
        from pgmulti.report.ci import sarif

        write_lines(sarif.render(report, root))
