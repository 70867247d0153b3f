"""A short run of the generated cases, the same each time. docs/internals/agreement.md has the long one."""

import pytest

from fuzz import features
from fuzz.search import Disagreement, explore
from fuzz.session import session_on
from fuzz.tally import Tally
from pgmulti.semantics.folding import inlining

SEED = 0
CASES = 15


def test_pgmulti_and_the_server_agree(server):
    tally = Tally()
    with session_on(server) as session:
        explore(session, SEED, CASES, lambda case: tally.add(server.installation.version, case))
    total = tally.total
    assert total["cases"] == CASES
    assert all(total[verdict] for verdict in ("multi", "single", "rewrite", "no rewrite")), tally
    assert total["rejected"] < total["statements"] / 10, tally
    # Loose, because one doubtful default can spoil several of these few verdicts.
    assert total["unknown"] < tally.verdicts / 10, tally


def test_they_agree_where_the_ddl_is_in_do_blocks(newest_server):
    tally = Tally()
    with session_on(newest_server) as session:
        explore(session, SEED, CASES, lambda case: tally.add("", case), in_blocks=0.5)
    assert all(tally.features[name] for name in features.ALL if name.startswith("DO block")), tally
    assert tally.total["rejected"] < tally.total["statements"] / 10, tally


def test_a_broken_rule_is_caught_and_shrunk(newest_server, monkeypatch):
    monkeypatch.setattr(inlining, "only_query", lambda *_: None)
    with session_on(newest_server) as session, pytest.raises(Disagreement) as caught:
        explore(session, SEED, 500, lambda case: None)
    script = caught.value.case.script
    assert "CREATE FUNCTION" in script and len(caught.value.case.accepted) <= 5, script
