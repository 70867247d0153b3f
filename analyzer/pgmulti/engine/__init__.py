"""Runs a project's scripts, and turns the facts of each write into verdicts and diagnostics under a profile."""
