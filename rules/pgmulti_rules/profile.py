"""Profiles: which gates a server applies to each operation, read from TOML."""

import functools
import os
import tomllib
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple, get_args

from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import Operation, Write
from pgmulti_rules.registry import Parameters, Rule

Basis = Literal["observed", "source", "stated", "assumed"]
Tables = Literal["all", "local", "foreign"]
SERVER_VERSIONS = range(10, 20)
# The newest version that is released, and that the parser reads.
DEFAULT_SERVER = 18
_FOLDER = os.path.join(os.path.dirname(__file__), "profiles")
_EXTENSIONS = os.path.join(os.path.dirname(__file__), "extensions")
_GATE_IDS = sorted(rule.id for rule in RULES.values() if rule.check)


class ProfileError(Exception):
    """A profile cannot be found or is not valid."""


class Gate(NamedTuple):
    """A rule as one profile applies it, and how that is known."""

    rule: Rule
    basis: Basis
    tables: Tables
    parameters: Parameters


class Profile(NamedTuple):
    """What one server does. `cautions` are the hazards and notes for the writes that it batches."""

    name: str
    description: str
    server: int
    reloptions: tuple[str, ...]
    gates: Mapping[Operation, tuple[Gate, ...]]
    cautions: Mapping[Operation, tuple[Gate, ...]]

    def gates_of(self, write: Write) -> tuple[Gate, ...]:
        return extension_gates(write) or self.gates[write.operation]


def extension_gates(write: Write) -> tuple[Gate, ...]:
    """The gates of the extension whose own code does this write in the server's place, if one does."""
    return _extension(write.target.managed_by).get(write.operation, ()) if write.target.managed_by else ()


@functools.cache
def _extension(name: str) -> dict[str, tuple[Gate, ...]]:
    if f"{name}.toml" not in os.listdir(_EXTENSIONS):
        return {}
    with open(os.path.join(_EXTENSIONS, f"{name}.toml"), "rb") as file:
        return {operation: _gates(operation, entries, ()) for operation, entries in tomllib.load(file).items()}


@functools.cache
def _files() -> list[str]:
    return os.listdir(_FOLDER)


def profile_names() -> list[str]:
    """The built-in profiles: releases first, then patches."""
    names = (file.removesuffix(".toml") for file in _files() if file.endswith(".toml"))
    return sorted(names, key=lambda name: (not name[2:].isdigit(), name))


def load_profile(name: str) -> Profile:
    """A built-in profile by its name, or a user's by the path of its file."""
    return _built_in(name) if name in profile_names() else _load(name, "", ())


@functools.cache
def _built_in(name: str) -> Profile:
    return _load(name, "", ())


def _load(name: str, named_in: str, extending: tuple[str, ...]) -> Profile:
    path = _find(name, named_in)
    real = os.path.realpath(path) if os.path.dirname(path) != _FOLDER else path
    if real in extending:
        raise ProfileError(f"{path}: extends: the profile extends itself")
    try:
        with open(path, encoding="utf-8-sig") as file:
            data = tomllib.loads(file.read())
    except OSError as error:
        raise ProfileError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise ProfileError(f"{path}: not valid TOML: {error}") from error
    base = None
    if "extends" in data:
        base = _load(str(data["extends"]), path, (*extending, real))
    try:
        return _build(os.path.basename(path).removesuffix(".toml"), data, base)
    except ProfileError as error:
        raise ProfileError(f"{path}: {error}") from None


def _find(name: str, named_in: str) -> str:
    """`named_in` is the file that extends this one, if any."""
    folder, place = os.path.dirname(named_in), named_in and f"{named_in}: extends: "
    if f"{name}.toml" in _files():
        return os.path.join(_FOLDER, f"{name}.toml")
    if name.endswith(".toml") or os.path.isfile(os.path.join(folder, name)):
        return os.path.join(folder, name)
    choices = f"choose from {', '.join(profile_names())}, or give a .toml file"
    raise ProfileError(f'{place}unknown profile "{name}"; {choices}')


