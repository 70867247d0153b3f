"""A project: its configuration, its scripts and their order, and its baseline."""
