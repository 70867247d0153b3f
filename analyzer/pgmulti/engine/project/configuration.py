"""A project's configuration: where it is found, and what it does to diagnostics."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from pgmulti.engine.project.configuration_file import read_fields
from pgmulti.engine.results import Diagnostic, Report
from pgmulti.source.layouts.common import ancestors
from pgmulti.source.reading.files import STDIN, Source, open_text
from pgmulti_rules.registry import Severity

FILE_NAMES = ("pgmulti.toml", "pyproject.toml")


class Configuration(NamedTuple):
    """The keys of pgmulti.toml, with absolute paths. `file` is empty where there is no such file."""

    file: str = ""
    paths: tuple[str, ...] = ()
    schema: tuple[str, ...] = ()
    profile: str | None = None
    settings: Mapping[str, str] = {}
    variables: Mapping[str, str] = {}
    severities: Mapping[str, Severity | Literal["off"]] = {}
    excludes: tuple[str, ...] = ()
    bulk_loaded: tuple[str, ...] = ()
    fail_on: str = "warning"
    baseline: str | None = None
    single_transaction: bool | None = None  # None leaves it to the tool.
    tool: str | None = None
    isolate: bool = False
    harmless: tuple[str, ...] = ()
    shows_relative_paths: bool = False  # Not a key: the command line sets it.
    uses_cache: bool = False  # Nor is this.

    @property
    def root(self) -> str:
        return os.path.dirname(self.file)

    def shown(self, path: str) -> str:
        """A configured path as reports give it. A terminal or a CI service follows it from the working directory."""
        try:
            relative = os.path.relpath(path) if self.shows_relative_paths else path
        except ValueError:  # Another drive, on Windows.
            return path
        return os.path.join(os.curdir, relative) if relative == STDIN else relative

    def without_excluded(self, is_shown: Callable[[str, str], bool] | None = None) -> Callable[[str, str], bool] | None:
        """A filter on a result's script and file that also leaves out `excludes`. None lets everything through."""
        if not self.excludes:
            return is_shown
        is_excluded = functools.cache(self.is_excluded)
        return lambda *paths: not any(map(is_excluded, paths)) and (is_shown is None or is_shown(*paths))

    def is_excluded(self, path: str) -> bool:
        return self._matches(self.excludes, path)

    def is_harmless(self, path: str) -> bool:
        return self._matches(self.harmless, path)

    def _matches(self, patterns: Sequence[str], path: str) -> bool:
        if not patterns or path == STDIN:
            return False
        # A link is known both by where it lies and by what it points to.
        names = {os.path.abspath(path), os.path.realpath(path)}
        return any(_fits(pattern, self.root, each) for pattern in patterns for each in names)

    def apply_to(self, report: Report) -> Report:
        return replace(report, diagnostics=tuple(self.apply(report.diagnostics)))

    def apply(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """With the configured severities, and without the rules that are off and the files that are excluded."""
        found = list(diagnostics)
        if not (self.severities or self.excludes):
            return found
        paths = {path for each in found for path in (each.path, each.script) if path}
        excluded = set(filter(self.is_excluded, paths))
        return [
            replace(each, severity=severity)
            for each in found
            if (severity := self.severities.get(each.rule, each.severity)) != "off"
            and excluded.isdisjoint((each.path, each.script))
        ]


def from_arguments(
    profile: str | os.PathLike[str] | None = None,
    settings: Mapping[str, str] | None = None,
    variables: Mapping[str, str] | None = None,
    isolate: bool = False,
    single_transaction: bool | None = None,
    bulk_loaded: Iterable[str] = (),
    tool: str | None = None,
) -> Configuration:
    """The configuration that the Python API's arguments stand for."""
    return Configuration(
        profile=None if profile is None else os.fspath(profile),
        settings=settings or {},
        variables=variables or {},
        isolate=isolate,
        single_transaction=single_transaction,
        bulk_loaded=tuple(bulk_loaded),
        tool=tool,
    )


def find_configuration(folder: str | os.PathLike[str]) -> Configuration:
    """The nearest one, in this folder or above it, or else the defaults. Raises InputError if it is faulty."""
    for parent in ancestors(os.path.join(os.path.realpath(folder), FILE_NAMES[0])):
        for path in (os.path.join(parent, name) for name in FILE_NAMES):
            if os.path.isfile(path) and (found := _read(path, is_required=False)):
                return found
    return Configuration()


def load_configuration(path: str | os.PathLike[str]) -> Configuration:
    folder, name = os.path.split(path)
    return _read(os.path.join(os.path.realpath(folder), name), is_required=True) or Configuration()


def _read(path: str, is_required: bool) -> Configuration | None:
    with open_text(Source(path)) as stream:
        text = stream.read()
    is_required = is_required or os.path.basename(path) != "pyproject.toml"
    # Another tool's faults in a pyproject.toml are not ours to refuse.
    if not is_required and "pgmulti" not in text:
        return None
    fields = read_fields(path, text, is_required)
    return None if fields is None else Configuration(path, **fields)


def _fits(pattern: str, root: str, path: str) -> bool:
    """As in .gitignore, a pattern without a slash inside it fits at any depth, and a folder covers all within it."""
    pattern = pattern.rstrip("/")
    if "/" not in pattern and pattern != ".":
        below = os.path.splitdrive(path)[1].removeprefix(_common_path(root, path))
        return any(fnmatchcase(name, pattern) for name in below.split(os.sep) if name)
    parts = os.path.normpath(pattern.lstrip("/")).split(os.sep)
    while parts[:1] in (["."], [".."]):
        root = os.path.normpath(os.path.join(root, parts.pop(0)))
    prefix = os.path.join(root, "")
    return path.startswith(prefix) and _fits_start(parts, path.removeprefix(prefix).split(os.sep))


def _common_path(*paths: str) -> str:
    return os.path.commonpath([os.path.splitdrive(path)[1] for path in paths])


def _fits_start(pattern: Sequence[str], names: Sequence[str]) -> bool:
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_fits_start(pattern[1:], names[skipped:]) for skipped in range(len(names)))
    return bool(names) and fnmatchcase(names[0], pattern[0]) and _fits_start(pattern[1:], names[1:])