def _build(name: str, data: dict[str, Any], base: Profile | None) -> Profile:
    _only_keys("", data, ("description", "extends", "server", "reloptions", *get_args(Operation)))
    server = _choice("server", data.get("server", base and base.server), SERVER_VERSIONS)
    reloptions = data.get("reloptions", list(base.reloptions) if base else [])
    if not isinstance(reloptions, list):
        raise ProfileError('reloptions: expected a list, such as ["append_optimized"]')
    entries: dict[Operation, tuple[Gate, ...]] = {}
    for operation in get_args(Operation):
        inherited = base.gates[operation] + base.cautions[operation] if base else ()
        if operation == "table-sync" and (base is None or base.gates[operation] == base.gates["copy"]):
            inherited = entries["copy"]  # The initial sync of logical replication is a COPY.
        elif base is None and operation not in data:
            raise ProfileError(f"{operation}: missing; a profile without `extends` lists every operation")
        entries[operation] = _gates(operation, data.get(operation, {}), inherited)
    gates = {operation: tuple([g for g in found if g.rule.kind == "gate"]) for operation, found in entries.items()}
    cautions = {operation: tuple([g for g in found if g.rule.kind != "gate"]) for operation, found in entries.items()}
    return Profile(name, str(data.get("description", "")), server, tuple(map(str, reloptions)), gates, cautions)


def _gates(operation: str, entries: Any, inherited: tuple[Gate, ...]) -> tuple[Gate, ...]:
    """An entry replaces the inherited gates of its rule, and `false` removes them."""
    if entries == {}:
        return inherited
    _only_keys(operation, entries, _GATE_IDS)
    gates = [gate for gate in inherited if gate.rule.id not in entries]
    for rule_id, entry in entries.items():
        if entry is not False:
            variants = entry if isinstance(entry, list) else [entry]
            gates += (_gate(f"{operation}.{rule_id}", RULES[rule_id], variant) for variant in variants)
    return tuple(gates)


def _gate(key: str, rule: Rule, entry: Any) -> Gate:
    if not isinstance(entry, dict):
        entry = {"basis": entry}
    _only_keys(key, entry, ("basis", "tables", *rule.parameters))
    return Gate(
        rule,
        _choice(f"{key}.basis", entry.get("basis"), get_args(Basis)),
        _choice(f"{key}.tables", entry.get("tables", "all"), get_args(Tables)),
        {
            name: (_number if name in rule.numbers else _parameter)(f"{key}.{name}", entry.get(name), valid)
            for name, valid in rule.parameters.items()
        },
    )


def _number(key: str, value: Any, default: tuple[str, ...]) -> str:
    """With or without quotes."""
    text = default[0] if value is None else str(value)
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise ProfileError(f"{key}: {value!r} is not valid; give a whole number from 0 to 999999999")
    return str(int(text))


def _parameter(key: str, value: Any, valid: tuple[str, ...]) -> str:
    if valid:
        return str(_choice(key, valid[0] if value is None else value, valid))
    if not isinstance(value or [], list):
        raise ProfileError(f'{key}: expected a list of names, such as ["columnar"]')
    return ",".join(map(str, value or []))


def _only_keys(key: str, table: Any, valid: Collection[str]) -> None:
    if not isinstance(table, dict):
        raise ProfileError(f"{key}: expected a table with keys from {', '.join(valid)}")
    for name in table:
        if name not in valid:
            raise ProfileError(f"{key}{'.' if key else ''}{name}: unknown key; choose from {', '.join(valid)}")


def _choice(key: str, value: Any, valid: Collection[Any]) -> Any:
    if value not in valid or isinstance(value, float):
        problem = "missing" if value is None else f"{value!r} is not valid"
        raise ProfileError(f"{key}: {problem}; choose from {', '.join(map(str, valid))}")
    return value
