"""Writing a report in a format for a CI service."""

import sys
from pathlib import Path

from pgmulti.cli.streams import write_commands
from pgmulti.engine.results import Report

CI_FORMATS = ("sarif", "github", "gitlab")


def _repository_root() -> str:
    """The services look for a path there, in whichever folder the job runs."""
    here = Path.cwd()
    return str(next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here))


def write_for_ci(report: Report, name: str) -> None:
    root = _repository_root()
    if name == "github":
        from pgmulti.report.ci import github

        write_commands(github.render(report, root))
    elif name == "gitlab":
        from pgmulti.report.ci import gitlab

        sys.stdout.write(gitlab.render(report, root))
    else:
        from pgmulti.report.ci import sarif

        sys.stdout.write(sarif.render(report, root))
