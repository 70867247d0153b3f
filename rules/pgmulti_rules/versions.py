"""The rule for a server that no profile describes."""

from pgmulti_rules.registry import describe

describe(
    "unsupported-version",
    "diagnostic",
    "note",
    """The server, snapshot or dump is of a PostgreSQL version that no built-in profile describes.

    It is judged by the profile of the nearest version, whose verdicts may not hold for it.""",
    "name a profile with --profile to accept it, or see whether a later pgmulti has one for this version",
)
