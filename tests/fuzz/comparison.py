"""Sets pgmulti's verdicts on a script beside what the server did."""

from typing import NamedTuple

import pgmulti


class Answer(NamedTuple):
    """`observed` is a verdict, "rewrite" or "no rewrite". `fault` says how pgmulti is wrong, if it is."""

    sql: str
    observed: str
    unknown: str = ""
    fault: str = ""


def script(outcomes):
    return "".join(outcome.statement.text for outcome in outcomes)


def answers(outcomes, major):
    """One for each accepted statement that showed a verdict on the server, and one for each other fault."""
    source = pgmulti.Source("case.sql", script(outcomes))
    try:
        report = pgmulti.check(source, profile=f"pg{major}", settings={"timezone": "UTC"})
    except Exception as error:
        return [Answer("", "", fault=f"pgmulti raises {error!r}")]
    found, line, has_blocks = [], 1, any(each.statement.sql.startswith("DO") for each in outcomes)
    for outcome in outcomes:
        sql = outcome.statement.sql
        errors = [each for each in report.diagnostics if each.line == line and each.severity == "error"]
        if errors:
            found.append(Answer(sql, "", fault=f"error on an accepted statement: {errors[0].message}"))
        elif answer := _answer(outcome, [write for write in report.writes if write.line == line], has_blocks):
            found.append(answer)
        line += outcome.statement.text.count("\n")
    return found


def _answer(outcome, writes, has_blocks):
    sql, asks = outcome.statement.sql, outcome.statement.asks
    said = {leaf.target: leaf.verdict for write in writes for leaf in write.partitions or (write,)}
    of_other_names = set()
    if has_blocks:
        # A table that a block may have created is judged as if it were there, and one that it may have renamed goes
        # by its new name.
        of_other_names = {verdict for name, verdict in said.items() if name not in outcome.stored}
        said = {name: verdict for name, verdict in said.items() if name in outcome.stored or verdict == "unknown"}
    unknown = next((write.reasons[0].message for write in writes if write.verdict == "unknown"), "")
    if asks == "nothing":
        return None
    if outcome.statement.alters:
        seen = {name: outcome.paths.get(name, "single") for name in outcome.rewritten}
        observed = "rewrite" if seen else "no rewrite" if asks or writes else ""
        seen = dict.fromkeys(said, "left alone") | seen
    else:
        seen = outcome.paths
        observed = "mixed" if len(set(seen.values())) > 1 else next(iter(seen.values()), "")
        # A view has no storage: its rows are those that its INSTEAD OF trigger inserts.
        if "public.sink" in seen and len(writes) == 1:
            said["public.sink"] = writes[0].verdict
        if len(writes) == 1 and seen.keys() == said.keys():
            said["the whole"], seen = writes[0].verdict, seen | {"the whole": observed}
    wrong = [
        f"{name} is {verdict}, not {said.get(name, 'left alone')}"
        for name, verdict in seen.items()
        if said.get(name, "unknown" if unknown else None) not in (verdict, "unknown")
        and not (name not in said and verdict in of_other_names)
    ]
    return Answer(sql, observed, unknown, "; ".join(wrong)) if observed else None
