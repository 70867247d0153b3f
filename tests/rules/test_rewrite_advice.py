"""The advice for a table rewrite follows its cause, whatever the columns are called."""

import pytest

from support.migrations import diagnostics

DOMAIN = "CREATE DOMAIN positive AS int CHECK (VALUE > 0);"


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ("ADD domain_id float8 DEFAULT random()", "add domain_id without a default"),
        ("ADD x positive", "add x with the domain's base type"),
        ("ADD x float8 DEFAULT random(), ADD y positive", "add x without a default"),
        ("ADD x int, ALTER a TYPE bigint", "swap it for a"),
        ('ADD "{x}" int GENERATED ALWAYS AS IDENTITY', 'add "{x}" as a plain column'),
    ],
)
def test_advice_fits_the_cause(change, advice):
    (found,) = [each for each in diagnostics(f"ALTER TABLE t {change};", DOMAIN) if each.rule == "table-rewrite"]
    assert advice in found.advice
