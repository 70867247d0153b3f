"""Writes of one row. They save nothing on either path, so totals count them apart from those that batch."""

from pgmulti_rules.facts import Write


def is_one_row(write: Write) -> bool:
    """Whether the statement's text shows that it writes one row at most. A rewrite's count is only an estimate."""
    return write.operation != "rewrite" and (write.rows == 1 or (write.single_row and write.on_conflict))
