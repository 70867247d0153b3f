"""Gates: the conditions that a write must meet for the server to batch it."""
