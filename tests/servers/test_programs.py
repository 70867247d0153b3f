"""Random PL/pgSQL programs, the same each time. docs/internals/agreement.md has the command for a long run."""

from collections import Counter

from fuzz.programs.search import explore
from pgmulti.replay.routines.evaluation import builtins

SEED = 0


def test_pgmulti_takes_the_branches_that_the_server_takes(server):
    total = Counter()
    assert [result.script for result in explore(server, SEED, 30, total)] == []
    assert total["marks"] / 5 < total["set"] < total["marks"] * 4 / 5, total
    # The programs read a table's rows on purpose, and one unknown guard can hide many marks.
    assert total["unknown"] < total["marks"] * 0.6, total


def test_a_wrong_value_is_caught_and_cut_down(newest_server, monkeypatch):
    monkeypatch.setitem(builtins.ARITHMETIC, "*", lambda left, right: left * right + 1)
    result = next(explore(newest_server, SEED, 500, Counter()))
    assert " * " in result.script and len(result.marks) <= 3, result.script
