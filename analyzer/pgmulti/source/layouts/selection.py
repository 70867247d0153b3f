"""Decides which of a folder's files run, under which tool and in what order, and why the others do not."""

import os
from collections.abc import Callable, Iterator, Sequence

from pgmulti.source.layouts import bystanders, flyway, numbered, sqitch
from pgmulti.source.layouts.common import CHANGELOG_SUFFIXES, Doubt, History, LeftOut, is_sql, is_within, natural_key
from pgmulti.source.layouts.frameworks import framework_of
from pgmulti.source.layouts.includes import included_files, self_contained
from pgmulti.source.layouts.liquibase import is_changelog
from pgmulti.source.layouts.other_languages import is_code
from pgmulti.source.layouts.recognition import home_of
from pgmulti.source.layouts.tools import PSQL, TOOLS, Tool
from pgmulti.source.reading.files import Source
from pgmulti.source.reading.kept_files import real_path

_SCHEMA_NAMES = ("schema", "structure", "init", "base")


class Selection:
    """The `scripts` of a folder in order, with their `tools`, and what was `left_out`. All paths are absolute.

    The `files` come in natural order.
    """

    def __init__(self, top: str, files: list[str], chosen: Tool | None, is_isolated: bool) -> None:
        self._top, self._chosen, self._present = top, chosen, set(files)
        self.left_out = bystanders.set_aside(top, files)
        self.doubts: list[Doubt] = []
        files = [file for file in files if file not in self.left_out]
        histories = self._histories(files)
        others = self._outside(histories, files)
        self.unread = numbered.unread_migrations(others, self._present)
        plain = [file for file in others if is_sql(file)]
        # A script that runs by itself undoes no other, whatever its name suggests.
        plain = plain if is_isolated else self._without_rollbacks(plain)
        self._leave_to_frameworks()
        candidates = [*(script for each in histories for script in each.scripts), *plain]
        self.self_contained = self_contained(candidates)
        included = included_files([each for each in candidates if each not in self.self_contained])
        plain = [file for file in plain if not (included and real_path(file) in included)]
        self.scripts = self._in_order(histories, plain)
        self.tools = dict.fromkeys(self.scripts, PSQL) if histories else {}
        for history in histories:
            self.tools |= dict.fromkeys(history.scripts, history.tool)
            self.unread |= history.unread.intersection(history.scripts)
            self.doubts += history.doubts
        run = set(self.scripts) | included
        self.unread &= run
        self.left_out = {file: why for file, why in self.left_out.items() if is_sql(file) and file not in run}
        self._doubt_one_database(histories)

    def _histories(self, files: list[str]) -> list[History]:
        """The tools' histories. Those among tests and seeds count only where there are no others."""
        main = _filter_by_folder(files, lambda file: not bystanders.auxiliary_folder(self._top, file))
        found = self._find(main)
        if len(main) == len(files):
            return found
        if not found:
            return [] if any(numbered.migrations_folder(file) for file in main if is_sql(file)) else self._find(files)
        # A tool that searches subfolders does not mind what they are called.
        folders = [folder for each in found if each.tool.spans_folders for folder in each.folders]
        wanted = set(main).union(file for file in files if any(is_within(file, folder) for folder in folders))
        return found if len(wanted) == len(main) else self._find([file for file in files if file in wanted])

    def _find(self, files: list[str]) -> list[History]:
        """Each layout sees the files that those before it have not claimed."""
        found: list[History] = []
        for names, layout in (
            (("sqitch",), lambda top, files: sqitch.histories(top, [*files, *filter(is_sql, self.left_out)])),
            (("liquibase",), _changelogs),
            (("flyway", "refinery"), lambda top, files: flyway.histories(top, files, self._chosen)),
        ):
            if self._chosen is None or self._chosen.name in names:
                found += layout(self._top, _unclaimed(found, files))
        if self._chosen is not PSQL and not (self._chosen and found):
            found += numbered.histories(self._top, _unclaimed(found, files), self._chosen)
        return sorted(found, key=lambda history: natural_key(history.root))

    def _outside(self, histories: list[History], files: list[str]) -> list[str]:
        """The files that belong to no tool. The rest of a tool's folders is left out."""
        others = []
        listed = {script for history in histories for script in history.scripts}
        for history in histories:
            self.left_out |= history.left_out
        for file in files:
            if file in listed or file in self.left_out:
                continue
            owner = next((each for each in histories if any(is_within(file, part) for part in each.folders)), None)
            if owner is None or (not owner.tool.spans_folders and is_code(file) and home_of(file) != owner.root):
                others.append(file)
            else:
                self.left_out[file] = LeftOut(f"not run by {owner.tool.name}", runs_if_named=True)
        return others

    def _without_rollbacks(self, scripts: list[str]) -> list[str]:
        rollbacks, doubtful = bystanders.named_as_rollbacks(scripts)
        self.left_out |= dict.fromkeys(rollbacks, LeftOut("named as a rollback"))
        for script in doubtful:
            message = "this is named like a rollback, but has a version of its own, so it is run as a migration"
            self.doubts.append(Doubt(script, message, "if it is a rollback, end its name with .down.sql"))
        return [script for script in scripts if script not in self.left_out]

    def _leave_to_frameworks(self) -> None:
        """A framework's dump stands for its migrations. Without one, the user is told how to get their SQL."""
        firsts = {os.path.dirname(file): file for file in sorted(self.unread, reverse=True)}
        told = set()
        for folder, file in sorted(firsts.items()):
            if (framework := framework_of(file)) is None:
                continue
            if framework.dump and os.path.normpath(os.path.join(folder, framework.dump)) in self._present:
                self.unread -= {each for each in self.unread if os.path.dirname(each) == folder}
            elif framework not in told:
                told.add(framework)
                message = f"{framework.name}'s migrations are not SQL, so their tables are missing or unknown"
                self.doubts.append(Doubt(file, message, framework.advice))

    def _in_order(self, histories: list[History], plain: list[str]) -> list[str]:
        """The migrations, between the other scripts that they may build on and those that use their tables."""
        homes = set(map(home_of, plain)) if self.unread else set()
        beside_sql = [file for file in self.unread if home_of(file) in homes]
        loose = sorted([*plain, *beside_sql], key=_place) if beside_sql else plain
        migrations = [script for history in histories for script in history.scripts] or _filter_by_folder(
            loose, lambda file: numbered.migrations_folder(file) and not bystanders.auxiliary_folder(self._top, file)
        )
        scripts = self._around(migrations, loose) if migrations else loose
        sql = list(filter(is_sql, scripts))
        for code in sorted(self.unread.difference(beside_sql), key=natural_key, reverse=True):
            earlier = numbered.script_before(code, self._top, sql)
            key = natural_key(code)
            later = (index for index, script in enumerate(scripts) if natural_key(script) > key)
            scripts.insert(scripts.index(earlier) + 1 if earlier else next(later, len(scripts)), code)
        return scripts

    def _around(self, migrations: list[str], loose: list[str]) -> list[str]:
        before, after, known = list[str](), list[str](), set(migrations)
        tables: set[str] | None = None
        for script in (each for each in loose if each not in known):
            if kind := bystanders.auxiliary_folder(self._top, script) or bystanders.auxiliary_file(script):
                self.left_out[script] = LeftOut(kind, runs_if_named=True)
                continue
            if own := bystanders.created_tables([script]):
                tables = bystanders.created_tables(migrations) if tables is None else tables
                if 2 * len(own & tables) > len(own):
                    self.left_out[script] = LeftOut("creates the same tables as the migrations")
                    continue
            is_base = own and os.path.basename(script).lower().startswith(_SCHEMA_NAMES)
            is_early = natural_key(script) < natural_key(migrations[0]) and bystanders.creates_objects(script)
            (before if is_base or is_early else after).append(script)
        return [*before, *migrations, *after]

    def _doubt_one_database(self, histories: list[History]) -> None:
        if len(several := [history for history in histories if history.scripts]) > 1:
            names = [f"{os.path.relpath(each.root, self._top)} ({each.tool.name})" for each in several]
            shown = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
            message = f"the folder holds {len(names)} histories, which are replayed on one database: {shown}"
            advice = "if they are for different databases, check each folder by itself; if not, name them in order"
            self.doubts.append(Doubt(several[1].scripts[0], message, advice))


