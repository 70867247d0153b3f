"""A profile and facts give verdicts and diagnostics."""
