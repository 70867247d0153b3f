"""`probe`: built-in cases that show what a server batches, and what that changes."""
