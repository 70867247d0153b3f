"""Findings about a migration file as a whole."""
