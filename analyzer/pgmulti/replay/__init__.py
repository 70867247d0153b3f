"""Replays DDL, settings and transactions on the catalog, as the server would run them."""
