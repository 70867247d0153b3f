"""The corpus cases that need a publisher and a subscriber; corpus/README.md describes their format."""

from typing import NamedTuple

from support.cases import CORPUS, JUDGED, Case, read_cases

APPLY_CASES = read_cases(CORPUS / "apply/logical-apply-v1.sql")


class Scripts(NamedTuple):
    publisher: str
    subscriber: str
    changes: str


def scripts_of(case: Case) -> Scripts:
    schema, changes = case.text.split(f"{JUDGED}\n")
    return Scripts(schema.partition("-- subscriber\n")[0], schema, changes)
