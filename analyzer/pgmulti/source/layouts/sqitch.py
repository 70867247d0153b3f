"""sqitch: the plan names the deploy scripts and their order."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from pgmulti.source.errors import InputError
from pgmulti.source.layouts.common import History, LeftOut, ancestors, is_within, read_text
from pgmulti.source.layouts.tools import TOOLS

_CONFIGURATION, _PLAN = "sqitch.conf", "sqitch.plan"


class _Project(NamedTuple):
    plan: str
    top: str
    deploy: str
    reworked: str
    extension: str
    folders: tuple[str, ...]
    checks: tuple[str, ...]  # The folders of the revert and verify scripts.


def histories(folder: str, files: list[str]) -> Iterator[History]:
    """The projects inside `folder`, and the one whose scripts it holds a part of."""
    inside = sorted({os.path.dirname(file) for file in files if os.path.basename(file) in (_CONFIGURATION, _PLAN)})
    plans = set()
    for home in (*reversed(ancestors(folder)), *inside):
        project = _project(home)
        if project is None or project.plan in plans:
            continue
        plans.add(project.plan)
        if is_within(project.deploy, folder) or is_within(folder, project.deploy):
            scripts = list(_deploy_scripts(project))
            if not is_within(project.deploy, folder):
                scripts = [script for script in scripts if is_within(script, folder)]
            checks = [file for file in files if any(is_within(file, part) for part in project.checks)]
            left_out = dict.fromkeys(checks, LeftOut(""))
            yield History(project.top, scripts, TOOLS["sqitch"], left_out=left_out, folders=project.folders)


def _project(home: str) -> _Project | None:
    settings = _settings(os.path.join(home, _CONFIGURATION))

    def place(name: str, default: str) -> str:
        return os.path.normpath(os.path.join(home, settings.get(name, default)))

    top = place("top_dir", home)
    plan = place("plan_file", os.path.join(top, _PLAN))
    if not os.path.isfile(plan):
        return None
    current: dict[str, str] = {}
    reworked: dict[str, str] = {}
    for kind in ("deploy", "revert", "verify"):
        current[kind] = place(f"{kind}_dir", os.path.join(top, kind))
        default = os.path.join(settings["reworked_dir"], kind) if "reworked_dir" in settings else current[kind]
        reworked[kind] = place(f"reworked_{kind}_dir", default)
    return _Project(
        plan=plan,
        top=top,
        deploy=current["deploy"],
        reworked=reworked["deploy"],
        extension=settings.get("extension", "sql"),
        folders=(top, *current.values(), *reworked.values()),
        checks=tuple(each[kind] for each in (current, reworked) for kind in ("revert", "verify")),
    )


def _settings(path: str) -> dict[str, str]:
    """The engine's settings override the core's, and those of its default target override both."""
    sections: dict[str, dict[str, str]] = {}
    section: dict[str, str] = {}
    for line in read_text(path).splitlines() if os.path.isfile(path) else ():
        if header := re.match(r'\s*\[(\w+)(?:\s+"(.*)")?\]', line):
            section = sections.setdefault(f"{header[1].lower()} {header[2] or ''}".strip(), {})
        elif setting := re.match(r'\s*(\w+)\s*=\s*(?:"([^"]*)"|([^#;]*))', line):
            section[setting[1].lower()] = setting[2] or (setting[3] or "").strip()
    settings = sections.get("core", {}) | sections.get("engine pg", {})
    return settings | sections.get(f"target {settings.get('target')}", {})


def _deploy_scripts(project: _Project) -> Iterator[str]:
    """A change that is reworked later keeps its script under one of the tags between the two."""
    entries = [
        (number, found[1])
        for number, line in enumerate(read_text(project.plan).splitlines(), 1)
        if (found := re.match(r"\s*+\+?\s*+([^\s#%-][^\s\[]*)", line))
    ]
    names = [name for _, name in entries]
    last = {name: index for index, name in enumerate(names)}
    for index, (number, name) in enumerate(entries):
        if name.startswith("@"):
            continue
        stems = [os.path.join(project.deploy, name)]
        if last[name] > index:
            tags = [tag for tag in names[index : names.index(name, index + 1)] if tag.startswith("@")]
            stems = [os.path.join(project.reworked, name + tag) for tag in reversed(tags)] or stems
        paths = [os.path.normpath(f"{stem}.{project.extension}") for stem in stems]
        script = next(filter(os.path.isfile, paths), None)
        if script is None:
            raise InputError(f"{project.plan}:{number}: the change {name} has no deploy script {paths[0]}")
        yield script
