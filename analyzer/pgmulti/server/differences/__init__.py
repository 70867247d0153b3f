"""Runs the same scripts on two servers, and lists where they behave differently."""
