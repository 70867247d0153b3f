"""The changes of behaviour that `probe --against` found, as Markdown for a review mail and as JSON."""

import textwrap
from collections.abc import Iterator

from pgmulti.engine.behaviour_results import Behaviour, Change, Example
from pgmulti.report.differences import answer_lines, difference_json, heading
from pgmulti.report.json_format import Json
from pgmulti.report.terminal import printable

_MAIL_WIDTH = 72
_LONGEST_QUOTE = 40


def review_mail(behaviour: Behaviour) -> str:
    """Each cause with its shortest script, what each server gave, and the other cases that show it."""
    blocks = ["## Changes of behaviour", _wrapped(_summary(behaviour))]
    for number, change in enumerate(behaviour.changes, 1):
        blocks += _section(number, change, behaviour)
    return "\n\n".join(blocks) + "\n"


def differences_json(behaviour: Behaviour) -> list[Json]:
    """As `verify` gives them, with the cause and the whole script."""
    return [
        {
            **difference_json(example.difference),
            "cause": change.way.name,
            "hazard": change.way.hazard,
            "case": example.case,
            "script": example.script,
        }
        for change in behaviour.changes
        for example in change.examples
    ]


def _summary(behaviour: Behaviour) -> str:
    text = (
        f"{behaviour.scripts_run} scripts ran on the patched server ({behaviour.server_version})"
        f" and on the unpatched one ({behaviour.against_version})."
    )
    if behaviour.scripts_too_new:
        text += f" Another {behaviour.scripts_too_new} need a newer version on both."
    if behaviour.is_same_server:
        text += " Both connections reached the same server."
    if not behaviour.changes:
        return f"{text} None gave a difference."
    return f"{text} They differ as follows. Run each script with psql in an empty database."


def _section(number: int, change: Change, behaviour: Behaviour) -> Iterator[str]:
    way, example = change.way, change.examples[0]
    difference = example.difference
    yield f"### {number}. {way.title}"
    yield _wrapped(way.why + (f" pgmulti's rule for this is `{way.hazard}`." if way.hazard else ""))
    yield _wrapped(f'The shortest script is that of the case "{example.case}":')
    yield f"```sql\n{example.script}```"
    answers = [
        f"patched ({behaviour.server_version}):",
        *(f"  {printable(line)}" for line in answer_lines(difference, difference.server)),
        f"unpatched ({behaviour.against_version}):",
        *(f"  {printable(line)}" for line in answer_lines(difference, difference.against)),
    ]
    quote = textwrap.shorten(difference.sql, _LONGEST_QUOTE, placeholder=" ...")
    yield f"At `{quote}`, {heading(difference)}:"
    yield "```text\n" + "\n".join(answers) + "\n```"
    yield "Seen with:"
    yield "\n".join(_cases(change.examples))


def _cases(examples: tuple[Example, ...]) -> Iterator[str]:
    statements: dict[str, list[str]] = {}
    for example in examples:
        size = " (past 1,000 rows)" if example.needs_many_rows else ""
        statements.setdefault(example.case, []).append(example.statement + size)
    for case, names in statements.items():
        yield _wrapped(f"- {case}: {', '.join(sorted(names))}", indent="  ")


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _MAIL_WIDTH, subsequent_indent=indent, break_on_hyphens=False)
