"""Settings for Hypothesis, under which every run tries the same examples."""

import os

from hypothesis import HealthCheck, settings


def seeded(examples: int) -> settings:
    """PGMULTI_TEST_SCALE multiplies the number of examples, for a longer search."""
    return settings(
        max_examples=round(examples * float(os.environ.get("PGMULTI_TEST_SCALE", "1"))),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
