"""Answers the queries that routines make on the system catalogs."""
