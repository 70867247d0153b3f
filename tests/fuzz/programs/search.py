"""Draws programs, and cuts down those on which pgmulti and the server disagree."""

import itertools
import re

from fuzz.dice import Dice
from fuzz.programs.commands import commands
from fuzz.programs.trial import trials_on

_ENDS_A_LOOP, _MAY_NOT_END = re.compile("passes :=|CONTINUE around"), re.compile("WHILE|LOOP LOOP")


def _reduced(trials, body, result):
    """Takes away each stretch between two semicolons without which the program still runs and disagrees."""
    pieces = [piece + ";" for piece in body.split(";")[:-1]]
    for length in (8, 7, 6, 5, 4, 3, 2, 1, 1):
        for start in reversed(range(len(pieces) - length + 1)):
            fewer = pieces[:start] + pieces[start + length :]
            # Without what ends it, a loop would run for ever.
            if _ENDS_A_LOOP.search("".join(pieces[start : start + length])) and _MAY_NOT_END.search("".join(fewer)):
                continue
            if (smaller := trials.run("".join(fewer))) and smaller.wrong:
                pieces, result = fewer, smaller
    return result


def explore(server, seed, count, total):
    """Yields each disagreement among `count` programs that the server accepts, and counts in `total`."""
    with trials_on(server) as trials:
        for attempt in itertools.count():
            body = commands(Dice(f"{seed} {server.major} {attempt}"), 5)
            result = trials.run(body)
            if result is None:
                total["rejected"] += 1
                continue
            theirs, ours = ([pair[side] for pair in result.marks.values()] for side in (0, 1))
            total.update(programs=1, marks=len(ours), set=theirs.count("single"), unknown=ours.count("unknown"))
            if result.wrong:
                total["wrong"] += 1
                yield _reduced(trials, body, result)
            if not (count := count - 1):
                return
