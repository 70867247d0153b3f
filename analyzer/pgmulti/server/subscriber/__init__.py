"""Replicates between two scratch databases of one server, and watches what the subscriber does."""
