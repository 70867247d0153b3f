"""Each migration tool's rules for which files run, and in what order."""
