"""Writes a profile as TOML: only where it differs from the one that it extends."""

import json
from collections.abc import Iterator, Mapping, Sequence

from pgmulti_rules.facts import Operation
from pgmulti_rules.profile import Gate, Profile


def profile_text(
    base: Profile,
    description: str,
    reloptions: Sequence[str],
    gates: Mapping[Operation, Sequence[Gate]],
    notes: Sequence[str],
) -> str:
    """`gates` has all of an operation's gates and hazards. `notes` become comments."""
    lines = [f"# {_quoted(note)[1:-1] if not note.isprintable() else note}" for note in notes]
    lines += (f"description = {_quoted(description)}", f"extends = {_quoted(base.name)}")
    if tuple(reloptions) != base.reloptions:
        lines.append(f"reloptions = [{', '.join(map(_quoted, reloptions))}]")
    for operation, chosen in gates.items():
        inherited = gates["copy"] if follows_copy(base, operation) else rules_of(base, operation)
        if entries := list(_entries(inherited, chosen)):
            lines += ("", f"[{operation}]", *entries)
    return "".join(f"{line}\n" for line in lines)


def rules_of(profile: Profile, operation: Operation) -> tuple[Gate, ...]:
    """The operation's gates and hazards."""
    return profile.gates[operation] + profile.cautions[operation]


def follows_copy(base: Profile, operation: Operation) -> bool:
    """Whether a profile that extends `base` gives the operation its own rules for COPY."""
    return operation == "table-sync" and base.gates[operation] == base.gates["copy"]


def _quoted(text: str) -> str:
    return json.dumps(text)


def _entries(inherited: Sequence[Gate], chosen: Sequence[Gate]) -> Iterator[str]:
    for rule in dict.fromkeys(gate.rule.id for gate in (*inherited, *chosen)):
        before, after = ([_value(gate) for gate in gates if gate.rule.id == rule] for gates in (inherited, chosen))
        if before != after:
            value = after[0] if len(after) == 1 else f"[{', '.join(after)}]"
            yield f"{rule} = {value if after else 'false'}"


def _value(gate: Gate) -> str:
    """Parameters that have their defaults are left out."""
    fields = {"tables": _quoted(gate.tables)} if gate.tables != "all" else {}
    for name, value in gate.parameters.items():
        valid = gate.rule.parameters[name]
        if not valid and value:
            fields[name] = json.dumps(value.split(","))
        elif valid and value != valid[0]:
            fields[name] = value if name in gate.rule.numbers else _quoted(value)
    if not fields:
        return _quoted(gate.basis)
    return f"{{ basis = {_quoted(gate.basis)}, {', '.join(f'{name} = {value}' for name, value in fields.items())} }}"
