"""Read the case files; corpus/README.md describes their format."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

CORPUS = Path(__file__).resolve().parents[2] / "corpus"
JUDGED = "-- judged"
# In place of a verdict on which the minors of a version differ.
BY_MINOR = "unknown"


@dataclass(frozen=True)
class Case:
    name: str
    path: Path
    line: int
    text: str

    @property
    def location(self) -> str:
        return f"{self.path}:{self.line}"

    @cached_property
    def judged_line(self) -> int:
        """Where the statement in question starts in `text`, counting from 1."""
        return self.text.split("\n").index(JUDGED) + 2

    @cached_property
    def observed(self) -> dict[int, str]:
        """The verdict of each major version that accepts the script."""
        verdicts = {}
        for majors, verdict in self._pairs("observed"):
            bounds = [int(major) for major in majors.split("-")]
            verdicts.update(dict.fromkeys(range(bounds[0], bounds[-1] + 1), verdict))
        return verdicts

    @cached_property
    def built(self) -> dict[str, str]:
        """The verdict of each profile whose patch was built and ran the case."""
        pairs = self._pairs("built")
        if not all(re.fullmatch(r"[\w-]+@[0-9a-f]{10}", build) for build, _ in pairs):
            raise ValueError(f"{self.location}: '-- built:' takes a profile and its commit, as PROFILE@COMMIT")
        return {build.split("@")[0]: verdict for build, verdict in pairs}

    @cached_property
    def expected(self) -> dict[str, str]:
        """The verdict of each profile that no server runs."""
        return dict(self._pairs("expected"))

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """The verdict of every profile named: those of builds, then of releases, then the expected ones."""
        return self.built | {f"pg{major}": verdict for major, verdict in self.observed.items()} | self.expected

    def header(self, key: str) -> str | None:
        found = re.search(rf"^-- {key}:(.*)$", self.text, re.MULTILINE)
        return found[1].strip() if found else None

    def _pairs(self, key: str) -> list[list[str]]:
        pairs = [entry.split() for entry in (self.header(key) or "").split(",") if entry.strip()]
        if any(len(pair) != 2 for pair in pairs):
            raise ValueError(f"{self.location}: '-- {key}:' takes pairs such as '12-18 multi', separated by commas")
        return pairs


def read_cases(path: Path) -> list[Case]:
    """The cases of one file. Each text is an exact slice of it, so that a case can be rewritten in place."""
    preamble, *texts = re.split(r"^(?=-- case: )", path.read_bytes().decode(), flags=re.MULTILINE)
    if not texts:
        raise ValueError(f"{path}: no '-- case: NAME' line")
    cases = []
    line = preamble.count("\n") + 1
    for text in texts:
        lines = text.split("\n")
        if lines.count(JUDGED) != 1:
            raise ValueError(f"{path}:{line}: a case needs exactly one '{JUDGED}' line")
        cases.append(Case(lines[0].removeprefix("-- case: ").strip(), path, line, text))
        line += len(lines) - 1
    return cases


@cache
def all_cases() -> tuple[Case, ...]:
    cases = tuple(case for path in sorted((CORPUS / "cases").rglob("*.sql")) for case in read_cases(path))
    uses = Counter(case.name for case in cases)
    if repeated := [f"{case.name} at {case.location}" for case in cases if uses[case.name] > 1]:
        raise ValueError("case names must be unique: " + ", ".join(repeated))
    return cases
