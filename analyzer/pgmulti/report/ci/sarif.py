"""SARIF 2.1.0, for code scanning services and editors."""

import json
import os
import re
from collections.abc import Iterator
from importlib.metadata import version
from urllib.parse import quote

from pgmulti.engine.project.fingerprints import fingerprints
from pgmulti.engine.results import Diagnostic, Report
from pgmulti.report.ci.findings import Paths, advice_lines, cause_lines, origins, paths_from
from pgmulti.report.json_format import Json, listed
from pgmulti.report.terminal import printable
from pgmulti_rules.all_rules import RULES
from pgmulti_rules.facts import Location
from pgmulti_rules.registry import Rule

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"


def _without_placeholders(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _literal(text: str) -> str:
    """In a message, `{0}` is a placeholder and `[text](target)` a link."""
    return re.sub(r"[][\\]", r"\\\g<0>", _without_placeholders(text))


def _rule(rule: Rule) -> Json:
    prose = "\n\n".join(filter(None, [rule.summary, rule.explanation, f"What to do: {rule.advice}."]))
    example = f"\n\n```sql\n{rule.example}\n```" if rule.example else ""
    return {
        "id": rule.id,
        "name": rule.id.title().replace("-", ""),
        "shortDescription": {"text": _literal(rule.summary)},
        "fullDescription": {"text": _literal(rule.explanation.partition("\n\n")[0] or rule.summary)},
        "help": {"text": _literal(prose), "markdown": _without_placeholders(prose + example)},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": [rule.kind]},
    }


def _location(at: Location, paths: Paths) -> Json:
    region = {"startLine": at.line, "startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column}
    artifact = {"uri": quote(os.fsencode(paths(at.path))), "uriBaseId": _ROOT}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _result(diagnostic: Diagnostic, rule_index: int, fingerprint: str, paths: Paths) -> Json:
    # GitHub shows a related location only where the message links to it.
    links = [f"[{_literal(line)}]({number})" for number, line in enumerate(cause_lines(diagnostic, paths), 1)]
    lines = [_literal(printable(diagnostic.message)), *links, *map(_literal, advice_lines(diagnostic))]
    return {
        "ruleId": diagnostic.rule,
        "ruleIndex": rule_index,
        "level": diagnostic.severity,
        "message": {"text": "\n".join(lines)},
        "locations": [_location(diagnostic.location, paths)],
        "relatedLocations": [
            {"id": number, **_location(origin, paths), "message": {"text": _literal(printable(message))}}
            for number, (origin, message) in enumerate(origins(diagnostic).items(), 1)
        ],
        "partialFingerprints": {"pgmulti/v1": fingerprint},
    }


def render(report: Report, root: str) -> Iterator[str]:
    paths, found = paths_from(root), zip(report.diagnostics, fingerprints(report.diagnostics, root), strict=True)
    indexes = {rule: index for index, rule in enumerate(sorted(RULES))}
    driver = {"name": "pgmulti", "version": version("pgmulti"), "rules": [_rule(RULES[rule]) for rule in indexes]}
    run = {
        "tool": {"driver": driver},
        # Without a URI, so that the log is the same on every machine.
        "originalUriBaseIds": {_ROOT: {"description": {"text": "The root of the repository."}}},
        "columnKind": "unicodeCodePoints",
        "properties": {"profile": report.profile, "tools": report.tools},
        "results": [],
    }
    before, after = json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1).rsplit("[]", 1)
    yield f"{before}["
    yield from listed(json.dumps(_result(each, indexes[each.rule], fingerprint, paths)) for each, fingerprint in found)
    yield f"]{after}"
