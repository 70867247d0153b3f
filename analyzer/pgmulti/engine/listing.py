"""Lists the inputs of one project, and remembers each script's tool and what was left out."""

import os
from collections.abc import Iterable, Mapping

from pgmulti.source.layouts.common import Doubt
from pgmulti.source.layouts.folders import Listing, list_scripts
from pgmulti.source.layouts.liquibase import is_changelog
from pgmulti.source.layouts.recognition import tool_of_file
from pgmulti.source.layouts.tools import PSQL, TOOLS, Tool, tool_named
from pgmulti.source.reading.files import Piped, Source
from pgmulti.source.reading.kept_files import real_path

_SHOWN_FILES = 3


class Lister:
    """Lists folders under the tool that the user chose, or else under the one that each is recognised as."""

    def __init__(self, tool: str | None = None) -> None:
        self._chosen = None if tool is None else tool_named(tool)
        self._listings: dict[str, Listing] = {}
        self._tools: dict[str, Tool | None] = {}  # None for a script of a plain folder.
        self._optional: dict[str, str] = {}
        self._self_contained: set[str] = set()

    def listing(self, path: str, is_isolated: bool = False) -> Listing:
        """With `is_isolated`, each script is to run by itself."""
        if path not in self._listings:
            self._listings[path] = listing = list_scripts(path, self._chosen, is_isolated)
            self._self_contained |= listing.self_contained
            self._optional |= {
                real_path(file): why.reason for file, why in listing.left_out.items() if why.runs_if_named
            }
            if os.path.isdir(path):
                self._tools |= {real_path(script): listing.tools.get(script) for script in listing.scripts}
        return self._listings[path]

    def tool_of(self, source: Source, is_starting_state: bool) -> Tool:
        """A dump in the starting state was not run by the chosen tool."""
        path = real_path(source.path)
        if tool := self._tools.get(path):
            return tool
        if self._chosen and not is_starting_state:
            return self._chosen
        if path in self._tools or isinstance(source, Piped):
            return PSQL
        return TOOLS["liquibase"] if is_changelog(source) else tool_of_file(source.path, source.text)

    def is_self_contained(self, source: Source) -> bool:
        """Whether the listing of its folder has shown that it runs no other file."""
        return source.text is None and real_path(source.path) in self._self_contained

    @property
    def has_optional(self) -> bool:
        return bool(self._optional)

    def runs_if_named(self, real: str) -> str:
        """Why a folder left the file out, if it is one that a user may still want checked, such as a seed."""
        return self._optional.get(real, "")

    def doubts(self) -> Iterable[Doubt]:
        return dict.fromkeys(doubt for listing in self._listings.values() for doubt in listing.doubts)

    def left_out(self, folders: Iterable[str], run: Iterable[Source]) -> dict[str, str]:
        """The files of these folders that do not run and are worth a note, each with its reason."""
        listings = (self._listings[folder] for folder in folders if folder in self._listings)
        reasons = {path: why.reason for listing in listings for path, why in listing.left_out.items() if why.reason}
        named = {real_path(source.path) for source in run} if reasons else set()
        return {path: reason for path, reason in reasons.items() if real_path(path) not in named}


def describe_left_out(reasons: Mapping[str, str]) -> str:
    by_reason: dict[str, list[str]] = {}
    for path, reason in reasons.items():
        by_reason.setdefault(reason, []).append(os.path.normpath(path))
    groups = "; ".join(f"{_some(paths)} ({reason})" for reason, paths in by_reason.items())
    return f"{len(reasons)} {'file was' if len(reasons) == 1 else 'files were'} left out: {groups}"


def _some(paths: list[str]) -> str:
    more = len(paths) - _SHOWN_FILES
    return ", ".join(paths[:_SHOWN_FILES]) + (f" and {more} more" if more > 0 else "")
