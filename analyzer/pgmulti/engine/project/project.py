"""What every command works on: a configuration, the scripts to run, and the options to run them with."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pgmulti.engine.inputs import Input
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.history import Script, find_history
from pgmulti.engine.project.migration_folders import Migrations
from pgmulti.engine.project.profile_choice import choose_profile
from pgmulti.engine.results import Diagnostic
from pgmulti.engine.wal.estimate import check_sizes
from pgmulti.source.layouts.common import text_or_nothing
from pgmulti.source.layouts.includes import may_include
from pgmulti.source.layouts.tools import PSQL
from pgmulti.source.layouts.unread import Unread
from pgmulti.source.reading.files import Source
from pgmulti_rules.profile import Profile

_SHORT_SCRIPT = 1 << 16


class Options(NamedTuple):
    """All that a script's results depend on, besides its text and the scripts before it."""

    profile: Profile
    settings: Mapping[str, str] = {}
    variables: Mapping[str, str] = {}
    bulk_loaded: tuple[str, ...] = ()
    rows: int | None = None
    row_bytes: int | None = None
    platform: str = ""  # Its objects exist before the first script.


class Project(NamedTuple):
    """One database's scripts, ready to run.

    `notes` are about the choice of the profile and of the files. The later fields are those of its `History`.
    """

    configuration: Configuration
    scripts: list[Script]
    options: Options
    notes: tuple[Diagnostic, ...] = ()
    skipped: tuple[str, ...] = ()
    is_partial: bool = False
    left_out: tuple[str, ...] = ()

    @property
    def sources(self) -> list[Source]:
        return [script.source for script in self.scripts]

    @property
    def tools(self) -> tuple[str, ...]:
        """The names of the scripts' migration tools."""
        return tuple(dict.fromkeys(script.tool.name for script in self.scripts if script.tool is not PSQL))

    @property
    def uses_cache(self) -> bool:
        return self.configuration.uses_cache and is_worth_keeping(self.scripts)

    def under(self, profile: Profile) -> "Project":
        notes = tuple(note for note in self.notes if note.rule != "unsupported-version")
        return self._replace(options=self.options._replace(profile=profile), notes=notes)


def is_worth_keeping(scripts: Sequence[Script]) -> bool:
    """One short script that includes no other runs sooner than the cache opens."""
    starts = (text_or_nothing(each.source.path, _SHORT_SCRIPT) for each in scripts)
    return len(scripts) > 1 or any(len(text) == _SHORT_SCRIPT or may_include(text) for text in starts)


def open_project(
    configuration: Configuration,
    named: Sequence[Input] = (),
    schema: Sequence[Input] = (),
    *,
    migrations: Migrations | None = None,
    follows_includes: bool = True,
    rows: int | None = None,
    row_bytes: int | None = None,
) -> Project:
    """Lists the scripts, as `find_history` does, and chooses the profile. Raises InputError."""
    check_sizes(rows, row_bytes)
    scripts, skipped, is_partial, on_folders, left_out = find_history(
        configuration, named, schema, migrations, follows_includes
    )
    # Besides the schema, the first script may be a dump or a snapshot that names a server version.
    first = [each.source for each in scripts if not (each.is_schema or isinstance(each.source, Unread))][:1]
    profile, notes = choose_profile(configuration.profile, [each.source for each in scripts if each.is_schema] + first)
    platform = next((each.tool.platform for each in scripts if each.tool.platform), "")
    if configuration.isolate:
        scripts = [each for each in scripts if each.is_schema or each.is_reported]
    options = Options(
        profile, configuration.settings, configuration.variables, configuration.bulk_loaded, rows, row_bytes, platform
    )
    return Project(configuration, scripts, options, (*notes, *on_folders), skipped, is_partial, left_out)
