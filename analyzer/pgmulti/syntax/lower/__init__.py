"""Converts libpg_query's raw trees to our own nodes."""
