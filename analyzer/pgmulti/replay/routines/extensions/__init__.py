"""Calls of the functions of extensions from outside contrib."""
