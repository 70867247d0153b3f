"""Estimates the WAL that a row takes, single and batched."""
