"""The public Python API, which the package exports. It reads no configuration file."""

import os
from collections.abc import Iterable, Mapping

from pgmulti.engine.check_project import check_project
from pgmulti.engine.inputs import Inputs, Progress, each_input
from pgmulti.engine.project.configuration import from_arguments
from pgmulti.engine.project.project import open_project
from pgmulti.engine.results import Diagnostic, Hazard, Reason, Report, Table, Wal, Write  # noqa: F401
from pgmulti.engine.tables import audit_project
from pgmulti.source.errors import InputError  # noqa: F401
from pgmulti.source.reading.files import Source  # noqa: F401
from pgmulti.source.reading.kept_files import keeping_files
from pgmulti_rules.facts import Location  # noqa: F401


@keeping_files()
def check(
    paths: Inputs,
    *,
    schema: Inputs = (),
    profile: str | os.PathLike[str] | None = None,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    isolate: bool = False,
    single_transaction: bool | None = None,
    tool: str | None = None,
    rows: int | None = None,
    row_bytes: int | None = None,
    bulk_loaded: Iterable[str] = (),
    progress: Progress | None = None,
) -> Report:
    """Judge every write in the files, folders or `Source` texts, and lint each as a migration.

    The arguments are the command line's options. Raises InputError where the run cannot go on; a fault in the SQL
    is a diagnostic.
    """
    configuration = from_arguments(profile, settings, variables, isolate, single_transaction, bulk_loaded, tool)
    project = open_project(configuration, each_input(paths), each_input(schema), rows=rows, row_bytes=row_bytes)
    return check_project(project, progress)


@keeping_files()
def tables(
    paths: Inputs = (),
    *,
    schema: Inputs = (),
    profile: str | os.PathLike[str] | None = None,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    isolate: bool = False,
    single_transaction: bool | None = None,
    tool: str | None = None,
    rows: int | None = None,
    row_bytes: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Judge, for each table that the input leaves, a COPY that omits every column with a default."""
    configuration = from_arguments(profile, settings, variables, isolate, single_transaction, tool=tool)
    project = open_project(configuration, each_input(paths), each_input(schema), rows=rows, row_bytes=row_bytes)
    return audit_project(project, progress)
