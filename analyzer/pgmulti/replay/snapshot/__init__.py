"""Loads a snapshot into the catalog."""
