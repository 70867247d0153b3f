"""Runs scripts on a real server, and compares its WAL with the verdicts."""
