"""Reads a live database's catalog into a snapshot."""
