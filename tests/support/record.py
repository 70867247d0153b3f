"""Run case files on PostgreSQL, and write what each version did into their '-- observed:' lines."""

import argparse
import itertools
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from support.cases import BY_MINOR, Case, read_cases
from support.observer import observing
from support.postgres import ServerError, installations_under_test
from support.wal import Observation


def observed_header(verdicts: Mapping[int, str]) -> str:
    spans = []
    every_major = range(min(verdicts), max(verdicts) + 1)
    for verdict, group in itertools.groupby(every_major, verdicts.get):
        majors = list(group)
        if verdict is not None:
            spans.append(f"{majors[0]}-{majors[-1]} {verdict}" if len(majors) > 1 else f"{majors[0]} {verdict}")
    return "-- observed: " + ", ".join(spans)


def with_observations(case: Case, observations: Mapping[int, Observation]) -> str:
    """The case's new text. Majors that did not run keep their verdicts, and so do those that one minor cannot show."""
    merged = case.observed | {major: observation.verdict for major, observation in observations.items()}
    merged |= {major: BY_MINOR for major, verdict in case.observed.items() if verdict == BY_MINOR and merged[major]}
    verdicts = {major: verdict for major, verdict in merged.items() if verdict is not None}
    title, body = re.sub(r"^-- observed:.*\n", "", case.text, flags=re.MULTILINE).split("\n", 1)
    return "\n".join([title, observed_header(verdicts), body] if verdicts else [title, body])


def record(paths: Sequence[Path]) -> int:
    """Returns 1 if a case is left with no verdict at all."""
    cases = [case for path in paths for case in read_cases(path)]
    observations: dict[Case, dict[int, Observation]] = {case: {} for case in cases}
    for installation in installations_under_test():
        print(f"PostgreSQL {installation.version}", file=sys.stderr)
        with observing(installation, cases) as pending:
            for case in cases:
                observation = observations[case][installation.major] = pending[case].result()
                if observation.verdict is None:
                    print(f"  rejects {case.name}: {observation.rejection}", file=sys.stderr)
    status = 0
    for case in cases:
        text = with_observations(case, observations[case])
        case.path.write_bytes(case.path.read_bytes().replace(case.text.encode(), text.encode()))
        if "\n-- observed:" not in text and not (case.expected or case.built):
            print(f"error: {case.location}: every server rejects {case.name}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="tests/tools/observe", description=__doc__)
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    try:
        sys.exit(record(parser.parse_args().files))
    except (OSError, ServerError, ValueError) as error:
        sys.exit(f"error: {error}")
