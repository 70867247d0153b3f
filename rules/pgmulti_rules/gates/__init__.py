"""The conditions that a write must meet to batch."""
