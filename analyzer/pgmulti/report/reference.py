"""The rules and profiles, described from their own definitions."""

import itertools
import re
import textwrap
from collections.abc import Iterator

from pgmulti.report.json_format import dumps
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.gates.statements import NO_PATH
from pgmulti_rules.profile import Gate, Profile, load_profile, profile_names
from pgmulti_rules.registry import Rule

_KINDS = {
    "gate": "Blockers",
    "hazard": "Hazards",
    "note": "Notes",
    "lint": "Migration lints",
    "unknown": "Causes of `unknown`",
    "diagnostic": "Faults in the input",
}


def _by_kind() -> list[Rule]:
    return sorted(RULES.values(), key=lambda rule: (list(_KINDS).index(rule.kind), rule.id))


def _wrapped(text: str, width: int) -> str:
    """A code span stays on one line."""
    parts = re.sub(r"`[^`]*`", lambda span: span[0].replace(" ", "\xa0"), text).split("\n\n")
    return "\n\n".join(textwrap.fill(part, width, break_on_hyphens=False) for part in parts).replace("\xa0", " ")


def _severity(rule: Rule) -> str:
    """A write that can never batch is counted, and gets no diagnostic."""
    return "none" if rule.id == NO_PATH else rule.severity


def gate_options(gate: Gate) -> list[str]:
    """Those that are not the default."""
    options = [] if gate.tables == "all" else [f"{gate.tables} tables"]
    for name, value in gate.parameters.items():
        if value not in ("", *gate.rule.parameters[name][:1]):
            options.append(f"{name} = {value}")
    return options


def _basis_and_options(gate: Gate) -> str:
    return ", ".join([gate.basis, *gate_options(gate)])


def _uses(rule: Rule) -> Iterator[str]:
    """Where the rule is a gate, with neighbouring releases that agree joined."""
    profiles = [load_profile(name) for name in profile_names()]

    def use(profile: Profile) -> tuple[str, str]:
        found: dict[str, list[str]] = {}
        for operation, gates in profile.gates.items():
            for gate in (gate for gate in gates + profile.cautions[operation] if gate.rule.id == rule.id):
                found.setdefault(_basis_and_options(gate), []).append(operation)
        described = "; ".join(f"{', '.join(operations)} ({options})" for options, operations in found.items())
        # All releases are one family, and each patch is its own.
        return "" if profile.name == f"pg{profile.server}" else profile.name, described

    for (_, described), run in itertools.groupby(profiles, use):
        first, *rest = (profile.name for profile in run)
        if described:
            yield f"{first}{f' to {rest[-1]}' if rest else ''}: {described}"


def rule_list() -> str:
    width = max(map(len, RULES))
    return "".join(f"{rule.id:<{width}}  {_severity(rule):<7}  {rule.summary}\n" for rule in _by_kind())


def rules_json() -> str:
    def described(rule: Rule) -> dict[str, str]:
        prose = {"summary": rule.summary, "explanation": rule.explanation, "advice": rule.advice}
        return {"id": rule.id, "kind": rule.kind, "severity": _severity(rule), **prose}

    return dumps({"rules": list(map(described, _by_kind()))})


def explanation(rule: Rule) -> str:
    parts = [f"{rule.id} (severity: {_severity(rule)})", _wrapped(rule.summary, 100), _wrapped(rule.explanation, 100)]
    parts.append(_wrapped(f"What to do: {rule.advice}.", 100))
    if rule.example:
        parts.append("Example:\n" + textwrap.indent(rule.example, "    "))
    if uses := list(_uses(rule)):
        parts.append("Profiles:\n" + textwrap.indent("\n".join(uses), "    "))
    return "\n\n".join(parts) + "\n"


def rules_markdown() -> str:
    parts = ["# Rules", "Generated from the rules: `pgmulti rules --format markdown > docs/rules.md`."]
    parts.append("Under each blocker are its [profiles](patches/profiles.md) and operations, with its basis.")
    for kind, rules in itertools.groupby(_by_kind(), lambda rule: rule.kind):
        parts.append(f"## {_KINDS[kind]}")
        for rule in rules:
            parts += (f"### `{rule.id}`", _wrapped(f"{rule.summary} Severity: {_severity(rule)}.", 120))
            parts += (_wrapped(rule.explanation, 120), _wrapped(f"What to do: {rule.advice}.", 120))
            if rule.example:
                parts.append(f"```sql\n{rule.example}\n```")
            if uses := list(_uses(rule)):
                parts.append("\n".join(f"- {use}" for use in uses))
    return "\n\n".join(parts) + "\n"


def profile_list(profiles: list[Profile], with_gates: bool) -> str:
    width = max(len(profile.name) for profile in profiles)
    lines = []
    for profile in profiles:
        lines.append(f"{profile.name:<{width}}  {profile.description}")
        if with_gates:
            for operation, gates in profile.gates.items():
                lines.append(f"  {operation}")
                lines += (
                    f"    {gate.rule.id} ({_basis_and_options(gate)})" for gate in gates + profile.cautions[operation]
                )
    return "\n".join(lines) + "\n"


def profiles_json(profiles: list[Profile]) -> str:
    def described(gate: Gate) -> dict[str, str]:
        return {"rule": gate.rule.id, "basis": gate.basis, "tables": gate.tables, **gate.parameters}

    return dumps(
        {
            "profiles": [
                {
                    "name": profile.name,
                    "description": profile.description,
                    "server": profile.server,
                    "gates": {operation: list(map(described, gates)) for operation, gates in profile.gates.items()},
                }
                for profile in profiles
            ]
        }
    )