def _filter_by_folder(files: list[str], is_wanted: Callable[[str], object]) -> list[str]:
    """For a test that depends only on a file's folder, and so need be asked only once for each."""
    answers: dict[str, object] = {}
    wanted = []
    for file in files:
        if (folder := file.rpartition(os.sep)[0]) not in answers:
            answers[folder] = is_wanted(file)
        if answers[folder]:
            wanted.append(file)
    return wanted


def _place(file: str) -> tuple[Sequence[object], str]:
    """In a migration's own folder, the SQL comes before the code."""
    is_code_in_own_folder = not is_sql(file) and home_of(file) != os.path.dirname(file)
    return natural_key(os.path.join(os.path.dirname(file), "~") if is_code_in_own_folder else file), file


def _unclaimed(histories: list[History], files: list[str]) -> list[str]:
    if not histories:
        return files
    claimed = {file for history in histories for file in (*history.scripts, *history.left_out)}
    folders = [folder for history in histories for folder in history.folders]
    return [file for file in files if file not in claimed and not any(is_within(file, each) for each in folders)]


def _changelogs(top: str, files: list[str]) -> Iterator[History]:
    if not any(file.lower().endswith(CHANGELOG_SUFFIXES) and is_changelog(Source(file)) for file in files):
        return
    from pgmulti.source.layouts.liquibase.masters import find_masters  # It needs an XML and a YAML parser.

    for master in find_masters(files):
        left_out = dict.fromkeys(master.never_run, LeftOut("a rollback, or for another database system"))
        left_out |= dict.fromkeys(master.used, LeftOut(""))
        root = os.path.dirname(master.path)
        yield History(root, [master.path], TOOLS["liquibase"], left_out=left_out, folders=(root,))
