"""Which tables a function reads."""
