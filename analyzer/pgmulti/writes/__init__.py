"""Turns a statement and the catalog into the facts that rules read."""
