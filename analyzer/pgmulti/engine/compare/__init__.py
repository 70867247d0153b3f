"""Judges the same input under several profiles."""
