"""Parses SQL with libpg_query into small immutable nodes. No other layer sees a raw parse tree."""
