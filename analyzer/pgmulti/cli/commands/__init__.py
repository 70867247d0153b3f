"""One module for each command: its options, and how it runs."""
