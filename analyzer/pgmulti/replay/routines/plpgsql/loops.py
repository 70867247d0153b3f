"""What a loop's body can change when the number or the order of its iterations is unknown."""

import functools
from collections.abc import Callable
from typing import Literal

from pgmulti.replay.routines.values import Placeholders, Unordered, Value
from pgmulti.replay.routines.variables import Variable
from pgmulti.syntax.plpgsql import nodes as p
from pgmulti.syntax.walk import find_all

How = Literal["appends", "adds", "sets"]


@functools.lru_cache(maxsize=64)
def changed_by(loop: p.Loop) -> dict[str, How]:
    """The variables that the body sets, and whether it only ever appends or adds to one."""
    changes: list[tuple[str, How]] = []
    for assignment in (each for each in find_all(p.Assign, loop.body) if not each.declared):
        text = "".join(assignment.value.text.lower().split()) if assignment.value else ""
        for name in assignment.targets:
            appends = text.startswith((f"{name}||", f"array_append({name},"))
            changes.append((name, "appends" if appends else "adds" if text.startswith(f"{name}+") else "sets"))
    changes += ((name, "sets") for run in find_all(p.Run, loop.body) for name in run.into)
    inner = (each for each in find_all(p.Loop, loop.body) if each.kind not in ("range", "reverse"))
    changes += ((name, "sets") for each in inner for name in each.targets)
    found: dict[str, How] = {}
    for name, how in changes:
        found[name] = how if found.get(name, how) == how else "sets"
    return found


def may_end_early(loop: p.Loop) -> bool:
    return any(jump.kind != "continue" or jump.label not in ("", loop.label) for jump in find_all(p.Jump, loop.body))


class Passes:
    """The values that each iteration leaves in the variables, for a loop whose rows may come in any order."""

    def __init__(self, loop: p.Loop, target: Callable[[str], Variable]) -> None:
        changed: dict[str, How] = {**changed_by(loop), **dict.fromkeys(loop.targets, "sets")}
        self._how = {target(name): how for name, how in changed.items()}
        self._writes = {variable: variable.writes for variable in self._how}
        self._left: dict[Variable, list[Value]] = {}

    def note(self) -> None:
        for variable, writes in self._writes.items():
            if variable.writes != writes:
                self._writes[variable] = variable.writes
                self._left.setdefault(variable, []).append(variable.value)

    def forget_their_order(self, placeholders: Placeholders) -> None:
        for variable, values in self._left.items():
            last, how = values[-1], self._how[variable]
            if how == "sets":
                variable.set(placeholders.any_of(values))
            elif how == "appends" and len(values) > 1 and isinstance(last, list):
                variable.set(Unordered(last))
            elif how == "appends" and len(values) > 1 and isinstance(last, str):
                variable.set(placeholders.new(placeholders.may_be_null(last), [last]))
