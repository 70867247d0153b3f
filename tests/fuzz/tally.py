"""The figures of a run."""

from collections import Counter

from fuzz import features

VERDICTS = ("multi", "single", "mixed", "rewrite", "no rewrite")
_COLUMNS = ("cases", "statements", "rejected", *VERDICTS, "unknown", "wrong")


class Tally:
    def __init__(self):
        self.versions = {}
        self.features = Counter()

    def add(self, version, case):
        counts = self.versions.setdefault(version, Counter())
        counts.update(statements=len(case.accepted), rejected=len(case.rejected))
        if not case.answers:
            counts["blank"] += 1
            return
        counts.update(answer.observed for answer in case.answers)
        unknown = sum(bool(answer.unknown) for answer in case.answers)
        counts.update(cases=1, unknown=unknown, cases_with_unknown=int(unknown > 0), wrong=len(case.faults))
        self.features.update(case.features | features.of_script(case.script))

    @property
    def total(self):
        return sum(self.versions.values(), Counter())

    @property
    def verdicts(self):
        return sum(self.total[name] for name in VERDICTS)

    def __str__(self):
        total, verdicts = self.total, self.verdicts
        rows = [
            (name, *(f"{counts[column]:,}" for column in _COLUMNS))
            for name, counts in (*self.versions.items(), ("all", total))
        ]
        return "\n".join(
            [
                _table(("server", *_COLUMNS), rows),
                f"unknown: {total['unknown'] / verdicts:.2%} of {verdicts:,} verdicts,"
                f" in {total['cases_with_unknown'] / total['cases']:.2%} of the cases",
                f"not counted: {total['blank']:,} cases in which the server showed no verdict\n",
                _table(("feature", "cases"), [(name, f"{self.features[name]:,}") for name in features.ALL]),
            ]
        )


def _table(head, rows):
    widths = [max(len(row[column]) for row in (head, *rows)) for column in range(len(head))]
    lines = ("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + "\n" for row in (head, *rows))
    return "".join(lines)
