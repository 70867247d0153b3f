"""The public Python functions. They read no configuration file.

Like each command, they load the analyzer only when called, so that importing the package costs little.
"""

import os
from collections.abc import Iterable, Mapping

from pgmulti.engine.inputs import Inputs, Progress, each_input
from pgmulti.engine.results import Report


def check(
    paths: Inputs,
    *,
    schema: Inputs = (),
    profile: str | os.PathLike[str] | None = None,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    isolate: bool = False,
    single_transaction: bool = False,
    rows: int | None = None,
    row_bytes: int | None = None,
    bulk_loaded: Iterable[str] = (),
    progress: Progress | None = None,
) -> Report:
    """Judge every write in the files, folders or `Source` texts, and lint each as a migration.

    The arguments are the command line's options. Raises InputError where the run cannot go on; a fault in the SQL
    is a diagnostic.
    """
    from pgmulti.engine.check import check_project
    from pgmulti.engine.project.configuration import from_arguments
    from pgmulti.engine.project.project import open_project

    configuration = from_arguments(profile, settings, variables, isolate, single_transaction, bulk_loaded)
    project = open_project(configuration, each_input(paths), each_input(schema), rows=rows, row_bytes=row_bytes)
    return check_project(project, progress)


def tables(
    paths: Inputs = (),
    *,
    schema: Inputs = (),
    profile: str | os.PathLike[str] | None = None,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    isolate: bool = False,
    single_transaction: bool = False,
    rows: int | None = None,
    row_bytes: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Judge, for each table that the input leaves, a COPY that omits every column with a default."""
    from pgmulti.engine.project.configuration import from_arguments
    from pgmulti.engine.project.project import open_project
    from pgmulti.engine.tables import audit_project

    configuration = from_arguments(profile, settings, variables, isolate, single_transaction)
    project = open_project(configuration, each_input(paths), each_input(schema), rows=rows, row_bytes=row_bytes)
    return audit_project(project, progress)
