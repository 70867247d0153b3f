"""Applies the comments that suppress findings: `-- pgmulti: ignore[rule, ...] reason` and `ignore-file[...]`."""

import re
from collections.abc import Iterable, Iterator

from pgmulti.engine.findings import of_problem
from pgmulti.engine.results import Diagnostic
from pgmulti.replay.draft import Problem
from pgmulti.source.directives import Directive
from pgmulti.source.spelling import did_you_mean
from pgmulti.source.statement import contains
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import Location

_DIRECTIVE = r"(?s)(ignore|ignore-file)\s*\[([^]]*)\].*"
_UNUSED = "unused-suppression"


def unsuppressed(found: Iterable[tuple[Diagnostic, Location]], directives: Iterable[Directive]) -> Iterator[Diagnostic]:
    """One file's findings, less those suppressed, and the faults in the comments themselves."""
    unused: dict[tuple[Directive, bool, str], bool] = {}
    for directive in dict.fromkeys(directives):
        parsed = re.fullmatch(_DIRECTIVE, directive.text)
        rules = parsed[2].replace(",", " ").split() if parsed else []
        if not (parsed and rules):
            message = "this comment silences nothing: it is not of the form pgmulti: ignore[rule]"
            yield of_problem(Problem("invalid-suppression", message, directive.at))
            continue
        for rule in rules:
            if rule in RULES:
                unused[directive, parsed[1] == "ignore-file", rule] = True
            else:
                yield of_problem(
                    Problem("invalid-suppression", f'there is no rule "{rule}"', directive.at, _nearest(rule))
                )

    # Line 0 stands for the whole file.
    by_line: dict[tuple[str, str, int], list[tuple[Directive, bool, str]]] = {}
    for directive, whole_file, rule in unused:
        covers = directive.covers
        for line in [0] if whole_file else range(covers.line, covers.end_line + 1) if covers else ():
            by_line.setdefault((rule, directive.at.path, line), []).append((directive, whole_file, rule))

    def is_suppressed(diagnostic: Diagnostic, anchor: Location) -> bool:
        covering = [
            (directive, whole_file, rule)
            for place in (diagnostic.location, anchor)
            for line in (0, place.line)
            for directive, whole_file, rule in by_line.get((diagnostic.rule, place.path, line), ())
            if whole_file or (directive.covers and contains(directive.covers, place))
        ]
        unused.update(dict.fromkeys(covering, False))
        return bool(covering)

    yield from (diagnostic for diagnostic, anchor in found if not (by_line and is_suppressed(diagnostic, anchor)))
    for (directive, whole_file, rule), is_unused in list(unused.items()):
        if is_unused and rule != _UNUSED:
            message = f"there is no {rule} finding {'in this file' if whole_file else 'on the next statement'}"
            if not (whole_file or directive.covers):
                message = "this comment silences nothing: it does not stand before a statement"
            diagnostic = of_problem(Problem(_UNUSED, message, directive.at))
            if not is_suppressed(diagnostic, directive.covers or directive.at):
                yield diagnostic


def _nearest(rule: str) -> str:
    return did_you_mean(rule, RULES, "`pgmulti rules` lists them")
